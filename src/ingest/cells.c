#include "ingest/cells.h"

#include <float.h>
#include <math.h>

#include "column/calendar.h"
#include "column/real.h"
#include "column/utf8.h"
#include "ingest/form.h"

enum {
    MAX_SAFE_DIGITS = 18, /* that always fit a long */
};

static inline vb_bytes cell_at(vb_text_cells cells, size_t row)
{
    return cells.first[row * cells.stride];
}

static inline vb_bytes padded(vb_bytes cell)
{
    return vb_bytes_of(cell.data, cell.size + VB_CELL_PADDING);
}

/* Each of these is false unless the cell, which is not empty, is the usual text of its kind. */

static inline bool read_boolean(int64_t *out, vb_bytes cell)
{
    uint64_t word, yes, no;
    memcpy(&word, cell.data, sizeof word);
    memcpy(&yes, "true\0\0\0", sizeof yes);
    memcpy(&no, "false\0\0", sizeof no);
    word |= 0x2020202020U;
    *out = (cell.size == 4) & ((word & 0xffffffffU) == yes);
    return *out | ((cell.size == 5) & ((word & 0xffffffffffU) == no));
}

static inline bool read_integer(int64_t *out, vb_bytes cell)
{
    const size_t sign = cell.data[0] == '-';
    uint64_t magnitude = 0;
    const uint8_t *end = cell.data + cell.size;
    bool is_whole = vb_scan_digits(&magnitude, cell.data + sign, end + VB_CELL_PADDING) == end;
    *out = (int64_t)((magnitude ^ -sign) + sign);
    return is_whole && cell.size > sign && cell.size - sign <= MAX_SAFE_DIGITS;
}

/* A larger number may be an id that would lose digits. */
static inline bool read_real(double *out, vb_bytes cell, int precision)
{
    return vb_real_scan(out, padded(cell)) == cell.size &&
           fabs(*out) < (double)(INT64_C(1) << precision);
}

/* ---- Inferring ---- */

static inline unsigned usual_form(unsigned known, vb_bytes cell)
{
    int64_t unused;
    if (known & VB_FORM_BOOLEAN)
        return read_boolean(&unused, cell) ? VB_FORM_BOOLEAN : 0;
    if (known & VB_FORMS_OF_NUMBERS)
        return vb_form_of_plain_number(padded(cell), cell.size);
    return vb_form_of_string(cell) & known & ~(unsigned)VB_FORM_TEXT;
}

size_t vb_text_cells_infer(unsigned *forms, vb_text_cells cells)
{
    const unsigned known = *forms;
    unsigned found = 0;
    size_t row = 0;
    for (; row < cells.count; row++) {
        vb_bytes cell = cell_at(cells, row);
        unsigned form = cell.size ? usual_form(known, cell) : 0;
        if (cell.size && !form)
            break;
        found |= form;
    }
    *forms |= found;
    return row;
}

/* ---- Appending ---- */

typedef union run {
    int32_t ints[VB_MAX_TEXT_CELLS];
    int64_t longs[VB_MAX_TEXT_CELLS];
    float floats[VB_MAX_TEXT_CELLS];
    double doubles[VB_MAX_TEXT_CELLS];
} run;

static inline bool read_number(run *out, size_t row, vb_kind kind, vb_bytes cell)
{
    int64_t integer = 0;
    double real = 0;
    bool is_read = false;
    switch (kind) {
    case VB_KIND_LONG:
        return read_integer(&out->longs[row], cell);
    case VB_KIND_DOUBLE:
        return read_real(&out->doubles[row], cell, DBL_MANT_DIG);
    case VB_KIND_FLOAT:
        is_read = read_real(&real, cell, FLT_MANT_DIG);
        out->floats[row] = is_read ? (float)real : 0;
        return is_read;
    case VB_KIND_INT:
    case VB_KIND_DATE:
        is_read = kind == VB_KIND_INT ? read_integer(&integer, cell)
                                      : !vb_temporal_parse(&integer, kind, cell);
        out->ints[row] = (int32_t)integer;
        return is_read && out->ints[row] == integer;
    default:
        return vb_kind_is_temporal(kind) && !vb_temporal_parse(&out->longs[row], kind, cell);
    }
}

static size_t append_numbers(vb_builder *builder, vb_text_cells cells)
{
    const vb_kind kind = builder->field->kind;
    run values;
    size_t count = 0;
    while (count < cells.count && cell_at(cells, count).size &&
           read_number(&values, count, kind, cell_at(cells, count)))
        count++;
    if (count)
        vb_builder_append_raw(builder, &values, count);
    return count;
}

static size_t append_booleans(vb_builder *builder, vb_text_cells cells)
{
    uint8_t flags[VB_MAX_TEXT_CELLS];
    size_t count = 0;
    for (int64_t value; count < cells.count && cell_at(cells, count).size &&
                        read_boolean(&value, cell_at(cells, count));)
        flags[count++] = (uint8_t)value;
    uint8_t bits[VB_MAX_TEXT_CELLS / 8];
    vb_bits_pack(bits, flags, count);
    vb_builder_append_rows(builder, &(vb_column){builder->field, count, .values = bits}, 0, count);
    return count;
}

/* Short strings are gathered by moves of a fixed size, which may overshoot. */
static size_t append_strings(vb_builder *builder, vb_text_cells cells)
{
    uint8_t text[VB_MAX_TEXT_CELLS * 2 * VB_CELL_PADDING];
    int32_t offsets[VB_MAX_TEXT_CELLS + 1];
    size_t count = 0;
    offsets[0] = 0;
    for (size_t end = 0; count < cells.count; offsets[++count] = (int32_t)end) {
        vb_bytes cell = cell_at(cells, count);
        if (!cell.data || cell.size > 2 * VB_CELL_PADDING)
            break;
        memcpy(text + end, cell.data, VB_CELL_PADDING);
        if (cell.size > VB_CELL_PADDING)
            memcpy(text + end + VB_CELL_PADDING, cell.data + VB_CELL_PADDING, VB_CELL_PADDING);
        end += cell.size;
    }
    if (!vb_utf8_all_valid(vb_bytes_of(text, (size_t)offsets[count]), offsets, count))
        return 0;
    vb_column strings = {builder->field, count, .offsets = offsets, .values = text};
    vb_builder_append_rows(builder, &strings, 0, count);
    return count;
}

size_t vb_text_cells_append(vb_builder *builder, vb_text_cells cells)
{
    if (builder->field->kind == VB_KIND_STRING)
        return append_strings(builder, cells);
    return builder->field->kind == VB_KIND_BOOLEAN ? append_booleans(builder, cells)
                                                   : append_numbers(builder, cells);
}
