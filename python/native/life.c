#include "arrow.h"
#include "convert.h"
#include "module.h"

PY_FUNCTION(alter)
{
    vb_table *table;
    vb_alter_options options = {0};
    py_vector_columns vectors = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"set_properties", py_to_pairs, &options.set_properties},
        {"remove_properties", py_to_names, &options.remove_properties},
        {"drop_columns", py_to_names, &options.drop_columns},
        {"rename_columns", py_to_pairs, &options.rename_columns},
        {"add_columns", py_to_pairs, &options.add_columns},
        {"union_by_name", py_to_schema, &options.union_by_name},
        {"vectors", py_to_vector_columns, &vectors},
        {"types", py_to_pairs, &options.types},
        {"has_key", py_to_flag, &options.has_key},
        {"key", py_to_names, &options.key},
        {"make_optional", py_to_names, &options.make_optional},
        {"docs", py_to_pairs, &options.docs},
        {"defaults", py_to_pairs, &options.defaults},
        {"drop_partitions", py_to_names, &options.drop_partitions},
        {"add_partitions", py_to_names, &options.add_partitions},
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    options.vectors = vectors.items;
    options.vector_count = vectors.count;
    py_begin(call, &options.run);
    return py_end_with_none(call, vb_table_alter(table, &options, &call->error));
}

PY_FUNCTION(create_ref)
{
    vb_table *table;
    const char *name;
    bool is_tag = false;
    vb_ref_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"name", py_to_text, &name},
        {"is_tag", py_to_flag, &is_tag},
        PY_READ_AT_PARAMETERS(options.at),
        {"replace", py_to_flag, &options.replace},
        {"fast_forward", py_to_flag, &options.fast_forward},
        {"max_ref_age", py_to_text, &options.max_ref_age},
        {"max_snapshot_age", py_to_text, &options.max_snapshot_age},
        {"min_snapshots_to_keep", py_to_positive, &options.min_snapshots_to_keep},
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    vb_ref_kind kind = is_tag ? VB_TAG : VB_BRANCH;
    py_begin(call, NULL);
    return py_end_with_none(call,
                            vb_table_create_ref(NULL, table, kind, name, &options, &call->error));
}

PY_FUNCTION(remove_ref)
{
    vb_table *table;
    const char *name;
    bool is_tag = false;
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"name", py_to_text, &name},
        {"is_tag", py_to_flag, &is_tag},
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    vb_ref_kind kind = is_tag ? VB_TAG : VB_BRANCH;
    py_begin(call, NULL);
    return py_end_with_none(call, vb_table_remove_ref(table, kind, name, &call->error));
}

PY_FUNCTION(rollback)
{
    vb_table *table;
    vb_rollback_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        PY_READ_AT_PARAMETERS(options.to),
        {"branch", py_to_text, &options.branch},
        {"force", py_to_flag, &options.force},
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    py_begin(call, NULL);
    return py_end_with_none(call, vb_table_rollback(NULL, table, &options, &call->error));
}

/* From a tuple to the members of vb_expire_options. */
static bool to_snapshot_ids(void *out, PyObject *value, py_call *call)
{
    Py_ssize_t count = PyTuple_Size(value);
    int64_t *ids = count < 0 ? NULL : py_scratch(call, count, sizeof *ids);
    for (Py_ssize_t i = 0; ids && i < count; i++) {
        if (!py_to_snapshot_id(&ids[i], PyTuple_GetItem(value, i), call))
            return false;
    }
    vb_expire_options *options = out;
    options->snapshot_ids = ids;
    options->snapshot_id_count = (size_t)count;
    return ids != NULL;
}

PY_FUNCTION(expire)
{
    vb_table *table;
    vb_expire_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"older_than", py_to_text, &options.older_than},
        {"retain_last", py_to_positive, &options.retain_last},
        {"snapshot_ids", to_snapshot_ids, &options},
        {"dry_run", py_to_flag, &options.dry_run},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    py_begin(call, &options.run);
    return py_end_with_report(call, vb_table_expire(&call->report, table, &options, &call->error));
}

PY_FUNCTION(orphans)
{
    vb_table *table;
    vb_orphans_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"older_than", py_to_text, &options.older_than},
        {"delete", py_to_flag, &options.remove},
        {"force", py_to_flag, &options.force},
        {"dry_run", py_to_flag, &options.dry_run},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    py_begin(call, &options.run);
    return py_end_with_report(call, vb_table_orphans(&call->report, table, &options, &call->error));
}

PyMethodDef py_life_functions[] = {
    PY_ENTRY(alter, NULL),
    PY_ENTRY(create_ref, NULL),
    PY_ENTRY(remove_ref, NULL),
    PY_ENTRY(rollback, NULL),
    PY_ENTRY(expire, NULL),
    PY_ENTRY(orphans, NULL),
    {0},
};
