#include "avro/decode.h"

#include "avro/binary.h"
#include "avro/encode.h"
#include "avro/path.h"
#include "column/utf8.h"

enum {
    POOLED_VALUES = 1024,
    /* Records and defaults take no bytes, so a message may hold more values than it has bytes. */
    VALUES_FOR_BYTE = 256,
    DEFAULT_BYTES_IN_VALUE = 8,
};

typedef struct decoding {
    vb_cursor cursor;
    vb_arena *arena;
    vb_datum *spare;
    size_t spare_count;
    bool has_grown;
    size_t values_left;
    int depth;
    vb_status status;
    const char *problem;
    vb_avro_path path;
} decoding;

__attribute__((cold)) static bool fail(decoding *state, vb_status status, const char *problem)
{
    state->status = status;
    state->problem = problem;
    return false;
}

static bool fail_damaged(decoding *state)
{
    return fail(state, VB_CORRUPT, "the value is cut short or damaged");
}

static bool spend(decoding *state, uint64_t values)
{
    if (values > state->values_left)
        return fail(state, VB_CORRUPT, "the message holds more values than the limit for its size");
    state->values_left -= values;
    return true;
}

/* `count` has been paid for. */
static inline vb_datum *allocate(decoding *state, size_t count)
{
    if (count > state->spare_count || !state->spare) {
        state->spare_count = VB_MAX(count, POOLED_VALUES);
        state->spare = vb_arena_alloc(state->arena, state->spare_count, sizeof(vb_datum));
        state->has_grown = true;
        if (!state->spare) {
            fail(state, VB_NO_MEMORY, "out of memory");
            return NULL;
        }
    }
    state->spare_count -= count;
    state->spare += count;
    return state->spare - count;
}

static inline uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Most strings are short and ASCII. Words that overlap cover those with no branch on their size,
 * which the processor could not foresee. */
static inline bool is_text(vb_bytes bytes)
{
    enum {
        WORDS = 8
    };
    size_t last = bytes.size - sizeof(uint32_t);
    if (last > (WORDS - 1) * sizeof(uint32_t))
        return vb_utf8_is_valid(bytes);
    uint32_t all = 0;
    for (size_t i = 0; i < WORDS; i++)
        all |= word_at(bytes.data + VB_MIN(i * sizeof(uint32_t), last));
    return !(all & 0x80808080U) || vb_utf8_is_valid(bytes);
}

static inline void hold(vb_datum *out, vb_bytes bytes)
{
    out->bytes = (const char *)bytes.data;
    out->count = bytes.size;
}

static inline bool read_string(vb_datum *out, decoding *state)
{
    vb_bytes bytes = vb_avro_read_bytes(&state->cursor);
    hold(out, bytes);
    return is_text(bytes) || fail(state, VB_CORRUPT, "the string is not UTF-8");
}

static bool read_other(vb_datum *out, decoding *state, const vb_avro_step *step);
static inline bool read_nested(vb_datum *out, decoding *state, const vb_avro_step *step);

/* The common types are read without a call. */
__attribute__((always_inline)) static inline bool read_value(vb_datum *out, decoding *state,
                                                             const vb_avro_step *step)
{
    vb_cursor *cursor = &state->cursor;
    size_t index;
    if (step->action == VB_AVRO_UNION) {
        if (!vb_avro_read_index(&index, cursor, step->parts->count))
            return fail_damaged(state);
        step = &step->parts->steps[index];
    }
    *out = step->shape;
    switch (step->action) {
    case VB_AVRO_NULL:
        return true;
    case VB_AVRO_INT:
        out->integer = vb_avro_read_int(cursor);
        break;
    case VB_AVRO_LONG:
        out->integer = vb_cursor_zigzag(cursor);
        break;
    case VB_AVRO_FLOAT:
        out->real = vb_cursor_f32(cursor);
        break;
    case VB_AVRO_DOUBLE:
        out->real = vb_cursor_f64(cursor);
        break;
    case VB_AVRO_STRING:
        if (!read_string(out, state))
            return false;
        break;
    case VB_AVRO_RECORD:
    case VB_AVRO_ARRAY:
    case VB_AVRO_MAP:
        if (!read_nested(out, state, step))
            return false;
        break;
    default:
        if (!read_other(out, state, step))
            return false;
    }
    return !cursor->failed || fail_damaged(state);
}

