#include "ingest/json.h"

#include "column/utf8.h"
#include "ingest/append.h"
#include "ingest/form.h"
#include "ingest/infer.h"

typedef struct json_syntax {
    vb_text_syntax syntax;
    bool is_array;
} json_syntax;

/* The end of the first object, or NULL. Only its braces and strings are looked at. */
static const char *end_of_object(const char *next, const char *end)
{
    bool in_string = false;
    for (size_t depth = 0; next < end; next++) {
        next += strcspn(next, in_string ? "\"\\" : "\"{}");
        in_string ^= *next == '"';
        depth += *next == '{';
        if (*next == '\\')
            next++;
        else if (*next == '}' && (depth == 0 || --depth == 0))
            return next + 1;
    }
    return NULL;
}

static size_t cut(const vb_text_syntax *syntax, vb_bytes text, size_t least, size_t most_rows)
{
    (void)syntax;
    const char *start = (const char *)text.data;
    const char *end = start;
    for (size_t rows = 0; end && (size_t)(end - start) <= least && rows < most_rows; rows++)
        end = end_of_object(end, start + text.size);
    return end ? (size_t)(end - start) : 0;
}

static void skip_space(vb_piece *piece, bool and_commas)
{
    while (vb_is_space(piece->text[piece->place]) ||
           (and_commas && piece->text[piece->place] == ','))
        piece->place++;
}

static vb_status check_end(vb_piece *piece, bool is_array, vb_error *error)
{
    bool closed = is_array && piece->is_last && piece->text[piece->place] == ']';
    piece->place += closed;
    skip_space(piece, false);
    vb_bytes rest = vb_bytes_of(piece->text + piece->place, piece->size - piece->place);
    if (rest.size)
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" %s", vb_excerpt_of(rest).text,
                       closed ? "follows the array" : "is not an object; each row must be one");
    if (is_array && piece->is_last && !closed)
        return VB_FAIL(error, VB_INVALID_INPUT, "the file is cut short: its array is not closed");
    return VB_OK;
}

/* What pandas writes unless it is told otherwise: each column as an object, by row number. */
static bool is_by_columns(const vb_avro_json *object)
{
    for (const vb_avro_json *member = object->first; member; member = member->next)
        if (member->kind != VB_AVRO_JSON_OBJECT || !member->first ||
            !vb_bytes_equal(member->first->key, vb_bytes_of_text("0")))
            return false;
    return object->first;
}

/* Parses the object at or after `*offset`, and moves past it. NULL at the end. */
static vb_status next_object(const vb_avro_json **out, size_t *offset, const vb_text_syntax *syntax,
                             vb_piece *piece, vb_error *error)
{
    bool is_array = ((const json_syntax *)syntax)->is_array;
    bool is_first = piece->is_first && *offset == 0;
    *out = NULL;
    piece->place = *offset;
    skip_space(piece, false);
    piece->place += is_first && is_array;
    skip_space(piece, true);
    if (piece->text[piece->place] != '{')
        return check_end(piece, is_array, error);

    const char *start = (const char *)piece->text + piece->place;
    const char *end = end_of_object(start, (const char *)piece->text + piece->size);
    size_t size = end ? (size_t)(end - start) : piece->size - piece->place;
    *offset = piece->place + size;
    vb_arena_reset(&piece->scratch);
    VB_TRY_AT(vb_avro_json_skim(out, &piece->scratch, vb_bytes_of(start, size), error), error,
              "in the object that starts there");
    if (is_first && is_by_columns(*out) &&
        vb_trim(vb_bytes_of(start + size, piece->size - *offset)).size == 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "it holds columns and not rows; save it with orient=\"records\"");
    return VB_OK;
}

static vb_status survey_piece(vb_type_survey *out, const vb_text_syntax *syntax, vb_piece *piece,
                              vb_error *error)
{
    vb_type_survey_nest(out, VB_KIND_STRUCT);
    for (size_t offset = 0;;) {
        const vb_avro_json *object = NULL;
        VB_TRY(next_object(&object, &offset, syntax, piece, error));
        if (!object)
            return VB_OK;
        VB_TRY(vb_infer_json(out, &piece->scratch, object, error));
    }
}

static vb_status parse_piece(vb_builder *out, const vb_text_syntax *syntax, vb_piece *piece,
                             vb_error *error)
{
    for (size_t offset = 0;;) {
        const vb_avro_json *object = NULL;
        VB_TRY(next_object(&object, &offset, syntax, piece, error));
        if (!object)
            return VB_OK;
        vb_buffer_append_u32(&piece->record_starts, (uint32_t)piece->place);
        VB_TRY(vb_append_json(out, &piece->scratch, object, error));
    }
}

const vb_text_syntax *vb_json_syntax(uint8_t first)
{
    static const json_syntax lines = {{cut, survey_piece, parse_piece}, .is_array = false};
    static const json_syntax array = {{cut, survey_piece, parse_piece}, .is_array = true};
    return first == '[' ? &array.syntax : &lines.syntax;
}
