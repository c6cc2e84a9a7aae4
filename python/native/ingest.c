#include "avro.h"
#include "convert.h"
#include "module.h"

static bool to_mode(void *out, PyObject *value, py_call *call)
{
    const int choice = py_choose(call, value, (const char *[]){"append", "upsert", NULL});
    *(vb_ingest_mode *)out = choice == 0 ? VB_INGEST_APPEND : VB_INGEST_UPSERT;
    return choice >= 0;
}

static PyObject *from_result(const vb_ingest_result *result)
{
    return Py_BuildValue("{sL sL sL sL sL sN}", "messages", (long long)result->messages,
                         "added_rows", (long long)result->added_rows, "deleted_rows",
                         (long long)result->deleted_rows, "dead_letters",
                         (long long)result->dead_letters, "commits", (long long)result->commits,
                         "snapshot_id", py_from_id(result->snapshot_id));
}

PY_FUNCTION(ingest)
{
    vb_catalog *catalog;
    const char *name;
    vb_registry *registry;
    vb_ingest_options options = {0};
    py_vector_columns vectors = {0};
    const py_parameter parameters[] = {
        {"catalog", py_to_catalog, &catalog},
        {"identifier", py_to_text, &name},
        {"registry", py_to_registry, &registry},
        {"brokers", py_to_text, &options.kafka.brokers},
        {"topics", py_to_names, &options.kafka.topics},
        {"kafka", py_to_pairs, &options.kafka.settings},
        {"start", py_to_time, &options.kafka.start},
        {"recover", py_to_time, &options.kafka.recover},
        {"until_end", py_to_flag, &options.kafka.until_end},
        {"mode", to_mode, &options.mode},
        {"vectors", py_to_vector_columns, &vectors},
        {"key", py_to_names, &options.create.key},
        {"partition_by", py_to_names, &options.create.partition_by},
        {"types", py_to_pairs, &options.create.types},
        {"properties", py_to_pairs, &options.create.properties},
        {"index", py_to_text, &options.index},
        {"subject", py_to_text, &options.subject},
        {"dead_letters", py_to_text, &options.dead_letters},
        {"commit_interval", py_to_text, &options.commit_interval},
        {"commit_size", py_to_positive, &options.commit_size},
        {"expire", py_to_text, &options.expire},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 3, 3))
        return NULL;
    options.create.vectors = vectors.items;
    options.create.vector_count = vectors.count;
    vb_ingest_result result;
    py_begin(call, &options.run);
    vb_status status = vb_catalog_ingest(&result, catalog, name, registry, &options, &call->error);
    return py_end(call, status) ? from_result(&result) : NULL;
}

PyMethodDef py_ingest_functions[] = {
    PY_ENTRY(ingest, NULL),
    {0},
};
