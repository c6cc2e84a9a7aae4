#include "column/arrow_access.h"
#include "column/builder.h"
#include "column/calendar.h"
#include "column/real.h"

enum {
    MAX_INLINE_VIEW = 12,
};

/* A bitmap of the rows, as the values of a boolean column. */
static vb_status import_bits(const uint8_t **out, vb_arena *arena, vb_arrow_rows rows,
                             size_t buffer, vb_error *error)
{
    static const vb_field boolean = {.kind = VB_KIND_BOOLEAN};
    vb_column bits = {.field = &boolean, .values = rows.array->buffers[buffer]};
    VB_TRY(vb_column_slice(&bits, arena, &bits, position(rows, 0), rows.count, error));
    *out = bits.values;
    return VB_OK;
}

static vb_status import_validity(vb_column *out, vb_arena *arena, vb_arrow_rows rows,
                                 vb_error *error)
{
    const uint8_t *validity = rows.array->buffers[VALIDITY_BUFFER];
    if (!validity || rows.array->null_count == 0)
        return VB_OK;
    out->null_count = rows.count - vb_bits_count(validity, position(rows, 0), rows.count);
    return out->null_count ? import_bits(&out->validity, arena, rows, VALIDITY_BUFFER, error)
                           : VB_OK;
}

static vb_status import_plain(vb_column *out, vb_arena *arena, vb_arrow_rows rows, vb_error *error)
{
    size_t width = rows.layout->width;
    out->values = width ? (const void *)item_at(rows, VALUES_BUFFER, 0) : "";
    if (!vb_kind_is_bytes(out->field->kind) && (uintptr_t)out->values % VB_CLAMP(width, 1, 8))
        out->values = vb_arena_copy(arena, out->values, rows.count * width);
    VB_TRY_ALLOC(out->values, error);
    return VB_OK;
}

static vb_status import_halves(vb_column *out, vb_arena *arena, vb_arrow_rows rows, vb_error *error)
{
    float *values = vb_arena_alloc(arena, rows.count, sizeof *values);
    VB_TRY_ALLOC(values, error);
    for (size_t row = 0; row < rows.count; row++)
        values[row] = vb_half_to_float(LOAD(uint16_t, item_at(rows, VALUES_BUFFER, row)));
    out->values = values;
    return VB_OK;
}

static vb_status import_integers(vb_column *out, vb_arena *arena, vb_arrow_rows rows,
                                 vb_error *error)
{
    const vb_field *field = out->field;
    size_t width = vb_field_width(field);
    if (width == rows.layout->width && !rows.layout->unit)
        return import_plain(out, arena, rows, error);
    uint8_t *values = vb_arena_alloc(arena, rows.count, width);
    VB_TRY_ALLOC(values, error);
    for (size_t row = 0; row < rows.count; row++) {
        vb_int128 value = vb_column_is_null(out, row) ? 0 : integer_at(rows, VALUES_BUFFER, row);
        if (rows.layout->unit) {
            int64_t time = 0;
            const char *reason =
                vb_temporal_from_nanoseconds(&time, field->kind, value * rows.layout->unit);
            if (reason)
                return VB_FAIL(error, VB_INVALID_INPUT, "a value of \"%s\" %s", field->name,
                               reason);
            value = time;
        }
        memcpy(values + row * width, &value, width);
    }
    out->values = values;
    return VB_OK;
}

/* The usual case, in a loop that vectorises: 32-bit offsets that only rise, and no nulls. */
static bool rebase_offsets(int32_t *restrict offsets, span *covered, vb_arrow_rows rows)
{
    const uint8_t *stored = item_at(rows, VALUES_BUFFER, 0);
    uint32_t first = LOAD(uint32_t, stored);
    uint32_t signs = first;
    for (size_t row = 0; row < rows.count; row++, stored += sizeof first) {
        uint32_t end = LOAD(uint32_t, stored + sizeof first);
        signs |= end | (end - LOAD(uint32_t, stored));
        offsets[row + 1] = (int32_t)(end - first);
    }
    if (signs > INT32_MAX)
        return false;
    *covered = (span){first, LOAD(uint32_t, stored)};
    return true;
}

/* Sets the offsets of the rows as they will lie, and `covered` to the span that holds them now.
 * Arrow lets a null row have items, and a view leave gaps or go back, and then `packed` is false.
 */
