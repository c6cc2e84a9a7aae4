#include "iceberg/scan/prune.h"

#include "column/calendar.h"
#include "expr/node.h"

/* ---- Through a transform ---- */

/* The values that one partition field has among some rows. */
typedef struct partition_range {
    vb_transform transform;
    vb_field source;
    vb_kind kind; /* of the bounds */
    vb_value lower;
    vb_value upper;
} partition_range;

/* Whether the partition of `value` lies below the range (-1), within it (0), or above (1). */
static int side_of(const partition_range *range, vb_value value)
{
    vb_value partition = vb_transform_apply(range->transform, &range->source, value);
    if (vb_value_compare(range->kind, partition, range->lower) < 0)
        return -1;
    return vb_value_compare(range->kind, partition, range->upper) > 0;
}

static bool holds_any(const partition_range *range, const vb_value *values, size_t count)
{
    bool is_ordered = vb_transform_keeps_order(range->transform);
    for (size_t low = 0; low < count;) {
        size_t tried = is_ordered ? low + (count - low) / 2 : low;
        int side = side_of(range, values[tried]);
        if (side == 0)
            return true;
        if (side > 0 && is_ordered)
            count = tried;
        else
            low = tried + 1;
    }
    return false;
}

/* Truncating the lowest integers wraps around to the highest, which breaks the order. */
static bool may_wrap(const partition_range *range, const vb_expr *test)
{
    int64_t width = range->transform.width;
    int64_t upper = range->upper.integer;
    vb_value ends[] = {test->kind == VB_EXPR_IN ? test->values[0] : test->lower.value,
                       test->kind == VB_EXPR_IN ? VB_NULL_VALUE : test->upper.value};
    bool wraps = upper > INT64_MAX - width || (upper > INT32_MAX - width && upper <= INT32_MAX);
    for (size_t i = 0; i < VB_COUNT(ends); i++)
        wraps |= !ends[i].is_null && ends[i].integer < INT64_MIN + width;
    return wraps;
}

static bool range_may_pass(partition_range range, const vb_expr *test)
{
    vb_transform_kind transform = range.transform.kind;
    if (transform == VB_TRANSFORM_TRUNCATE &&
        (range.kind == VB_KIND_INT || range.kind == VB_KIND_LONG)) {
        if (may_wrap(&range, test))
            return true;
        range.source.kind = VB_KIND_LONG;
    }
    /* Early versions of Java put times before 1970 in the following period. */
    if (transform >= VB_TRANSFORM_YEAR && range.lower.integer <= 0)
        range.lower.integer--;
    if (test->kind == VB_EXPR_IN)
        return holds_any(&range, test->values, test->count);
    return transform == VB_TRANSFORM_BUCKET ||
           ((test->lower.value.is_null || side_of(&range, test->lower.value) <= 0) &&
            (test->upper.value.is_null || side_of(&range, test->upper.value) >= 0));
}

/* `bounds` are of the partition field at `position`, whose source is the tested column. */
static vb_verdict judge_partition(const vb_expr *test, const vb_partition_spec *spec,
                                  size_t position, vb_bounds bounds)
{
    const vb_field *source = test->term->field;
    vb_transform transform = spec->fields[position].transform;
    vb_kind kind = spec->type.children[position].kind;
    if (transform.kind >= VB_TRANSFORM_VOID || !vb_transform_accepts(transform, source))
        return VB_MATCHES_SOME;
    if (transform.kind == VB_TRANSFORM_IDENTITY)
        return vb_kind_is_temporal(kind) && kind != source->kind ? VB_MATCHES_SOME
                                                                 : vb_test_judge(test, bounds);
    /* A transform keeps nulls, and nothing else, as they are. */
    vb_bounds nulls = VB_UNKNOWN_BOUNDS;
    nulls.value_count = bounds.value_count;
    nulls.null_count = bounds.null_count;
    vb_verdict verdict = vb_test_judge(test, nulls);
    if (verdict != VB_MATCHES_SOME || test->negated || bounds.lower.is_null ||
        bounds.upper.is_null || (test->kind != VB_EXPR_IN && test->kind != VB_EXPR_RANGE))
        return verdict;
    partition_range range = {transform, *source, kind, bounds.lower, bounds.upper};
    return range_may_pass(range, test) ? VB_MATCHES_SOME : VB_MATCHES_NONE;
}

/* ---- The levels ---- */

/* A manifest, or a file with or without one of its row groups. */
typedef struct subject {
    const vb_partition_spec *spec;
    const vb_manifest *manifest;
    const vb_data_file *file;
    const vb_parquet *parquet;
    size_t group;
} subject;

static vb_verdict judge_metrics(const subject *rows, const vb_expr *test)
{
    const vb_field *field = test->term->field;
    vb_bounds bounds = vb_data_file_bounds(rows->file, field);
    vb_verdict verdict = vb_test_judge(test, bounds);
    if (verdict != VB_MATCHES_SOME || !rows->parquet)
        return verdict;
    vb_bounds in_group = vb_parquet_bounds(rows->parquet, rows->group, field);
    if (bounds.nan_count == 0)
        in_group.nan_count = 0;
    return vb_test_judge(test, in_group);
}

static vb_verdict judge_test(const void *context, const vb_expr *test)
{
    const subject *rows = context;
    const vb_partition_spec *spec = rows->spec;
    vb_verdict verdict = rows->file ? judge_metrics(rows, test) : VB_MATCHES_SOME;
    for (size_t i = 0; i < spec->field_count && verdict == VB_MATCHES_SOME; i++) {
        if (spec->fields[i].source_id != test->term->field->id)
            continue;
        const vb_field *type = &spec->type.children[i];
        verdict =
            judge_partition(test, spec, i,
                            rows->file ? vb_bounds_of_value(type->kind, rows->file->partition[i])
                                       : vb_manifest_partition_bounds(rows->manifest, i, type));
    }
    return verdict;
}

bool vb_manifest_may_match(const vb_manifest *manifest, const vb_partition_spec *spec,
                           const vb_expr *filter)
{
    subject rows = {.spec = spec, .manifest = manifest};
    return vb_expr_judge(filter, judge_test, &rows) != VB_MATCHES_NONE;
}

vb_verdict vb_judge_file(const vb_data_file *file, const vb_partition_spec *spec,
                         const vb_expr *filter)
{
    return vb_expr_judge(filter, judge_test, &(subject){.spec = spec, .file = file});
}

vb_verdict vb_judge_row_group(const vb_file_reader *reader, size_t group, const vb_expr *filter)
{
    subject rows = {.spec = reader->planned->spec,
                    .file = reader->planned->data,
                    .parquet = reader->parquet,
                    .group = group};
    return vb_expr_judge(filter, judge_test, &rows);
}
