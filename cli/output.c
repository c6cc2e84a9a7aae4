#include "output.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"
#include "shared_options.h"

const cli_option cli_output_option = {
    .name = "output",
    .letter = 'o',
    .kind = CLI_PATH,
    .placeholder = "FILE",
    .help = "Save the rows as .parquet, .csv, .json, .jsonl or .txt",
};

static vb_status save_rows(const cli_call *call, const char *path, struct ArrowArrayStream *rows,
                           vb_error *error)
{
    vb_format format;
    if (vb_format_of_path(&format, path, error) != VB_OK) {
        if (!cli_get(call, &cli_format_option)->given) {
            rows->release(rows);
            return error->status;
        }
        format = cli_format(call);
    }
    const vb_run run = cli_run(call);
    cli_defer_signals();
    vb_status status = vb_save_rows(path, rows, format, &run, error);
    cli_progress_clear();
    return status;
}

vb_status cli_print_rows(const cli_call *call, struct ArrowArrayStream *rows, vb_error *error)
{
    const char *path = cli_get(call, &cli_output_option)->text;
    if (path && strcmp(path, "-") != 0)
        return save_rows(call, path, rows, error);
    cli_progress_clear();
    return vb_write_rows(stdout, rows, cli_format(call), error);
}

static vb_status write_report(const cli_call *call, const char *json, vb_names columns,
                              vb_error *error)
{
    vb_format format = cli_format(call);
    bool is_json = format == VB_FORMAT_JSON || format == VB_FORMAT_JSONL;
    cli_progress_clear();
    return vb_write_report(stdout, json, is_json ? (vb_names){0} : columns, format, error);
}

vb_status cli_print_report(const cli_call *call, char *json, vb_names columns, vb_error *error)
{
    vb_status status = write_report(call, json, columns, error);
    vb_free(json);
    return status;
}

vb_status cli_print_json(const cli_call *call, const json_t *report, vb_names columns,
                         vb_error *error)
{
    char *json = json_dumps(report, JSON_COMPACT);
    if (!json)
        return CLI_FAIL_MEMORY(error);
    vb_status status = write_report(call, json, columns, error);
    free(json);
    return status;
}

vb_status cli_print_answer(const cli_call *call, json_t *report, vb_names columns, vb_error *error)
{
    vb_status status = cli_print_json(call, report, columns, error);
    json_decref(report);
    return status;
}

vb_status cli_print_change(cli_call *call, json_t *report, vb_error *error, const char *format, ...)
{
    if (!report || cli_format(call) != VB_FORMAT_TABLE) {
        vb_status status = cli_print_answer(call, report, (vb_names){0}, error);
        call->output_failed = status != VB_OK;
        return status;
    }
    json_decref(report);
    char words[VB_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    cli_print_line(stdout, "%s.", words);
    return VB_OK;
}

vb_status cli_print_commit(cli_call *call, const vb_commit_result *commit, vb_error *error,
                           const char *format, ...)
{
    json_t *report = json_pack(
        "{ss so sI sI sI sI sb}", "table", vb_table_name(call->table), "snapshot_id",
        cli_json_id(commit->snapshot_id), "added_rows", (json_int_t)commit->added_rows,
        "added_files", (json_int_t)commit->added_files, "retries", (json_int_t)commit->retries,
        "deleted_rows", (json_int_t)commit->deleted_rows, "repeated", commit->repeated);
    if (commit->repeated)
        return cli_print_change(call, report, error,
                                "Nothing to do: snapshot %" PRId64 " has this idempotency key",
                                commit->snapshot_id);

    char words[VB_ERROR_MESSAGE_SIZE], snapshot[48] = "", races[64] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    if (commit->snapshot_id)
        snprintf(snapshot, sizeof snapshot, " in snapshot %" PRId64, commit->snapshot_id);
    if (commit->retries)
        snprintf(races, sizeof races, ", after losing %" PRId64 " race%s", commit->retries,
                 cli_plural(commit->retries));
    return cli_print_change(call, report, error, "%s%s%s", words, snapshot, races);
}

json_t *cli_parse_report(char *json)
{
    json_t *report = json_loads(json, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    vb_free(json);
    return report;
}

json_t *cli_read_cleanup(const cli_call *call, char *json)
{
    json_t *report = cli_parse_report(json);
    const json_t *files = json_object_get(report, "files");
    if (cli_format(call) == VB_FORMAT_TABLE && json_is_true(json_object_get(report, "dry_run"))) {
        for (size_t i = 0; i < json_array_size(files); i++)
            cli_print_line(stdout, "%s", json_string_value(json_array_get(files, i)));
    }
    return report;
}

const char *cli_json_text(const json_t *object, const char *member)
{
    return json_string_value(json_object_get(object, member));
}

int64_t cli_json_get_id(const json_t *object, const char *member)
{
    const char *text = cli_json_text(object, member);
    int64_t id;
    return text && cli_parse_integer(&id, text) ? id : 0;
}

json_t *cli_json_id(int64_t id)
{
    return id ? json_sprintf("%" PRId64, id) : json_null();
}

const char *cli_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
