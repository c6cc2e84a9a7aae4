#include "ingest/format.h"

#include "avro/container.h"
#include "column/conform.h"
#include "ingest/attach.h"
#include "ingest/avro_file.h"
#include "ingest/csv.h"
#include "ingest/form.h"
#include "ingest/json.h"
#include "ingest/matrix.h"
#include "parquet/reader.h"

enum {
    MAGIC_SIZE = 16,
};

/* What a file turned out to be. */
typedef struct opened_file {
    vb_stream *typed;
    vb_text_file *text;         /* if it has no types */
    const vb_text_syntax *json; /* NULL for CSV */
} opened_file;

static bool starts_with(vb_bytes start, const char *magic)
{
    return vb_bytes_starts_with(start, vb_bytes_of_text(magic));
}

static vb_status refuse_foreign(vb_bytes start, const char *name, vb_error *error)
{
    static const struct {
        const char *magic;
        const char *what;
    } formats[] = {
        {"PK\x03\x04", "a zip archive, as .xlsx, .npz and .pt files are"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook"},
        {"ARROW1", "an Arrow or Feather file"},
        {"\x89HDF", "an HDF5 file"},
        {"\x80\x04\x95", "a Python pickle"},
        {"\x80\x05\x95", "a Python pickle"},
        {"ORC\x0a", "an ORC file"},
        {"ORC\x11", "an ORC file"},
        {"BZh91AY&SY", "compressed with bzip2"},
        {"\xfd\x37zXZ", "compressed with xz"},
        {"PAR1\x15", "compressed Parquet"},
        {VB_NPY_MAGIC, "a compressed .npy file"},
        {VB_AVRO_MAGIC, "compressed Avro"},
    };
    if (starts_with(start, "```"))
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "%s is Markdown; remove the code fence around the rows", name);
    for (size_t i = 0; i < VB_COUNT(formats); i++)
        if (starts_with(start, formats[i].magic))
            return VB_FAIL(error, VB_UNSUPPORTED,
                           "%s is %s; unpack it, or save it as Parquet, CSV, JSON Lines or .npy",
                           name, formats[i].what);
    return VB_OK;
}

static bool is_named_json(const vb_input *input)
{
    return vb_input_has_extension(input, "json") || vb_input_has_extension(input, "jsonl") ||
           vb_input_has_extension(input, "ndjson");
}

/* A header may start with a bracket too, as in `[id],[title]`. */
static bool starts_like_json(vb_bytes text)
{
    vb_bytes rest = vb_trim(vb_bytes_of(text.data + 1, text.size - 1));
    return rest.size && ((text.data[0] == '{' && (rest.data[0] == '"' || rest.data[0] == '}')) ||
                         (text.data[0] == '[' && (rest.data[0] == '{' || rest.data[0] == ']')));
}

static vb_status open_text(opened_file *out, vb_arena *arena, vb_input *input, const char *encoding,
                           vb_error *error)
{
    VB_TRY(vb_text_file_open(&out->text, arena, input, encoding, error));
    vb_bytes text = vb_trim(vb_buffer_view(&out->text->ahead));
    VB_TRY(refuse_foreign(text, input->name, error));
    if (is_named_json(input) || (text.size && starts_like_json(text)))
        out->json = vb_json_syntax(text.size ? text.data[0] : 0);
    return VB_OK;
}

static vb_status open_parquet(vb_stream **out, vb_input *input, vb_error *error)
{
    vb_file *file = NULL;
    VB_TRY(vb_input_file(&file, input, error));
    return vb_parquet_stream(out, file, error);
}

static vb_status open_file(opened_file *out, vb_arena *arena, vb_input *input,
                           const vb_reading *reading, vb_error *error)
{
    uint8_t room[MAGIC_SIZE];
    vb_bytes start = vb_bytes_of(room, sizeof room);
    VB_TRY(vb_input_read(room, &start.size, input, 0, error));
    *out = (opened_file){0};
    if (start.size == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is empty", input->name);
    if (starts_with(start, VB_AVRO_MAGIC) || vb_input_has_extension(input, "avro"))
        VB_TRY(vb_avro_file_stream(&out->typed, input, error));
    else if (starts_with(start, "PAR1\x15") || vb_input_has_extension(input, "parquet"))
        VB_TRY(open_parquet(&out->typed, input, error));
    else if (vb_matrix_is_likely(input, start))
        VB_TRY(vb_attach_vectors(&out->typed, NULL, &(vb_attachment){reading->vector_column, input},
                                 1, error));
    else
        return open_text(out, arena, input, reading->options.text.encoding, error);
    return VB_OK;
}

vb_status vb_format_survey(vb_type_survey *survey, vb_arena *scratch, vb_input *input,
                           const vb_reading *reading, vb_error *error)
{
    opened_file file;
    VB_TRY(open_file(&file, scratch, input, reading, error));
    if (file.typed) {
        VB_TRY_ALLOC(vb_stream_give(scratch, file.typed), error);
        VB_TRY_AT(vb_type_survey_add_field(survey, file.typed->schema, error), error, "%s",
                  input->name);
        return VB_OK;
    }
    vb_type_survey *own = vb_type_survey_new(scratch, reading->text_types);
    VB_TRY_ALLOC(own, error);
    VB_TRY(file.json ? vb_pieces_survey(own, file.text, file.json, &reading->options.run, error)
                     : vb_csv_survey(own, file.text, &reading->options, error));
    VB_TRY_AT(vb_type_survey_merge(survey, own, true, error), error, "%s", input->name);
    return VB_OK;
}

vb_status vb_format_stream(vb_stream **out, vb_arena *arena, vb_input *input,
                           const vb_field *schema, const vb_reading *reading, vb_error *error)
{
    opened_file file;
    VB_TRY(open_file(&file, arena, input, reading, error));
    vb_stream *rows = file.typed;
    if (file.json)
        VB_TRY(vb_pieces_stream(&rows, file.text, file.json, schema, &reading->options.run, error));
    else if (file.text)
        VB_TRY(vb_csv_stream(&rows, arena, file.text, schema, &reading->options, error));
    VB_TRY_AT(vb_stream_conform(out, rows, schema, error), error, "%s", input->name);
    VB_TRY_ALLOC(vb_stream_give(arena, *out), error);
    return VB_OK;
}
