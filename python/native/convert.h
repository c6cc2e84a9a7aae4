/* From Python's values to the library's, and back. What a converter writes borrows from the call.
 */
#ifndef PY_CONVERT_H
#define PY_CONVERT_H

#include "call.h"

/* An option whose zero is a value, not its default. */
typedef struct py_optional_count {
    bool given;
    uint64_t value;
} py_optional_count;

typedef struct py_optional_number {
    bool given;
    double value;
} py_optional_number;

typedef struct py_vector_columns {
    const vb_vector_column *items;
    size_t count;
} py_vector_columns;

/* Each is a py_converter, and its comment names what `out` points to. */
bool py_to_text(void *out, PyObject *value, py_call *call);     /* const char * */
bool py_to_names(void *out, PyObject *value, py_call *call);    /* vb_names; a str is one name */
bool py_to_pairs(void *out, PyObject *value, py_call *call);    /* vb_pairs, from a mapping */
bool py_to_flag(void *out, PyObject *value, py_call *call);     /* bool */
bool py_to_positive(void *out, PyObject *value, py_call *call); /* uint64_t */
bool py_to_optional_count(void *out, PyObject *value, py_call *call);
bool py_to_optional_number(void *out, PyObject *value, py_call *call);
bool py_to_threads(void *out, PyObject *value, py_call *call);     /* int */
bool py_to_snapshot_id(void *out, PyObject *value, py_call *call); /* int64_t; also from text */
bool py_to_time(void *out, PyObject *value, py_call *call);        /* const char * */
bool py_to_params(void *out, PyObject *value, py_call *call);      /* vb_params, from a mapping */
bool py_to_vector_columns(void *out, PyObject *value, py_call *call); /* from (name, dimension)s */

/* The place of `value` among `names`, which end with NULL; -1 after raising. */
int py_choose(py_call *call, PyObject *value, const char *const *names);

/* Converts with a function of `vecberg._arguments`. The call holds the result. */
PyObject *py_normalize(py_call *call, py_import *function, PyObject *value);

/* Rows of a table of parameters, for the structs that many calls share. */
/* clang-format off */
#define PY_RUN_PARAMETERS(run)                                                                     \
    {"threads", py_to_threads, &(run).threads},                                                    \
    {"memory_limit", py_to_positive, &(run).memory_limit}
#define PY_FILTER_PARAMETERS(name, filter)                                                         \
    {name, py_to_text, &(filter).text},                                                            \
    {"params", py_to_params, &(filter).params}
#define PY_READ_AT_PARAMETERS(at)                                                                  \
    {"snapshot_id", py_to_snapshot_id, &(at).snapshot_id},                                         \
    {"ref", py_to_text, &(at).ref},                                                                \
    {"as_of", py_to_time, &(at).as_of}
#define PY_WRITE_PARAMETERS(options)                                                               \
    {"branch", py_to_text, &(options).branch},                                                     \
    {"snapshot_properties", py_to_pairs, &(options).snapshot_properties},                          \
    {"idempotency_key", py_to_text, &(options).idempotency_key},                                   \
    {"based_on", py_to_snapshot_id, &(options).based_on},                                          \
    {"evolve_schema", py_to_flag, &(options).evolve_schema},                                       \
    PY_RUN_PARAMETERS((options).run)
/* clang-format on */

/* Bytes that are not UTF-8 are replaced. */
PyObject *py_from_text(const char *text);

PyObject *py_from_json(const char *json);

/* The same, but it takes `json`. */
PyObject *py_from_report(char *json);

/* Acts as py_end, then takes and parses `call->report`. */
PyObject *py_end_with_report(py_call *call, vb_status status);

/* None for 0. */
PyObject *py_from_id(int64_t id);

/* A vecberg.Commit. */
PyObject *py_from_commit(const vb_commit_result *commit);

#endif
