#include "iceberg/spec/data_file.h"

#include <math.h>

#include "base/cursor.h"
#include "base/random.h"
#include "column/utf8.h"
#include "iceberg/spec/transform.h"

#define MICROS_IN_DAY INT64_C(86400000000)

enum {
    LAST_BEFORE_SURROGATES = 0xd7ff,
    FIRST_AFTER_SURROGATES = 0xe000,
    LAST_CHARACTER = 0x10ffff,
};

const char *vb_file_format_name(vb_file_format format)
{
    static const char *const names[] = {"PARQUET", "AVRO", "ORC", "PUFFIN"};
    return names[format];
}

/* ---- Copying ---- */

typedef struct copier {
    vb_arena *arena;
    bool failed;
} copier;

/* What is absent stays so. */
static void *copy(copier *to, const void *data, size_t size)
{
    void *kept = data ? vb_arena_copy(to->arena, data, size) : NULL;
    to->failed |= data && !kept;
    return kept;
}

static const char *copy_text(copier *to, const char *text)
{
    return text ? copy(to, text, strlen(text) + 1) : NULL;
}

static vb_bytes copy_bytes(copier *to, vb_bytes bytes)
{
    return vb_bytes_of(copy(to, bytes.data, bytes.size), bytes.size);
}

vb_status vb_data_file_copy(vb_data_file *out, vb_arena *arena, const vb_data_file *file,
                            const vb_field *partition_type, vb_error *error)
{
    copier to = {.arena = arena};
    *out = *file;
    out->path = copy_text(&to, out->path);
    out->referenced_data_file = copy_text(&to, out->referenced_data_file);
    out->key_metadata = copy_bytes(&to, out->key_metadata);
    out->split_offsets = copy(&to, out->split_offsets, out->split_offset_count * sizeof(int64_t));
    out->equality_ids = copy(&to, out->equality_ids, out->equality_id_count * sizeof(int32_t));

    size_t value_count = partition_type ? partition_type->child_count : 0;
    vb_value *values = copy(&to, out->partition, value_count * sizeof *values);
    out->partition = values;
    for (size_t i = 0; values && i < value_count; i++)
        to.failed |= !vb_value_keep(&values[i], arena, partition_type->children[i].kind);

    vb_column_metrics *metrics = copy(&to, out->metrics, out->metric_count * sizeof *metrics);
    out->metrics = metrics;
    for (size_t i = 0; metrics && i < out->metric_count; i++) {
        metrics[i].lower = copy_bytes(&to, metrics[i].lower);
        metrics[i].upper = copy_bytes(&to, metrics[i].upper);
    }
    return to.failed ? VB_FAIL_MEMORY(error) : VB_OK;
}

/* ---- Single values ---- */

void vb_single_value_write(vb_buffer *out, vb_kind kind, vb_value value)
{
    if (vb_kind_is_bytes(kind))
        vb_buffer_append_bytes(out, value.bytes);
    else if (kind == VB_KIND_BOOLEAN)
        vb_buffer_append_u8(out, value.integer != 0);
    else if (kind == VB_KIND_INT || kind == VB_KIND_DATE)
        vb_buffer_append_u32(out, (uint32_t)value.integer);
    else if (kind == VB_KIND_FLOAT)
        vb_buffer_append(out, &(float){(float)value.real}, sizeof(float));
    else if (kind == VB_KIND_DOUBLE)
        vb_buffer_append(out, &value.real, sizeof value.real);
    else if (kind == VB_KIND_DECIMAL)
        vb_decimal_write(out, value.decimal, 0);
    else
        vb_buffer_append_u64(out, (uint64_t)value.integer);
}

static vb_value read_four_bytes(vb_kind kind, vb_cursor cursor)
{
    if (vb_kind_is_real(kind))
        return (vb_value){.real = vb_cursor_f32(&cursor)};
    vb_value value = {.integer = (int32_t)vb_cursor_u32(&cursor)};
    if (kind == VB_KIND_TIMESTAMP || kind == VB_KIND_TIMESTAMP_NS) {
        int64_t day = MICROS_IN_DAY * (kind == VB_KIND_TIMESTAMP ? 1 : 1000);
        value.is_null = !VB_CHECKED_MULTIPLY(&value.integer, value.integer, day);
    } else {
        value.is_null = kind != VB_KIND_INT && kind != VB_KIND_LONG && kind != VB_KIND_DATE;
    }
    return value;
}

vb_value vb_single_value_read(vb_kind kind, vb_bytes bytes)
{
    if (!bytes.data || kind == VB_KIND_UNKNOWN || kind > VB_KIND_FIXED)
        return VB_NULL_VALUE;
    if (vb_kind_is_bytes(kind))
        return (vb_value){kind == VB_KIND_UUID && bytes.size != VB_UUID_SIZE, .bytes = bytes};
    if (kind == VB_KIND_BOOLEAN)
        return bytes.size == 1 ? (vb_value){.integer = bytes.data[0] != 0} : VB_NULL_VALUE;
    if (kind == VB_KIND_DECIMAL) {
        vb_value value = {0};
        return bytes.size && vb_decimal_read(&value.decimal, bytes) ? value : VB_NULL_VALUE;
    }
    vb_cursor cursor = vb_cursor_over(bytes);
    if (bytes.size == sizeof(uint32_t))
        return read_four_bytes(kind, cursor);
    if (bytes.size != sizeof(uint64_t))
        return VB_NULL_VALUE;
    if (vb_kind_is_real(kind))
        return (vb_value){.real = vb_cursor_f64(&cursor)};
    return (vb_value){.integer = (int64_t)vb_cursor_u64(&cursor)};
}

