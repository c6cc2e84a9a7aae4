#include "avro/encode.h"

#include <math.h>

#include "avro/binary.h"
#include "avro/logical.h"
#include "avro/path.h"
#include "column/literal.h"

enum {
    FREE_STEPS = 1 << 20,
    STEPS_FOR_BYTE = 32,
    COMPARISONS_IN_STEP = 4, /* in a search through members, symbols or branches */
};

/* Trying a union's branches fails often, so a failure is only noted, and worded at the very end. */
typedef struct encoding {
    vb_buffer *out;
    vb_avro_encoder *encoder;
    vb_avro_dialect dialect;
    vb_arena arena;
    int depth;
    bool exhausted; /* a limit was met, so no other branch is tried */
    const char *problem;
    const char *subject; /* ends the problem's sentence */
    vb_avro_path path;
} encoding;

static bool refuse(encoding *state, const char *problem, const char *subject)
{
    state->problem = problem;
    state->subject = subject;
    state->path.size = 0;
    return false;
}

static bool refuse_type(encoding *state, const vb_avro_schema *schema)
{
    bool is_logical = schema->logical && state->dialect == VB_AVRO_PLAIN;
    return refuse(state, "expected a value of type ",
                  is_logical ? vb_avro_logical_name(schema->logical) : vb_avro_schema_name(schema));
}

static bool spend(encoding *state, size_t steps)
{
    if (steps <= state->encoder->steps_left) {
        state->encoder->steps_left -= steps;
        return true;
    }
    state->exhausted = true;
    return refuse(
        state,
        "its defaults, unions or members out of order take too many steps for the size of the text",
        "");
}

static bool parse_literal(vb_value *out, encoding *state, const vb_field *field, vb_bytes text)
{
    vb_error ignored; /* it may quote the value */
    return vb_literal_parse(out, &state->arena, field, text, &ignored) == VB_OK;
}

static bool parse_real(vb_value *out, encoding *state, vb_avro_type type, const vb_avro_json *json)
{
    static const char *const names[] = {"NaN", "Infinity", "-Infinity"};
    static const float values[] = {NAN, INFINITY, -INFINITY};
    size_t special = vb_avro_find_name((vb_names){names, VB_COUNT(names)}, json->text);
    if (special < VB_COUNT(names)) {
        out->real = values[special];
        return true;
    }
    vb_field field = {.name = "", .kind = type == VB_AVRO_FLOAT ? VB_KIND_FLOAT : VB_KIND_DOUBLE};
    return json->kind == VB_AVRO_JSON_NUMBER && parse_literal(out, state, &field, json->text);
}

/* Each character stands for one byte. In UTF-8, those above U+007F start with 0xc2 or 0xc3. */
static bool write_characters(vb_buffer *out, const vb_avro_schema *schema, vb_bytes text)
{
    size_t size = text.size;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] > 0xc3)
            return false;
        size -= text.data[i] >= 0xc2;
    }
    if (schema->type == VB_AVRO_BYTES)
        vb_buffer_append_zigzag(out, (int64_t)size);
    else if (size != schema->count)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte >= 0x80)
            byte = (uint8_t)(byte << 6 | (text.data[++i] & 0x3f));
        vb_buffer_append_u8(out, byte);
    }
    return true;
}

/* The text of {"$bytes": text}, or NULL. */
static const vb_avro_json *marked_bytes(const encoding *state, const vb_avro_json *json)
{
    bool may_be = state->dialect == VB_AVRO_PLAIN && json->count == 1;
    return may_be ? vb_avro_json_member(json, "$bytes") : NULL;
}

static bool write_stored(encoding *state, const vb_avro_schema *schema, const vb_avro_json *json)
{
    vb_value value = {.bytes = json->text};
    bool is_string = json->kind == VB_AVRO_JSON_STRING;
    bool fits;
    switch (schema->type) {
    case VB_AVRO_NULL:
        return json->kind == VB_AVRO_JSON_NULL;
    case VB_AVRO_BOOLEAN:
        fits = json->kind == VB_AVRO_JSON_BOOLEAN;
        value.integer = fits && json->text.data[0] == 't';
        break;
    case VB_AVRO_INT:
    case VB_AVRO_LONG:
        fits = vb_avro_json_integer(&value.integer, json) &&
               (schema->type == VB_AVRO_LONG || value.integer == (int32_t)value.integer);
        break;
    case VB_AVRO_FLOAT:
    case VB_AVRO_DOUBLE:
        fits = parse_real(&value, state, schema->type, json);
        break;
    case VB_AVRO_STRING:
        fits = is_string;
        break;
    default:
        json = marked_bytes(state, json) ? json->first : json;
        return json->kind == VB_AVRO_JSON_STRING &&
               write_characters(state->out, schema, json->text);
    }
    if (fits)
        vb_avro_write_scalar(state->out, schema->type, value);
    return fits;
}

