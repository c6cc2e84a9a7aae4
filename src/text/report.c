#include "base/json.h"
#include "column/escape.h"
#include "column/real.h"
#include "text/sheet.h"
#include "text/write.h"

enum {
    SECTION_INDENT = 2
};

typedef struct report_writer {
    vb_arena arena;
    vb_buffer text;
    vb_buffer cell;
} report_writer;

/* Not jansson's writer, which passes some control characters and prints 0.1 with 17 digits. A
 * `gap` is put before each member of the outermost value. */
static void write_json(vb_buffer *out, json_t *json, const char *gap)
{
    if (json_is_string(json)) {
        vb_escape_json(out, vb_bytes_of(json_string_value(json), json_string_length(json)));
    } else if (json_is_real(json)) {
        vb_real_write(out, json_real_value(json), false);
    } else if (!json_is_object(json) && !json_is_array(json)) {
        vb_json_write(out, json);
    } else {
        size_t count = json_object_size(json) + json_array_size(json);
        void *member = json_object_iter(json);
        vb_buffer_append_u8(out, json_is_object(json) ? '{' : '[');
        for (size_t i = 0; i < count; i++, member = json_object_iter_next(json, member)) {
            vb_buffer_format(out, "%s%s", i ? "," : "", gap);
            if (member) {
                vb_escape_json(out, vb_bytes_of_text(json_object_iter_key(member)));
                vb_buffer_append_text(out, *gap ? ": " : ":");
            }
            write_json(out, member ? json_object_iter_value(member) : json_array_get(json, i), "");
        }
        vb_buffer_append(out, "\n", count && *gap);
        vb_buffer_append_u8(out, json_is_object(json) ? '}' : ']');
    }
}

/* A value for people: text is bare, and so are the items of an array if `flatten`. */
static void write_plainly(vb_buffer *out, json_t *json, bool flatten)
{
    if (json_is_string(json)) {
        vb_buffer_append(out, json_string_value(json), json_string_length(json));
    } else if (json_is_array(json) && flatten) {
        for (size_t i = 0; i < json_array_size(json); i++) {
            vb_buffer_append_text(out, i ? ", " : "");
            write_plainly(out, json_array_get(json, i), false);
        }
    } else {
        write_json(out, json, "");
    }
}

static vb_bytes cell_of(report_writer *writer, json_t *json, bool aligned)
{
    writer->cell.size = 0;
    if (json && !json_is_null(json))
        write_plainly(&writer->cell, json, aligned);
    writer->text.failed |= writer->cell.failed;
    return vb_buffer_view(&writer->cell);
}

static vb_cell_kind kind_of(const json_t *json, bool aligned)
{
    if (json_is_number(json))
        return VB_CELL_NUMBER;
    return aligned || (json && !json_is_null(json)) ? VB_CELL_TEXT : VB_CELL_NULL;
}

/* One row for each object, under every name that any of them has. */
static vb_status write_objects(report_writer *writer, json_t *objects, vb_sheet_style style,
                               vb_error *error)
{
    json_t *names = vb_json_own(&writer->arena, json_object());
    VB_TRY_ALLOC(names, error);
    for (size_t i = 0; i < json_array_size(objects); i++)
        VB_TRY_ALLOC(json_object_update_missing(names, json_array_get(objects, i)) == 0, error);
    vb_sheet *sheet = vb_sheet_new(&writer->arena, &writer->text, json_object_size(names), style);
    VB_TRY_ALLOC(sheet, error);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(names, name, value)
        vb_sheet_add(sheet, VB_CELL_TEXT, vb_bytes_of_text(name));
    for (size_t i = 0; i < json_array_size(objects); i++) {
        json_object_foreach(names, name, value)
        {
            json_t *cell = json_object_get(json_array_get(objects, i), name);
            vb_sheet_add(sheet, kind_of(cell, style.aligned), cell_of(writer, cell, style.aligned));
        }
    }
    vb_sheet_finish(sheet);
    return VB_OK;
}

