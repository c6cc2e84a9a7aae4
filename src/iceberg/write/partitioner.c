#include "iceberg/write/partitioner.h"

vb_status vb_partitioner_init(vb_partitioner *out, vb_arena *arena, const vb_partition_spec *spec,
                              const vb_field *schema, vb_error *error)
{
    *out = (vb_partitioner){.arena = arena, .spec = spec};
    for (size_t i = 0; i < spec->field_count; i++) {
        const vb_partition_field *field = &spec->fields[i];
        if (field->transform.kind == VB_TRANSFORM_VOID)
            continue;
        const vb_field *source = vb_field_by_id(schema, field->source_id);
        if (!source)
            return VB_FAIL(error, VB_UNSUPPORTED,
                           "the table is partitioned by \"%s\", whose column has been dropped",
                           field->name);
        if (field->transform.kind == VB_TRANSFORM_UNKNOWN ||
            !vb_transform_accepts(field->transform, source))
            return VB_FAIL(error, VB_UNSUPPORTED,
                           "the partition transform %s is not supported for \"%s\"",
                           field->transform.text, source->name);
    }
    return VB_OK;
}

static vb_status find_sources(vb_column *sources, vb_arena *scratch, const vb_partition_spec *spec,
                              const vb_column *rows, vb_error *error)
{
    for (size_t i = 0; i < spec->field_count; i++) {
        if (spec->fields[i].transform.kind != VB_TRANSFORM_VOID)
            VB_TRY(vb_column_by_id(&sources[i], scratch, rows, spec->fields[i].source_id, error));
    }
    return VB_OK;
}

/* Turns `values` from the previous row's partition into this row's. False if they are the same. */
static bool advance(vb_value *values, const vb_partition_spec *spec, const vb_column *sources,
                    size_t row)
{
    bool changed = row == 0;
    for (size_t i = 0; i < spec->field_count; i++) {
        vb_value value = VB_NULL_VALUE;
        if (sources[i].field)
            value = vb_transform_apply(spec->fields[i].transform, sources[i].field,
                                       vb_column_value(&sources[i], row));
        changed = changed ||
                  vb_partition_value_compare(spec->type.children[i].kind, values[i], value) != 0;
        values[i] = value;
    }
    return changed;
}

static vb_status add_partition(vb_partitioner *partitioner, const vb_value *values, vb_error *error)
{
    const vb_field *type = &partitioner->spec->type;
    vb_value *kept = VB_NEW_ARRAY(partitioner->arena, vb_value, type->child_count);
    VB_TRY_ALLOC(kept, error);
    for (size_t i = 0; i < type->child_count; i++) {
        kept[i] = values[i];
        VB_TRY_ALLOC(vb_value_keep(&kept[i], partitioner->arena, type->children[i].kind), error);
    }
    VB_TRY_ALLOC(VB_PUSH(partitioner->arena, &partitioner->partitions, kept), error);
    return VB_OK;
}

static vb_status number_of(uint32_t *out, vb_partitioner *partitioner, vb_buffer *key,
                           const vb_value *values, vb_error *error)
{
    key->size = 0;
    vb_partition_write_key(key, partitioner->spec, values);
    VB_TRY(vb_buffer_check(key, error));

    const vb_map_entry *entry =
        vb_map_entry_for(&partitioner->numbers, partitioner->arena, vb_buffer_view(key));
    VB_TRY_ALLOC(entry, error);
    *out = (uint32_t)(entry - partitioner->numbers.entries.items);
    return *out < partitioner->partitions.count ? VB_OK : add_partition(partitioner, values, error);
}

static vb_status number_rows(const uint32_t **out, vb_arena *scratch, vb_partitioner *partitioner,
                             const vb_column *rows, vb_error *error)
{
    const vb_partition_spec *spec = partitioner->spec;
    uint32_t *numbers = vb_arena_alloc(scratch, rows->length, sizeof *numbers);
    vb_column *sources = VB_NEW_ARRAY(scratch, vb_column, spec->field_count);
    vb_value *values = VB_NEW_ARRAY(scratch, vb_value, spec->field_count);
    vb_buffer *key = vb_buffer_new(scratch);
    VB_TRY_ALLOC(numbers && sources && values && key, error);
    VB_TRY(find_sources(sources, scratch, spec, rows, error));

    uint32_t number = 0;
    for (size_t row = 0; row < rows->length; row++) {
        if (advance(values, spec, sources, row))
            VB_TRY(number_of(&number, partitioner, key, values, error));
        numbers[row] = number;
    }
    *out = numbers;
    return VB_OK;
}

static vb_status group_as_one(vb_grouped_rows *out, vb_arena *scratch, vb_partitioner *partitioner,
                              const vb_column *rows, vb_error *error)
{
    vb_column first;
    const uint32_t *number;
    VB_TRY(vb_column_slice(&first, scratch, rows, 0, VB_MIN(rows->length, (size_t)1), error));
    VB_TRY(number_rows(&number, scratch, partitioner, &first, error));
    const size_t starts[] = {0, rows->length};
    *out = (vb_grouped_rows){*rows, vb_arena_copy(scratch, starts, sizeof starts)};
    VB_TRY_ALLOC(out->starts, error);
    return VB_OK;
}

vb_status vb_partitioner_group(vb_grouped_rows *out, vb_arena *scratch, vb_partitioner *partitioner,
                               const vb_column *rows, vb_error *error)
{
    if (vb_partition_spec_is_empty(partitioner->spec))
        return group_as_one(out, scratch, partitioner, rows, error);
    const uint32_t *numbers;
    VB_TRY(number_rows(&numbers, scratch, partitioner, rows, error));
    /* A counting sort, with each count two places on, so that its ends become the starts. */
    const size_t count = partitioner->partitions.count;
    size_t *starts = VB_NEW_ARRAY(scratch, size_t, count + 2);
    uint32_t *order = vb_arena_alloc(scratch, rows->length, sizeof *order);
    VB_TRY_ALLOC(starts && order, error);
    bool is_ordered = true;
    for (size_t row = 0; row < rows->length; row++) {
        starts[numbers[row] + 2]++;
        is_ordered = is_ordered && (row == 0 || numbers[row - 1] <= numbers[row]);
    }
    for (size_t i = 2; i < count + 2; i++)
        starts[i] += starts[i - 1];
    for (size_t row = 0; row < rows->length; row++)
        order[starts[numbers[row] + 1]++] = (uint32_t)row;
    *out = (vb_grouped_rows){*rows, starts};
    return is_ordered ? VB_OK
                      : vb_column_take(&out->rows, scratch, rows, order, rows->length, error);
}