static bool write_scalar(encoding *state, const vb_avro_schema *schema, const vb_avro_json *json)
{
    if (state->dialect != VB_AVRO_PLAIN || !schema->logical)
        return write_stored(state, schema, json);
    vb_field field = {.name = ""};
    vb_avro_scalar_type(&field, schema);
    bool is_literal = json->kind == VB_AVRO_JSON_STRING ||
                      (json->kind == VB_AVRO_JSON_NUMBER && field.kind == VB_KIND_DECIMAL);
    if (is_literal && field.kind == VB_KIND_UNSUPPORTED)
        return false; /* its digits must not be taken for its bytes */
    if (!is_literal || field.kind == VB_KIND_FIXED)
        return write_stored(state, schema, json);
    vb_value value;
    return parse_literal(&value, state, &field, json->text) &&
           vb_avro_write_column_value(state->out, schema, field.kind, value);
}

static bool write_value(encoding *state, const vb_avro_schema *schema, const vb_avro_json *json);

static bool write_symbol(encoding *state, const vb_avro_schema *schema, const vb_avro_json *json)
{
    size_t index = vb_avro_find_name(schema->symbols, json->text);
    if (!spend(state, index / COMPARISONS_IN_STEP))
        return false;
    if (json->kind != VB_AVRO_JSON_STRING || index == schema->symbols.count)
        return refuse(state, "expected a symbol of ", schema->name);
    vb_buffer_append_zigzag(state->out, (int64_t)index);
    return true;
}

static bool write_default(encoding *state, const vb_avro_field *field)
{
    if (!field->default_value)
        return refuse(state, "it is missing, and has no default", "");
    vb_avro_dialect dialect = state->dialect;
    state->dialect = VB_AVRO_DEFAULTS;
    bool written = write_value(state, field->schema, field->default_value);
    state->dialect = dialect;
    return written;
}

static bool refuse_stray_member(encoding *state, const vb_avro_schema *record,
                                const vb_avro_json *json)
{
    for (const vb_avro_json *member = json->first; member; member = member->next) {
        size_t i = 0;
        while (i < record->count &&
               !vb_bytes_equal(member->key, vb_bytes_of_text(record->fields[i].name)))
            i++;
        if (i == record->count) {
            refuse(state, "there is no such field in ", record->name);
            return vb_avro_path_field(&state->path, (const char *)member->key.data);
        }
    }
    return refuse(state, "a field is given twice for ", record->name);
}

static bool write_record(encoding *state, const vb_avro_schema *record, const vb_avro_json *json)
{
    const vb_avro_json *expected = json->first; /* members are usually in the fields' order */
    size_t used = 0;
    for (size_t i = 0; i < record->count; i++) {
        const vb_avro_field *field = &record->fields[i];
        vb_bytes name = vb_bytes_of_text(field->name);
        const vb_avro_json *member = expected;
        if (!member || !vb_bytes_equal(member->key, name)) {
            if (!spend(state, json->count / COMPARISONS_IN_STEP))
                return false;
            member = vb_avro_json_find(json, name);
        }
        if (!(member ? write_value(state, field->schema, member) : write_default(state, field)))
            return vb_avro_path_field(&state->path, field->name);
        used += member != NULL;
        expected = member ? member->next : expected;
    }
    return used == json->count || state->dialect == VB_AVRO_DEFAULTS ||
           refuse_stray_member(state, record, json);
}

static bool write_items(encoding *state, const vb_avro_schema *schema, const vb_avro_json *json)
{
    vb_avro_begin_items(state->out, json->count);
    size_t index = 0;
    for (const vb_avro_json *item = json->first; item; item = item->next, index++) {
        if (schema->type == VB_AVRO_MAP)
            vb_avro_write_bytes(state->out, item->key);
        if (!spend(state, item->key.size) || !write_value(state, schema->items, item))
            return vb_avro_path_item(&state->path, index);
    }
    vb_avro_end_items(state->out);
    return true;
}

static bool write_tagged_union(encoding *state, const vb_avro_schema *schema,
                               const vb_avro_json *json)
{
    bool is_tagged = json->kind == VB_AVRO_JSON_OBJECT && json->count == 1;
    vb_bytes tag = is_tagged ? json->first->key : vb_bytes_of_text("null");
    for (size_t i = 0; i < schema->count && (is_tagged || json->kind == VB_AVRO_JSON_NULL); i++) {
        if (vb_bytes_equal(tag, vb_bytes_of_text(vb_avro_schema_name(schema->branches[i])))) {
            vb_buffer_append_zigzag(state->out, (int64_t)i);
            return write_value(state, schema->branches[i], is_tagged ? json->first : json);
        }
    }
    return refuse(state, "expected an object whose one key names a branch of the union", "");
}

static bool has_branch(const vb_avro_schema *choice, vb_avro_type type)
{
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->branches[i]->type == type)
            return true;
    }
    return false;
}