static bool holds_only_objects(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!json_is_object(json_array_get(array, i)))
            return false;
    return json_is_array(array);
}

static bool is_section(const json_t *json)
{
    return json_object_size(json) || (json_array_size(json) && holds_only_objects(json));
}

/* An object shows its plain members one to a line, and then each of the others under its name. */
static vb_status write_readably(report_writer *writer, json_t *json, size_t indent, vb_error *error)
{
    vb_sheet_style style = {.aligned = true, .indent = indent};
    if (json_is_array(json))
        return write_objects(writer, json, style, error);
    vb_sheet *sheet = vb_sheet_new(&writer->arena, &writer->text, 2, style);
    VB_TRY_ALLOC(sheet, error);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json, name, value)
    {
        if (is_section(value))
            continue;
        vb_sheet_add(sheet, VB_CELL_TEXT, vb_bytes_of_text(name));
        vb_sheet_add(sheet, VB_CELL_TEXT,
                     cell_of(writer, json_is_object(value) ? NULL : value, true));
    }
    vb_sheet_finish(sheet);
    json_object_foreach(json, name, value)
    {
        if (!is_section(value))
            continue;
        vb_buffer_format(&writer->text, "%s%*s", writer->text.size && !indent ? "\n" : "",
                         (int)indent, "");
        vb_escape_for_terminal(&writer->text, vb_bytes_of_text(name));
        vb_buffer_append_u8(&writer->text, '\n');
        VB_TRY(write_readably(writer, value, indent + SECTION_INDENT, error));
    }
    return VB_OK;
}

static bool pick_members(json_t *objects, vb_names members)
{
    for (size_t i = 0; members.count && i < json_array_size(objects); i++) {
        json_t *picked = json_object();
        bool complete = true;
        for (size_t j = 0; j < members.count; j++) {
            json_t *value = json_object_get(json_array_get(objects, i), members.items[j]);
            complete &= !value || json_object_set(picked, members.items[j], value) == 0;
        }
        if (json_array_set_new(objects, i, picked) != 0 || !complete)
            return false;
    }
    return true;
}

static vb_status render(report_writer *writer, const char *text, vb_names members, vb_format format,
                        vb_error *error)
{
    json_t *report = NULL;
    VB_TRY(vb_json_parse(&report, &writer->arena, vb_bytes_of_text(text), error));
    bool single = json_is_object(report);
    if (!single && !holds_only_objects(report))
        return VB_FAIL(error, VB_INVALID_INPUT, "a report is an object or an array of objects");
    json_t *objects = single ? vb_json_own(&writer->arena, json_pack("[O]", report)) : report;
    VB_TRY_ALLOC(objects && pick_members(objects, members), error);
    report = single ? json_array_get(objects, 0) : objects;
    switch (format) {
    case VB_FORMAT_TABLE:
        return write_readably(writer, report, 0, error);
    case VB_FORMAT_CSV:
        return write_objects(writer, objects, (vb_sheet_style){0}, error);
    case VB_FORMAT_JSON:
        write_json(&writer->text, report, "\n  ");
        vb_buffer_append_u8(&writer->text, '\n');
        return VB_OK;
    case VB_FORMAT_JSONL:
        for (size_t i = 0; i < json_array_size(objects); i++) {
            write_json(&writer->text, json_array_get(objects, i), "");
            vb_buffer_append_u8(&writer->text, '\n');
        }
        return VB_OK;
    default:
        return VB_FAIL(error, VB_INVALID_INPUT, "a report is written as a table, CSV or JSON");
    }
}

vb_status vb_text_write_report(FILE *out, const char *json, vb_names members, vb_format format,
                               vb_error *error)
{
    report_writer writer = {0};
    vb_status status = render(&writer, json, members, format, error);
    if (status == VB_OK)
        status = vb_text_flush(out, &writer.text, error);
    vb_buffer_release(&writer.text);
    vb_buffer_release(&writer.cell);
    vb_arena_release(&writer.arena);
    return status;
}
