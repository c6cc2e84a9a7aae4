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

static vb_status report_commit(const cli_call *call, const vb_commit_result *commit,
                               vb_error *error)
{
    json_t *report = json_pack(
        "{ss so sI sI sI sI sb}", "table", vb_table_name(call->table), "snapshot_id",
        cli_json_id(commit->snapshot_id), "added_rows", (json_int_t)commit->added_rows,
        "added_files", (json_int_t)commit->added_files, "retries", (json_int_t)commit->retries,
        "deleted_rows", (json_int_t)commit->deleted_rows, "repeated", commit->repeated);
    vb_status status = cli_print_json(call, report, (vb_names){0}, error);
    json_decref(report);
    return status;
}

vb_status cli_print_commit(cli_call *call, const vb_commit_result *commit, vb_error *error,
                           const char *format, ...)
{
    if (cli_format(call) != VB_FORMAT_TABLE) {
        vb_status status = report_commit(call, commit, error);
        call->output_failed = status != VB_OK;
        return status;
    }

    cli_progress_clear();
    if (commit->repeated) {
        printf("Nothing to do: snapshot %" PRId64 " has this idempotency key.\n",
               commit->snapshot_id);
        return VB_OK;
    }
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    if (commit->snapshot_id)
        printf(" in snapshot %" PRId64, commit->snapshot_id);
    if (commit->retries)
        printf(", after losing %" PRId64 " race%s", commit->retries, cli_plural(commit->retries));
    puts(".");
    return VB_OK;
}

vb_status cli_print_change(cli_call *call, json_t *report, vb_error *error, const char *format, ...)
{
    vb_status status = VB_OK;
    if (!report || cli_format(call) != VB_FORMAT_TABLE) {
        status = cli_print_json(call, report, (vb_names){0}, error);
    } else {
        cli_progress_clear();
        va_list arguments;
        va_start(arguments, format);
        vprintf(format, arguments);
        va_end(arguments);
        puts(".");
    }
    json_decref(report);
    call->output_failed = status != VB_OK;
    return status;
}

json_t *cli_read_cleanup(const cli_call *call, char *json)
{
    json_t *report = json_loads(json, 0, NULL);
    vb_free(json);
    const json_t *files = json_object_get(report, "files");
    if (cli_format(call) == VB_FORMAT_TABLE && json_is_true(json_object_get(report, "dry_run"))) {
        for (size_t i = 0; i < json_array_size(files); i++)
            cli_print_line(stdout, "%s", json_string_value(json_array_get(files, i)));
    }
    return report;
}

json_t *cli_json_id(int64_t id)
{
    return id ? json_sprintf("%" PRId64, id) : json_null();
}

const char *cli_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
