#include "arrow.h"
#include "convert.h"
#include "module.h"

static const char capsule_name[] = "vecberg.catalog";

static void close_catalog(PyObject *capsule)
{
    vb_catalog_close(PyCapsule_GetPointer(capsule, capsule_name));
}

static bool to_catalog(void *out, PyObject *value, py_call *call)
{
    (void)call;
    *(vb_catalog **)out = PyCapsule_GetPointer(value, capsule_name);
    return *(vb_catalog **)out != NULL;
}

PY_FUNCTION(open_catalog)
{
    vb_catalog_options options = {0};
    const py_parameter parameters[] = {
        {"name", py_to_text, &options.name},
        {"properties", py_to_pairs, &options.properties},
        {"cache_bytes", py_to_positive, &options.cache_bytes},
        {0},
    };
    if (!py_parse(call, parameters, 0, 0))
        return NULL;
    vb_catalog *catalog;
    py_begin(call, NULL);
    if (!py_end(call, vb_catalog_open(&catalog, &options, &call->error)))
        return NULL;
    PyObject *capsule = PyCapsule_New(catalog, capsule_name, close_catalog);
    if (!capsule)
        vb_catalog_close(catalog);
    return capsule;
}

PY_FUNCTION(list_tables)
{
    vb_catalog *catalog;
    const char *name_space = NULL;
    const py_parameter parameters[] = {
        {"catalog", to_catalog, &catalog},
        {"namespace", py_to_text, &name_space},
        {0},
    };
    if (!py_parse(call, parameters, 1, 2))
        return NULL;
    char *json;
    py_begin(call, NULL);
    vb_status status = vb_catalog_list_tables(&json, catalog, name_space, &call->error);
    return py_end(call, status) ? py_from_report(json) : NULL;
}

PY_FUNCTION(load_table)
{
    vb_catalog *catalog;
    const char *name;
    const py_parameter parameters[] = {
        {"catalog", to_catalog, &catalog},
        {"identifier", py_to_text, &name},
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    vb_table *table;
    py_begin(call, NULL);
    vb_status status = vb_catalog_load_table(&table, catalog, name, &call->error);
    return py_end(call, status) ? py_from_table(table) : NULL;
}

static bool to_vector_column(vb_vector_column *out, PyObject *pair, py_call *call)
{
    PyObject *name;
    PyObject *given;
    uint64_t dimension = 0;
    if (!PyArg_UnpackTuple(pair, call->parameter, 2, 2, &name, &given) ||
        !py_to_text((void *)&out->name, name, call) ||
        (given != Py_None && !py_to_positive(&dimension, given, call)))
        return false;
    out->dimension = (int32_t)Py_MIN(dimension, INT32_MAX);
    return true;
}

/* From a tuple of (name, dimension or None) to the members of vb_create_options. */
static bool to_vector_columns(void *out, PyObject *value, py_call *call)
{
    Py_ssize_t count = PyTuple_Size(value);
    vb_vector_column *columns = count < 0 ? NULL : py_scratch(call, count, sizeof *columns);
    if (!columns)
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!to_vector_column(&columns[i], PyTuple_GetItem(value, i), call))
            return false;
    }
    vb_create_options *options = out;
    options->vectors = columns;
    options->vector_count = (size_t)count;
    return true;
}

PY_FUNCTION(create_table)
{
    vb_catalog *catalog;
    const char *name;
    vb_create_options options = {0};
    const py_parameter parameters[] = {
        {"catalog", to_catalog, &catalog},
        {"identifier", py_to_text, &name},
        {"schema", py_to_schema, &options.schema},
        {"rows", py_to_stream, &options.rows},
        {"vectors", to_vector_columns, &options},
        {"key", py_to_names, &options.key},
        {"partition_by", py_to_names, &options.partition_by},
        {"types", py_to_pairs, &options.types},
        {"properties", py_to_pairs, &options.properties},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    vb_table *table;
    py_begin(call, &options.run);
    vb_status status = vb_catalog_create_table(&table, catalog, name, &options, &call->error);
    return py_end(call, status) ? py_from_table(table) : NULL;
}

PyMethodDef py_catalog_functions[] = {
    PY_ENTRY(open_catalog, NULL),
    PY_ENTRY(list_tables, NULL),
    PY_ENTRY(load_table, NULL),
    PY_ENTRY(create_table, NULL),
    {0},
};