static bool would_round(const vb_avro_schema *branch, const vb_avro_json *json)
{
    int64_t integer;
    if ((branch->type != VB_AVRO_FLOAT && branch->type != VB_AVRO_DOUBLE) ||
        !vb_avro_json_integer(&integer, json))
        return false;
    const double stored = branch->type == VB_AVRO_FLOAT ? (float)integer : (double)integer;
    return stored >= 0x1p63 || (int64_t)stored != integer;
}

/* A branch is passed over if it would change the value, and another would not. */
static bool may_be_meant(const encoding *state, const vb_avro_schema *choice,
                         const vb_avro_schema *branch, const vb_avro_json *json)
{
    bool holds_bytes = branch->type == VB_AVRO_BYTES || branch->type == VB_AVRO_FIXED;
    if ((branch->type == VB_AVRO_NULL) != (json->kind == VB_AVRO_JSON_NULL))
        return false;
    if (state->dialect != VB_AVRO_PLAIN)
        return true;
    if (marked_bytes(state, json))
        return holds_bytes;
    if (would_round(branch, json) &&
        (has_branch(choice, VB_AVRO_LONG) || has_branch(choice, VB_AVRO_INT)))
        return false;
    if (branch->type == VB_AVRO_FLOAT)
        return !has_branch(choice, VB_AVRO_DOUBLE);
    return branch->type != VB_AVRO_BYTES || branch->logical || !has_branch(choice, VB_AVRO_STRING);
}

/* Where only one branch could have been meant, its failure is the one to tell. */
static bool write_plain_union(encoding *state, const vb_avro_schema *schema,
                              const vb_avro_json *json)
{
    size_t start = state->out->size;
    size_t tried = 0;
    for (size_t i = 0; i < schema->count && !state->exhausted; i++) {
        if (!may_be_meant(state, schema, schema->branches[i], json))
            continue;
        state->out->size = start;
        vb_buffer_append_zigzag(state->out, (int64_t)i);
        if (write_value(state, schema->branches[i], json))
            return true;
        tried++;
    }
    return tried != 1 && !state->exhausted && refuse(state, "it fits no branch of the union", "");
}

static bool write_nested(encoding *state, const vb_avro_schema *schema, const vb_avro_json *json)
{
    if (schema->type == VB_AVRO_UNION && !spend(state, schema->count / COMPARISONS_IN_STEP))
        return false;
    if (schema->type == VB_AVRO_UNION)
        return state->dialect == VB_AVRO_TAGGED ? write_tagged_union(state, schema, json)
                                                : write_plain_union(state, schema, json);
    if (json->kind != (schema->type == VB_AVRO_ARRAY ? VB_AVRO_JSON_ARRAY : VB_AVRO_JSON_OBJECT))
        return refuse_type(state, schema);
    return schema->type == VB_AVRO_RECORD ? write_record(state, schema, json)
                                          : write_items(state, schema, json);
}

static bool write_value(encoding *state, const vb_avro_schema *schema, const vb_avro_json *json)
{
    if (!spend(state, 1 + json->text.size))
        return false;
    if (schema->type <= VB_AVRO_FIXED)
        return write_scalar(state, schema, json) || refuse_type(state, schema);
    if (schema->type == VB_AVRO_ENUM)
        return write_symbol(state, schema, json);
    if (state->depth == VB_AVRO_MAX_DEPTH) {
        state->exhausted = true;
        return refuse(state, "it is nested too deeply, past 400 levels", "");
    }
    state->depth++;
    bool written = write_nested(state, schema, json);
    state->depth--;
    return written;
}

vb_avro_encoder vb_avro_encoder_for(vb_avro_dialect dialect, size_t text_size)
{
    return (vb_avro_encoder){dialect, FREE_STEPS + STEPS_FOR_BYTE * text_size};
}

vb_status vb_avro_encode(vb_buffer *out, vb_avro_encoder *encoder, const vb_avro_schema *schema,
                         const vb_avro_json *json, vb_error *error)
{
    size_t start = out->size;
    encoding state = {.out = out, .encoder = encoder, .dialect = encoder->dialect};
    bool written = write_value(&state, schema, json);
    vb_arena_release(&state.arena);
    if (written)
        return vb_buffer_check(out, error);
    out->size = start;
    vb_error_set(error, VB_INVALID_INPUT, "%s%s", state.problem, state.subject);
    return vb_avro_path_fail(&state.path, error);
}

vb_status vb_avro_encode_text(vb_buffer *out, const vb_avro_schema *schema, vb_bytes json,
                              vb_avro_dialect dialect, vb_error *error)
{
    vb_arena arena = {0};
    vb_avro_encoder encoder = vb_avro_encoder_for(dialect, json.size);
    const vb_avro_json *value;
    vb_status status = vb_avro_json_parse(&value, &arena, json, error);
    if (status == VB_OK)
        status = vb_avro_encode(out, &encoder, schema, value, error);
    vb_arena_release(&arena);
    return status;
}