static bool read_record(vb_datum *out, decoding *state, const vb_avro_step *record)
{
    const vb_avro_parts *parts = record->parts;
    if (parts->problems.count)
        return fail(state, VB_INVALID_INPUT, parts->problems.items->message) ||
               vb_avro_path_field(&state->path, parts->problems.items->field);
    vb_datum *fields = NULL;
    if (!spend(state, VB_MAX(out->count, parts->count) + parts->default_cost) ||
        !(out->items = fields = allocate(state, out->count)))
        return false;
    for (size_t i = 0; i < parts->defaulted.count; i++)
        fields[parts->defaulted.items[i]] = parts->defaults[i];
    for (const vb_avro_step *step = parts->steps, *end = step + parts->count; step < end; step++) {
        vb_datum skipped;
        if (!read_value(step->action == VB_AVRO_SKIP ? &skipped : &fields[step->target], state,
                        step))
            return vb_avro_path_field(&state->path,
                                      record->writer->fields[step - parts->steps].name);
    }
    return true;
}

/* Floats lie side by side, and vectors make this the longest loop. */
static bool read_floats(vb_datum *out, decoding *state, const vb_avro_step *item, size_t count)
{
    vb_bytes bytes = vb_cursor_take(&state->cursor, count * sizeof(float));
    const vb_datum shape = item->shape;
    for (size_t i = 0; i < bytes.size / sizeof(float); i++) {
        float value;
        memcpy(&value, bytes.data + i * sizeof value, sizeof value);
        out[i] = shape;
        out[i].real = value;
    }
    return !state->cursor.failed || fail_damaged(state);
}

static bool read_block(vb_datum *out, decoding *state, const vb_avro_step *step, size_t first,
                       size_t count)
{
    static const vb_avro_schema key = {.type = VB_AVRO_STRING};
    const vb_avro_step *item = step->parts->steps;
    if (step->action == VB_AVRO_ARRAY && item->action == VB_AVRO_FLOAT)
        return read_floats(out, state, item, count);
    for (size_t i = 0; i < count; i++) {
        if (step->action == VB_AVRO_MAP) {
            *out = (vb_datum){VB_AVRO_STRING, -1, .schema = &key};
            if (!read_string(out++, state))
                return vb_avro_path_item(&state->path, first + i);
        }
        if (!read_value(out++, state, item))
            return vb_avro_path_item(&state->path, first + i);
    }
    return true;
}

static bool read_items(vb_datum *out, decoding *state, const vb_avro_step *step)
{
    size_t width = step->action == VB_AVRO_MAP ? 2 : 1;
    bool take_bytes = width == 2 || !step->writer->items->is_empty;
    vb_datum *items = NULL;
    size_t capacity = 0;
    for (uint64_t count; (count = vb_avro_read_block(&state->cursor)); out->count += count) {
        if (take_bytes && count > state->cursor.left)
            return fail_damaged(state);
        if (!spend(state, count * width))
            return false;
        if (!items || out->count + count > capacity) {
            capacity = VB_MAX(2 * capacity, out->count + count);
            if (!(items = allocate(state, capacity * width)))
                return false;
            if (out->count)
                memcpy(items, out->items, out->count * width * sizeof *items);
            out->items = items;
        }
        if (!read_block(items + out->count * width, state, step, out->count, count))
            return false;
    }
    return true;
}

static bool read_symbol(vb_datum *out, decoding *state, const vb_avro_step *step)
{
    size_t index;
    if (!vb_avro_read_index(&index, &state->cursor, step->writer->symbols.count))
        return fail_damaged(state);
    hold(out, step->parts->symbols[index]);
    return out->bytes ||
           fail(state, VB_INVALID_INPUT, "the reader's enum lacks the symbol, and has no default");
}

static inline bool read_nested(vb_datum *out, decoding *state, const vb_avro_step *step)
{
    if (++state->depth > VB_AVRO_MAX_DEPTH)
        return fail(state, VB_CORRUPT, "the value is nested too deeply, past 400 levels");
    bool is_read = (step->action == VB_AVRO_RECORD ? read_record : read_items)(out, state, step);
    state->depth--;
    return is_read;
}

