#include "arrow.h"

#include "convert.h"
#include "module.h"

#include <string.h>

/* The three structs differ only in type, which C cannot abstract over in another way. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_CAPSULE(kind, type, capsule_name)                                                   \
    static void destroy_##kind(PyObject *capsule)                                                  \
    {                                                                                              \
        type *owned = PyCapsule_GetPointer(capsule, capsule_name);                                 \
        if (owned->release)                                                                        \
            owned->release(owned);                                                                 \
        PyMem_Free(owned);                                                                         \
    }                                                                                              \
                                                                                                   \
    static PyObject *wrap_##kind(type *taken)                                                      \
    {                                                                                              \
        type *owned = PyMem_Malloc(sizeof *owned);                                                 \
        PyObject *capsule =                                                                        \
            owned ? PyCapsule_New(owned, capsule_name, destroy_##kind) : PyErr_NoMemory();         \
        if (owned && capsule) {                                                                    \
            *owned = *taken;                                                                       \
        } else {                                                                                   \
            taken->release(taken);                                                                 \
            PyMem_Free(owned);                                                                     \
        }                                                                                          \
        return capsule;                                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static const char schema_name[] = "arrow_schema";
static const char stream_name[] = "arrow_array_stream";

DEFINE_CAPSULE(schema, struct ArrowSchema, schema_name)
DEFINE_CAPSULE(array, struct ArrowArray, "arrow_array")
DEFINE_CAPSULE(stream, struct ArrowArrayStream, stream_name)

PyObject *py_from_schema(struct ArrowSchema *schema)
{
    return wrap_schema(schema);
}

PyObject *py_from_stream(struct ArrowArrayStream *stream)
{
    return wrap_stream(stream);
}

static bool fail_consumed(const py_call *call)
{
    return py_raise(VB_INVALID_INPUT, "%s has already been consumed", call->parameter);
}

bool py_to_schema(void *out, PyObject *value, py_call *call)
{
    const struct ArrowSchema *schema = PyCapsule_GetPointer(value, schema_name);
    *(const struct ArrowSchema **)out = schema;
    return schema && (schema->release || fail_consumed(call));
}

bool py_to_stream(void *out, PyObject *value, py_call *call)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(value, stream_name);
    *(struct ArrowArrayStream **)out = stream;
    return stream && (stream->release || fail_consumed(call));
}

static vb_status stream_status(struct ArrowArrayStream *stream, int code, vb_error *error)
{
    return code == 0 ? VB_OK : vb_stream_error(stream, code, error);
}

/* Streams are pulled here rather than by PyArrow, whose exceptions would lose the status. */
PY_FUNCTION(stream_schema)
{
    struct ArrowArrayStream *stream;
    const py_parameter parameters[] = {{"stream", py_to_stream, &stream}, {0}};
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    struct ArrowSchema schema;
    py_begin(call, NULL);
    vb_status status = stream_status(stream, stream->get_schema(stream, &schema), &call->error);
    return py_end(call, status) ? wrap_schema(&schema) : NULL;
}

PY_FUNCTION(stream_next)
{
    struct ArrowArrayStream *stream;
    const py_parameter parameters[] = {{"stream", py_to_stream, &stream}, {0}};
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    struct ArrowArray batch;
    py_begin(call, NULL);
    vb_status status = stream_status(stream, stream->get_next(stream, &batch), &call->error);
    if (!py_end(call, status))
        return NULL;
    return batch.release ? wrap_array(&batch) : Py_NewRef(Py_None);
}

static bool to_separator(void *out, PyObject *value, py_call *call)
{
    const char *text;
    if (!py_to_text(&text, value, call))
        return false;
    *(char *)out = *text;
    return strlen(text) == 1 || py_raise(VB_INVALID_INPUT, "separator takes one ASCII character");
}

PY_FUNCTION(read_files)
{
    vb_input_options options = {0};
    py_optional_count skip_lines = {0};
    const py_parameter parameters[] = {
        {"paths", py_to_names, &options.paths},
        {"vectors", py_to_pairs, &options.vectors},
        {"schema", py_to_schema, &options.schema},
        {"types", py_to_pairs, &options.types},
        {"vector_columns", py_to_names, &options.vector_columns},
        {"same_columns", py_to_flag, &options.same_columns},
        {"encoding", py_to_text, &options.text.encoding},
        {"separator", to_separator, &options.text.separator},
        {"skip_lines", py_to_optional_count, &skip_lines},
        {"no_quotes", py_to_flag, &options.text.no_quotes},
        {"decimal_comma", py_to_flag, &options.text.decimal_comma},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    options.text.skip_lines = skip_lines.value;
    struct ArrowArrayStream rows;
    py_begin(call, &options.run);
    vb_status status = vb_read_files(&rows, &options, &call->error);
    return py_end(call, status) ? wrap_stream(&rows) : NULL;
}

PY_FUNCTION(save_rows)
{
    struct ArrowArrayStream *rows;
    const char *path;
    const py_parameter parameters[] = {
        {"stream", py_to_stream, &rows},
        {"path", py_to_text, &path},
        {0},
    };
    vb_format format;
    if (!py_parse(call, parameters, 2, 2) ||
        !py_check(call, vb_format_of_path(&format, path, &call->error)))
        return NULL;
    vb_run run = {0};
    py_begin(call, &run);
    vb_status status = vb_save_rows(path, rows, format, &run, &call->error);
    return py_end_with_none(call, status);
}

PyMethodDef py_arrow_functions[] = {
    PY_ENTRY(stream_schema, NULL),
    PY_ENTRY(stream_next, NULL),
    PY_ENTRY(read_files, NULL),
    PY_ENTRY(save_rows, NULL),
    {0},
};
