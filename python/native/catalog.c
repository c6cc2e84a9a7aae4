#include "arrow.h"
#include "convert.h"
#include "module.h"

static const char capsule_name[] = "vecberg.catalog";

static void close_catalog(PyObject *capsule)
{
    vb_catalog_close(PyCapsule_GetPointer(capsule, capsule_name));
}

bool py_to_catalog(void *out, PyObject *value, py_call *call)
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
        {"catalog", py_to_catalog, &catalog},
        {"namespace", py_to_text, &name_space},
        {0},
    };
    if (!py_parse(call, parameters, 1, 2))
        return NULL;
    py_begin(call, NULL);
    return py_end_with_report(
        call, vb_catalog_list_tables(&call->report, catalog, name_space, &call->error));
}

PY_FUNCTION(load_table)
{
    vb_catalog *catalog;
    const char *name;
    const py_parameter parameters[] = {
        {"catalog", py_to_catalog, &catalog},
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

PY_FUNCTION(register_table)
{
    vb_catalog *catalog;
    const char *location;
    const char *name;
    const py_parameter parameters[] = {
        {"catalog", py_to_catalog, &catalog},
        {"identifier", py_to_text, &name},
        {"metadata_location", py_to_text, &location},
        {0},
    };
    if (!py_parse(call, parameters, 3, 3))
        return NULL;
    vb_table *table;
    py_begin(call, NULL);
    vb_status status = vb_catalog_register_table(&table, catalog, name, location, &call->error);
    return py_end(call, status) ? py_from_table(table) : NULL;
}

PY_FUNCTION(open_metadata)
{
    vb_catalog *catalog;
    const char *location;
    const py_parameter parameters[] = {
        {"catalog", py_to_catalog, &catalog},
        {"metadata_location", py_to_text, &location},
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    vb_table *table;
    py_begin(call, NULL);
    vb_status status = vb_catalog_open_metadata(&table, catalog, location, &call->error);
    return py_end(call, status) ? py_from_table(table) : NULL;
}

PY_FUNCTION(drop_table)
{
    vb_catalog *catalog;
    const char *name;
    vb_drop_options options = {0};
    const py_parameter parameters[] = {
        {"catalog", py_to_catalog, &catalog},
        {"identifier", py_to_text, &name},
        {"purge", py_to_flag, &options.purge},
        {"dry_run", py_to_flag, &options.dry_run},
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    py_begin(call, &options.run);
    return py_end_with_report(
        call, vb_catalog_drop_table(&call->report, catalog, name, &options, &call->error));
}

PY_FUNCTION(create_table)
{
    vb_catalog *catalog;
    const char *name;
    vb_create_options options = {0};
    py_vector_columns vectors = {0};
    const py_parameter parameters[] = {
        {"catalog", py_to_catalog, &catalog},
        {"identifier", py_to_text, &name},
        {"schema", py_to_schema, &options.schema},
        {"rows", py_to_stream, &options.rows},
        {"vectors", py_to_vector_columns, &vectors},
        {"key", py_to_names, &options.key},
        {"partition_by", py_to_names, &options.partition_by},
        {"types", py_to_pairs, &options.types},
        {"properties", py_to_pairs, &options.properties},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    options.vectors = vectors.items;
    options.vector_count = vectors.count;
    vb_table *table;
    py_begin(call, &options.run);
    vb_status status = vb_catalog_create_table(&table, catalog, name, &options, &call->error);
    return py_end(call, status) ? py_from_table(table) : NULL;
}

PyMethodDef py_catalog_functions[] = {
    PY_ENTRY(open_catalog, NULL),   PY_ENTRY(list_tables, NULL),
    PY_ENTRY(load_table, NULL),     PY_ENTRY(create_table, NULL),
    PY_ENTRY(register_table, NULL), PY_ENTRY(open_metadata, NULL),
    PY_ENTRY(drop_table, NULL),     {0},
};
