#include "ingest/csv_header.h"

#include "base/arithmetic.h"
#include "column/utf8.h"
#include "ingest/number_list.h"
#include "ingest/survey.h"

enum {
    READ_SIZE = 1 << 16,
};

/* The size of the first record, with its line end. */
static vb_status measure_record(size_t *out, vb_text_file *file, const vb_csv_dialect *dialect,
                                vb_error *error)
{
    while (!(*out = vb_csv_cut(dialect, vb_buffer_view(&file->ahead), 0)) && !file->ended)
        VB_TRY(vb_text_file_read(file, VB_MAX(file->ahead.size / 2, READ_SIZE), error));
    *out = *out ? *out : file->ahead.size;
    return VB_OK;
}

/* Passes blank lines, and Excel's `sep=;`, and gives the first of the header. */
static vb_status find_first_line(vb_bytes *out, uint8_t *separator, vb_text_file *file, size_t skip,
                                 vb_error *error)
{
    const vb_bytes hint = vb_bytes_of_text("sep=");
    for (;; vb_text_file_skip(file, out->size)) {
        VB_TRY(measure_record(&out->size, file, &(vb_csv_dialect){0}, error));
        out->data = file->ahead.data;
        if (out->size == 0)
            return VB_FAIL(error, VB_INVALID_INPUT, "%s is empty: it has no header", file->name);
        size_t size = vb_trim(*out).size;
        if (vb_bytes_starts_with(*out, hint) && size <= hint.size + 1 && out->size > hint.size)
            *separator = *separator ? *separator : out->data[hint.size];
        else if (size && file->line > skip)
            return VB_OK;
    }
}

static size_t count_unquoted(vb_bytes line, uint8_t separator, uint8_t after)
{
    size_t count = 0;
    bool quoted = false;
    for (size_t i = 0; i < line.size; i++) {
        quoted ^= line.data[i] == '"';
        count += !quoted && line.data[i] == separator && (!after || line.data[i + 1] == after);
    }
    return count;
}

static vb_csv_dialect find_dialect(vb_bytes line, uint8_t separator, bool has_quotes)
{
    vb_csv_dialect dialect = {separator ? separator : ',', .has_quotes = has_quotes};
    size_t most = count_unquoted(line, dialect.separator, 0);
    for (const char *other = separator ? "" : ";|\t"; *other; other++) {
        size_t count = count_unquoted(line, (uint8_t)*other, 0);
        /* Names may hold commas, but hardly tabs. */
        if (count > most || (count && *other == '\t')) {
            dialect.separator = (uint8_t)*other;
            most = count;
        }
    }
    dialect.is_spaced =
        most && dialect.separator != ' ' && count_unquoted(line, dialect.separator, ' ') == most;
    return dialect;
}

/* Whole numbers are let pass: they name years, and the columns of a matrix. */
static bool looks_like_data(vb_bytes name)
{
    vb_number_list list;
    vb_bytes first = {0};
    if (vb_number_list_open(&list, name) && vb_number_list_next(&first, &list) && first.size)
        return vb_form_of(first) & (VB_FORM_INTEGER | VB_FORM_REAL);
    return vb_form_of(name) & (VB_FORM_REAL | VB_FORM_TIMESTAMP | VB_FORM_TIMESTAMPTZ);
}

static vb_status check_names(vb_csv_header *header, vb_arena *arena, vb_error *error)
{
    vb_map seen = {0};
    for (size_t i = 0; i < header->count; i++) {
        vb_bytes name = header->names[i] = vb_trim(header->names[i]);
        if (name.size == 0)
            continue;
        if (memchr(name.data, '\0', name.size))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "it is not text, nor any format that can be read");
        if (looks_like_data(name))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "\"%s\" is a value and not a name; the first line must name the columns",
                           vb_excerpt_of(name).text);
        vb_map_entry *entry = vb_map_entry_for(&seen, arena, name);
        VB_TRY_ALLOC(entry, error);
        if (entry->number++)
            return VB_FAIL(error, VB_INVALID_INPUT, "two columns are named \"%s\"",
                           vb_excerpt_of(name).text);
    }
    return VB_OK;
}

static vb_status split_names(vb_csv_header *header, vb_arena *arena, vb_bytes text, vb_error *error)
{
    vb_csv_record record = {.capacity = VB_MIN(text.size, VB_SURVEY_MAX_MEMBERS)};
    record.cells = VB_NEW_ARRAY(arena, vb_bytes, record.capacity);
    uint8_t *copy = VB_NEW_ARRAY(arena, uint8_t, text.size + VB_TEXT_PADDING);
    VB_TRY_ALLOC(record.cells && copy, error);
    const uint8_t *end = mempcpy(copy, text.data, text.size);
    VB_TRY(vb_csv_split(&record, &header->dialect, &copy, end, error));
    if (record.used > record.capacity)
        return VB_FAIL(error, VB_UNSUPPORTED, "there are over %d columns", VB_SURVEY_MAX_MEMBERS);
    header->names = record.cells;
    header->count = record.used;
    return check_names(header, arena, error);
}

vb_status vb_csv_read_header(vb_csv_header *out, vb_arena *arena, vb_text_file *file,
                             const vb_text_options *options, vb_error *error)
{
    uint8_t separator = (uint8_t)options->separator;
    if (separator > '~' || separator == '"' || separator == '\n' || separator == '\r')
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the separator must be an ASCII character, and no quote or line end");
    for (*out = (vb_csv_header){0}; out->count == 0;) {
        vb_bytes text;
        VB_TRY(find_first_line(&text, &separator, file, options->skip_lines, error));
        out->dialect = find_dialect(text, separator, !options->no_quotes);
        out->line = file->line;
        VB_TRY(measure_record(&text.size, file, &out->dialect, error));
        VB_TRY_AT(split_names(out, arena, vb_bytes_of(file->ahead.data, text.size), error), error,
                  "%s, line %zu", file->name, file->line);
        vb_text_file_skip(file, text.size);
    }
    return VB_OK;
}