static vb_status import_offsets(vb_column *out, span *covered, bool *packed, vb_arena *arena,
                                vb_arrow_rows rows, vb_error *error)
{
    int32_t *offsets = vb_arena_alloc(arena, rows.count + 1, sizeof *offsets);
    VB_TRY_ALLOC(offsets, error);
    offsets[0] = 0;
    *covered = (span){0, 0};
    *packed = true;
    out->offsets = offsets;
    bool is_usual = rows.count && !out->null_count && rows.layout->width == sizeof *offsets &&
                    rows.layout->form != VB_ARROW_LIST_VIEW &&
                    rows.layout->form != VB_ARROW_FIXED_LIST;
    if (is_usual && rebase_offsets(offsets, covered, rows))
        return VB_OK;
    for (size_t row = 0; row < rows.count; row++) {
        span items = vb_column_is_null(out, row) ? (span){0, 0} : span_at(rows, row);
        if (items.begin < 0 || items.end < items.begin)
            return refuse(rows.layout, "has offsets that go backwards", error);
        if (!VB_CHECKED_ADD(&offsets[row + 1], offsets[row], span_size(items)))
            return refuse(rows.layout, "has a value of over 2^31 bytes or items", error);
        if (offsets[row] == 0) {
            *covered = items;
        } else if (span_size(items)) {
            *packed &= items.begin == covered->end;
            *covered = (span){VB_MIN(covered->begin, items.begin), VB_MAX(covered->end, items.end)};
        }
    }
    return VB_OK;
}

static vb_status view_at(vb_bytes *out, vb_arrow_rows rows, size_t row, vb_error *error)
{
    const uint8_t *bytes = item_at(rows, VALUES_BUFFER, row);
    struct {
        uint32_t size, prefix, buffer, offset;
    } view;
    memcpy(&view, bytes, sizeof view);
    *out = vb_bytes_of(bytes + sizeof view.size, view.size);
    if (view.size <= MAX_INLINE_VIEW)
        return VB_OK;
    /* The last buffer holds the sizes of those that hold the data. */
    const struct ArrowArray *array = rows.array;
    const int64_t *sizes = array->buffers[array->n_buffers - 1];
    if (view.buffer >= array->n_buffers - 1 - DATA_BUFFER ||
        (int64_t)view.offset + view.size > sizes[view.buffer])
        return refuse(rows.layout, "has a view outside its buffers", error);
    out->data = (const uint8_t *)array->buffers[DATA_BUFFER + view.buffer] + view.offset;
    return VB_OK;
}

static vb_status copy_bytes(vb_column *out, vb_arena *arena, vb_arrow_rows rows, vb_error *error)
{
    vb_builder *builder = NULL;
    VB_TRY(vb_builder_new(&builder, arena, out->field, error));
    for (size_t row = 0; row < rows.count; row++) {
        vb_value value = {.is_null = vb_column_is_null(out, row)};
        if (!value.is_null && rows.layout->form == VB_ARROW_BYTES_VIEW) {
            VB_TRY(view_at(&value.bytes, rows, row, error));
        } else if (!value.is_null) {
            const uint8_t *data = rows.array->buffers[DATA_BUFFER];
            span bytes = span_at(rows, row);
            value.bytes = vb_bytes_of(data + bytes.begin, span_size(bytes));
        }
        vb_builder_append_value(builder, value);
    }
    return vb_builder_finish(out, arena, builder, error);
}

static vb_status import_bytes(vb_column *out, vb_arena *arena, vb_arrow_rows rows, vb_error *error)
{
    span covered;
    bool packed = false;
    VB_TRY(import_offsets(out, &covered, &packed, arena, rows, error));
    if (!packed)
        return copy_bytes(out, arena, rows, error);
    const char *data = rows.array->buffers[DATA_BUFFER];
    out->values = span_size(covered) ? data + covered.begin : "";
    return VB_OK;
}

/* Keeps of `child`, which starts at item `first`, only what the non-null rows refer to. */
static vb_status pack_items(vb_column *child, vb_arena *arena, const vb_column *list,
                            vb_arrow_rows rows, int64_t first, vb_error *error)
{
    vb_builder *builder = NULL;
    VB_TRY(vb_builder_new(&builder, arena, child->field, error));
    for (size_t row = 0; row < rows.count; row++) {
        size_t count = (size_t)(list->offsets[row + 1] - list->offsets[row]);
        if (count)
            vb_builder_append_rows(builder, child, (size_t)(span_at(rows, row).begin - first),
                                   count);
    }
    return vb_builder_finish(child, arena, builder, error);
}