static bool read_other(vb_datum *out, decoding *state, const vb_avro_step *step)
{
    vb_cursor *cursor = &state->cursor;
    int64_t integer;
    switch (step->action) {
    case VB_AVRO_BOOLEAN:
        out->integer = vb_avro_read_scalar(cursor, step->writer).integer;
        return true;
    case VB_AVRO_BYTES:
    case VB_AVRO_FIXED:
        hold(out, vb_avro_read_scalar(cursor, step->writer).bytes);
        return true;
    case VB_AVRO_PROMOTE:
        integer = vb_avro_read_scalar(cursor, step->writer).integer;
        out->real = out->type == VB_AVRO_FLOAT ? (float)integer : (double)integer;
        return true;
    case VB_AVRO_ENUM:
        return read_symbol(out, state, step);
    case VB_AVRO_SKIP:
        vb_avro_skip(cursor, step->writer);
        return true;
    default:
        return fail(state, VB_INVALID_INPUT, step->problem->message);
    }
}

/* The members are set one by one, because zeroing the path would cost as much as a small record. */
static void begin(decoding *state, vb_arena *arena, vb_datum *pooled, vb_cursor cursor)
{
    state->cursor = cursor;
    state->arena = arena;
    state->spare = pooled;
    state->spare_count = pooled ? POOLED_VALUES : 0;
    state->has_grown = false;
    state->values_left = VB_MIN(VB_AVRO_MAX_EMPTY_VALUES + VALUES_FOR_BYTE * cursor.left,
                                (size_t)VB_AVRO_MAX_VALUES);
    state->depth = 0;
    state->path.size = 0;
}

static vb_status explain(const decoding *state, vb_error *error)
{
    vb_error_set(error, state->status, "%s", state->problem);
    return vb_avro_path_fail(&state->path, error);
}

vb_status vb_avro_decode(const vb_datum **out, vb_datum_pool *pool, const vb_avro_plan *plan,
                         vb_cursor *cursor, vb_error *error)
{
    if (pool->has_grown || !pool->first) {
        vb_arena_reset(&pool->arena);
        pool->first = vb_arena_alloc(&pool->arena, 1 + POOLED_VALUES, sizeof(vb_datum));
        VB_TRY_ALLOC(pool->first, error);
    }
    decoding state;
    begin(&state, &pool->arena, pool->first + 1, *cursor);
    bool is_read = read_value(pool->first, &state, &plan->root);
    pool->has_grown = state.has_grown;
    *cursor = state.cursor;
    *out = pool->first;
    return is_read ? VB_OK : explain(&state, error);
}

/* ---- Defaults ---- */

/* Defaults are encoded and then decoded, so that they mean just what they do when writing. */
static vb_status work_out_default(vb_datum *out, size_t *cost, decoding *state,
                                  vb_avro_encoder *encoder, const vb_avro_field *field,
                                  vb_error *error)
{
    vb_buffer *bytes = vb_buffer_new(state->arena);
    VB_TRY_ALLOC(bytes, error);
    VB_TRY(vb_avro_encode(bytes, encoder, field->schema, field->default_value, error));
    vb_avro_plan plan;
    VB_TRY(vb_avro_resolve(&plan, state->arena, field->schema, field->schema, 0, error));
    state->cursor = vb_cursor_over(vb_buffer_view(bytes));
    size_t values_left = state->values_left;
    if (!read_value(out, state, &plan.root))
        return explain(state, error);
    *cost += values_left - state->values_left + bytes->size / DEFAULT_BYTES_IN_VALUE;
    return spend(state, plan.steps) ? VB_OK : explain(state, error);
}

vb_status vb_avro_plan_decoding(vb_avro_plan *out, vb_arena *arena, const vb_avro_schema *writer,
                                const vb_avro_schema *reader, vb_error *error)
{
    VB_TRY(vb_avro_resolve(out, arena, writer, reader, 0, error));
    vb_avro_encoder encoder = vb_avro_encoder_for(VB_AVRO_DEFAULTS, VB_AVRO_MAX_EMPTY_VALUES);
    decoding state;
    begin(&state, arena, NULL, (vb_cursor){0});
    for (size_t i = 0; i < out->parts.count; i++) {
        vb_avro_parts *parts = out->parts.items[i];
        parts->defaults = VB_NEW_ARRAY(arena, vb_datum, parts->defaulted.count);
        VB_TRY_ALLOC(parts->defaults, error);
        for (size_t j = 0; j < parts->defaulted.count; j++) {
            const vb_avro_field *field = &parts->reader->fields[parts->defaulted.items[j]];
            VB_TRY_AT(work_out_default(&parts->defaults[j], &parts->default_cost, &state, &encoder,
                                       field, error),
                      error, "the default of %s.%s", parts->reader->name, field->name);
        }
    }
    return VB_OK;
}