/* ---- Bounds ---- */

static bool is_usable(vb_kind kind, vb_value bound)
{
    return !bound.is_null && !(vb_kind_is_real(kind) && isnan(bound.real));
}

const vb_column_metrics *vb_data_file_metrics(const vb_data_file *file, int32_t field_id)
{
    for (size_t i = 0; i < file->metric_count; i++) {
        if (file->metrics[i].field_id == field_id)
            return &file->metrics[i];
    }
    return NULL;
}

vb_bounds vb_column_metrics_bounds(const vb_column_metrics *metrics, vb_kind kind)
{
    vb_bounds bounds = {vb_single_value_read(kind, metrics->lower),
                        vb_single_value_read(kind, metrics->upper), metrics->value_count,
                        metrics->null_count, vb_kind_is_real(kind) ? metrics->nan_count : 0};
    /* Old writers let a NaN spoil either bound. Java has ordered UUIDs as signed numbers, and then
     * only bounds whose first bits agree hold in the order of bytes. */
    bool has_nan = (!bounds.lower.is_null && !is_usable(kind, bounds.lower)) ||
                   (!bounds.upper.is_null && !is_usable(kind, bounds.upper));
    bool is_inverted =
        !bounds.upper.is_null && vb_value_compare(kind, bounds.lower, bounds.upper) > 0;
    if (has_nan || is_inverted)
        bounds.lower = bounds.upper = VB_NULL_VALUE;
    return bounds;
}

vb_bounds vb_data_file_bounds(const vb_data_file *file, const vb_field *field)
{
    const vb_column_metrics *metrics = vb_data_file_metrics(file, field->id);
    return metrics ? vb_column_metrics_bounds(metrics, field->kind) : VB_UNKNOWN_BOUNDS;
}

/* Appends a value above all that start with `prefix`, by raising the last character or byte that
 * can be raised. False if there is none. */
static bool write_successor(vb_buffer *out, vb_kind kind, vb_bytes prefix)
{
    for (size_t size = prefix.size; size-- > 0;) {
        uint32_t last = prefix.data[size];
        bool can_rise = last < UINT8_MAX;
        if (kind == VB_KIND_STRING)
            can_rise = vb_utf8_decode(&last, vb_bytes_of(prefix.data + size, prefix.size - size)) &&
                       last < LAST_CHARACTER;
        if (!can_rise)
            continue;
        vb_buffer_append(out, prefix.data, size);
        if (kind == VB_KIND_STRING)
            vb_utf8_append(out, last == LAST_BEFORE_SURROGATES ? FIRST_AFTER_SURROGATES : last + 1);
        else
            vb_buffer_append_u8(out, (uint8_t)(last + 1));
        return true;
    }
    return false;
}

static bool write_bound(vb_buffer *out, vb_kind kind, vb_value value, size_t truncate,
                        bool is_upper)
{
    if (!is_usable(kind, value))
        return false;
    if (truncate && (kind == VB_KIND_STRING || kind == VB_KIND_BINARY)) {
        vb_bytes prefix = vb_truncate_bytes(kind, value.bytes, truncate);
        if (is_upper && prefix.size < value.bytes.size)
            return write_successor(out, kind, prefix);
        value.bytes = prefix;
    }
    /* Other engines order -0.0 before 0.0, and either may be among the values. */
    if (vb_kind_is_real(kind) && value.real == 0)
        value.real = is_upper ? 0.0 : -0.0;
    vb_single_value_write(out, kind, value);
    return true;
}

static bool keep_bound(vb_bytes *out, vb_arena *arena, vb_kind kind, vb_value value,
                       size_t truncate, bool is_upper)
{
    vb_buffer bytes = {0};
    bool exists = write_bound(&bytes, kind, value, truncate, is_upper);
    if (exists && !bytes.failed)
        *out = vb_bytes_of(vb_arena_copy(arena, bytes.data, bytes.size), bytes.size);
    vb_buffer_release(&bytes);
    return !exists || out->data;
}

vb_status vb_column_metrics_make(vb_column_metrics *out, vb_arena *arena, const vb_field *field,
                                 const vb_bounds *bounds, int64_t size, size_t truncate,
                                 vb_error *error)
{
    *out = (vb_column_metrics){field->id, size, bounds->value_count, bounds->null_count,
                               .nan_count =
                                   vb_kind_is_real(field->kind) ? bounds->nan_count : VB_ABSENT};
    VB_TRY_ALLOC(keep_bound(&out->lower, arena, field->kind, bounds->lower, truncate, false) &&
                     keep_bound(&out->upper, arena, field->kind, bounds->upper, truncate, true),
                 error);
    return VB_OK;
}