static vb_status import_nested(vb_column *out, vb_arena *arena, vb_arrow_rows rows, vb_error *error)
{
    span covered = {(int64_t)position(rows, 0), (int64_t)position(rows, rows.count)};
    bool packed = true;
    if (out->field->kind != VB_KIND_STRUCT)
        VB_TRY(import_offsets(out, &covered, &packed, arena, rows, error));
    out->children = VB_NEW_ARRAY(arena, vb_column, out->field->child_count);
    VB_TRY_ALLOC(out->children, error);
    for (size_t i = 0; i < out->field->child_count; i++) {
        VB_TRY(vb_arrow_import_rows(&out->children[i], arena, child_rows(rows, i, covered), error));
        if (!packed)
            VB_TRY(pack_items(&out->children[i], arena, out, rows, covered.begin, error));
    }
    return VB_OK;
}

/* Imports only the range of the dictionary that the rows use. */
static vb_status import_dictionary(vb_column *out, vb_arena *arena, vb_arrow_rows rows,
                                   vb_error *error)
{
    const struct ArrowArray *dictionary = rows.array->dictionary;
    span used = {dictionary->length, 0};
    for (size_t row = 0; row < rows.count; row++) {
        if (vb_column_is_null(out, row))
            continue;
        vb_int128 index = integer_at(rows, VALUES_BUFFER, row);
        if (index < 0 || index >= dictionary->length)
            return refuse(rows.layout, "has an index outside its dictionary", error);
        used = (span){VB_MIN(used.begin, (int64_t)index), VB_MAX(used.end, (int64_t)index + 1)};
    }
    vb_arrow_rows entries = {rows.layout->dictionary, dictionary, (size_t)used.begin,
                             used.end ? span_size(used) : 0};
    vb_column values;
    vb_builder *builder = NULL;
    VB_TRY(vb_arrow_import_rows(&values, arena, entries, error));
    VB_TRY(vb_builder_new(&builder, arena, out->field, error));
    for (size_t row = 0; row < rows.count; row++) {
        if (vb_column_is_null(out, row))
            vb_builder_append_null(builder);
        else
            vb_builder_append_rows(builder, &values,
                                   (size_t)(integer_at(rows, VALUES_BUFFER, row) - used.begin), 1);
    }
    return vb_builder_finish(out, arena, builder, error);
}

static vb_status import_booleans(vb_column *out, vb_arena *arena, vb_arrow_rows rows,
                                 vb_error *error)
{
    const uint8_t *bits = NULL;
    VB_TRY(import_bits(&bits, arena, rows, VALUES_BUFFER, error));
    out->values = bits;
    return VB_OK;
}

vb_status vb_arrow_import_rows(vb_column *out, vb_arena *arena, vb_arrow_rows rows, vb_error *error)
{
    const vb_arrow_layout *layout = rows.layout;
    if (rows.count && !is_within_array(rows))
        return refuse(layout, "is shorter than its parent needs", error);
    if (rows.count == 0 || layout->form == VB_ARROW_NULL)
        return vb_column_repeat(out, arena, layout->field, VB_NULL_VALUE, rows.count, error);
    *out = (vb_column){.field = layout->field, .length = rows.count};
    VB_TRY(import_validity(out, arena, rows, error));
    if (layout->dictionary)
        return import_dictionary(out, arena, rows, error);
    switch (layout->form) {
    case VB_ARROW_BITS:
        return import_booleans(out, arena, rows, error);
    case VB_ARROW_PLAIN:
        return import_plain(out, arena, rows, error);
    case VB_ARROW_SIGNED:
    case VB_ARROW_UNSIGNED:
        return import_integers(out, arena, rows, error);
    case VB_ARROW_HALF:
        return import_halves(out, arena, rows, error);
    case VB_ARROW_BYTES:
        return import_bytes(out, arena, rows, error);
    case VB_ARROW_BYTES_VIEW:
        return copy_bytes(out, arena, rows, error);
    default:
        return import_nested(out, arena, rows, error);
    }
}
