/* Results, which go to standard output in the format that --format chose. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <jansson.h>

#include "call.h"

/* Takes `rows`. They go to a file if the command has this option and it is given. */
extern const cli_option cli_output_option;
vb_status cli_print_rows(const cli_call *call, struct ArrowArrayStream *rows, vb_error *error);

/* Takes a report of the library. `columns` are the members that fit a table or a CSV file; the
 * JSON formats have them all. */
vb_status cli_print_report(const cli_call *call, char *json, vb_names columns, vb_error *error);

/* The same for a report that was built here. It borrows `report`; NULL is a failed allocation. */
vb_status cli_print_json(const cli_call *call, const json_t *report, vb_names columns,
                         vb_error *error);

/* The same, but takes `report`. */
vb_status cli_print_answer(const cli_call *call, json_t *report, vb_names columns, vb_error *error);

/* Tells what a write did: for a person, in the formatted words, and else as a report. */
vb_status cli_print_commit(cli_call *call, const vb_commit_result *commit, vb_error *error,
                           const char *format, ...) CLI_PRINTF(4);

/* The same for any other change. Takes `report`; NULL is a failed allocation. */
vb_status cli_print_change(cli_call *call, json_t *report, vb_error *error, const char *format, ...)
    CLI_PRINTF(4);

/* Takes a report of the library, and parses it. NULL is a failed allocation. */
json_t *cli_parse_report(char *json);

/* The same for the report of a clean-up. For a person, a dry run first lists its `files`. */
json_t *cli_read_cleanup(const cli_call *call, char *json);

/* NULL unless `object` has that member, and it is a string. */
const char *cli_json_text(const json_t *object, const char *member);

/* The same for an id, which is 0 if there is none. */
int64_t cli_json_get_id(const json_t *object, const char *member);

/* Ids are strings in JSON, as they do not fit a double. 0 is null. */
json_t *cli_json_id(int64_t id);

/* "s", unless `count` is 1. */
const char *cli_plural(int64_t count);

#endif
