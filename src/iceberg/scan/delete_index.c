/* The scopes of deletes, as the specification gives them. Position deletes apply to data that is no
 * newer, in their partition, and equality deletes to older data, in their partition or, if their
 * spec has none, in all. A deletion vector replaces all other position deletes of its file. */
#include "iceberg/scan/deletes.h"
#include "iceberg/scan/scan.h"

typedef struct delete_scope {
    VB_LIST(vb_indexed_delete *) by_position;
    VB_LIST(vb_equality_group *) groups;
} delete_scope;

typedef struct delete_index {
    vb_arena *arena; /* the plan's */
    const vb_plan *plan;
    vb_arena scratch;
    vb_map by_path; /* each map leads to a delete_scope */
    vb_map by_partition;
    delete_scope everywhere;
    vb_buffer key;
    VB_LIST(vb_delete_file *) found; /* for the current file */
    vb_error *error;
} delete_index;

static vb_status partition_key(vb_bytes *out, delete_index *index, const vb_data_file *file,
                               const vb_partition_spec *spec)
{
    index->key.size = 0;
    vb_partition_write_key(&index->key, spec, file->partition);
    *out = vb_buffer_view(&index->key);
    return vb_buffer_check(&index->key, index->error);
}

/* ---- Building ---- */

static vb_status scope_for(delete_scope **out, delete_index *index, vb_map *scopes, vb_bytes key)
{
    vb_map_entry *entry = vb_map_entry_for(scopes, &index->scratch, key);
    VB_TRY_ALLOC(entry, index->error);
    if (!entry->pointer)
        entry->pointer = VB_NEW(&index->scratch, delete_scope);
    *out = entry->pointer;
    VB_TRY_ALLOC(*out, index->error);
    return VB_OK;
}

static vb_status partition_scope(delete_scope **out, delete_index *index,
                                 const vb_delete_file *file)
{
    vb_bytes key;
    VB_TRY(partition_key(&key, index, file->data, file->spec));
    return scope_for(out, index, &index->by_partition, key);
}

static vb_status add_position_deletes(delete_index *index, vb_indexed_delete *added)
{
    static const vb_field path = {.id = VB_DELETED_PATH_ID, .kind = VB_KIND_STRING};
    const vb_data_file *data = added->file.data;
    vb_bounds paths = vb_data_file_bounds(data, &path);
    if (data->referenced_data_file)
        paths.lower = paths.upper =
            (vb_value){.bytes = vb_bytes_of_text(data->referenced_data_file)};
    else if (data->format == VB_FILE_PUFFIN)
        return VB_FAIL(index->error, VB_CORRUPT, "the deletion vector names no data file");
    added->bounds = vb_arena_copy(&index->scratch, &paths, sizeof paths);
    VB_TRY_ALLOC(added->bounds && vb_lazy_start(&added->lazy, index->arena), index->error);
    delete_scope *scope;
    if (!paths.lower.is_null && vb_value_compare(path.kind, paths.lower, paths.upper) == 0)
        VB_TRY(scope_for(&scope, index, &index->by_path, paths.lower.bytes));
    else
        VB_TRY(partition_scope(&scope, index, &added->file));
    VB_TRY_ALLOC(VB_PUSH(&index->scratch, &scope->by_position, added), index->error);
    return VB_OK;
}

static vb_status project_group(vb_equality_group *group, delete_index *index)
{
    group->projection = index->plan->schema->root;
    group->projection.children = VB_NEW_ARRAY(index->arena, vb_field, group->id_count);
    group->projection.child_count = group->id_count;
    VB_TRY_ALLOC(group->projection.children, index->error);
    for (size_t i = 0; i < group->id_count; i++) {
        /* Deletes go on applying after their column has been dropped. */
        const vb_schema *schema = vb_plan_schema_with(index->plan, group->ids[i]);
        if (!schema)
            return VB_FAIL(index->error, VB_CORRUPT,
                           "it deletes by the field id %d, which no schema has", group->ids[i]);
        vb_field one;
        VB_TRY(vb_projection_of_ids(&one, index->arena, &schema->root, &group->ids[i], 1,
                                    index->error));
        group->projection.children[i] = one.children[0];
        group->projection.children[i].required = false;
    }
    return VB_OK;
}

static vb_status group_for(vb_equality_group **out, delete_index *index, delete_scope *scope,
                           const vb_data_file *data)
{
    for (size_t i = 0; i < scope->groups.count; i++) {
        *out = scope->groups.items[i];
        if ((*out)->id_count == data->equality_id_count &&
            memcmp((*out)->ids, data->equality_ids, (*out)->id_count * sizeof(int32_t)) == 0)
            return VB_OK;
    }
    vb_equality_group *group = *out = VB_NEW(index->arena, vb_equality_group);
    VB_TRY_ALLOC(group && vb_lazy_start(&group->lazy, index->arena) &&
                     VB_PUSH(&index->scratch, &scope->groups, group),
                 index->error);
    group->ids = data->equality_ids;
    group->id_count = data->equality_id_count;
    return project_group(group, index);
}

static vb_status key_bounds(vb_bounds **out, delete_index *index, const vb_equality_group *group,
                            const vb_data_file *file)
{
    *out = vb_arena_alloc(&index->scratch, group->id_count, sizeof **out);
    VB_TRY_ALLOC(*out, index->error);
    for (size_t i = 0; i < group->id_count; i++) {
        const vb_field *column = &group->projection.children[i];
        (*out)[i] =
            column->kind <= VB_KIND_FIXED ? vb_data_file_bounds(file, column) : VB_UNKNOWN_BOUNDS;
    }
    return VB_OK;
}

static vb_status add_equality_deletes(delete_index *index, vb_indexed_delete *added)
{
    const vb_data_file *data = added->file.data;
    if (data->equality_id_count == 0)
        return VB_FAIL(index->error, VB_CORRUPT, "it names no columns to delete by");
    VB_TRY(vb_partition_spec_check_known(added->file.spec, index->error));
    delete_scope *scope = &index->everywhere;
    if (!vb_partition_spec_is_empty(added->file.spec))
        VB_TRY(partition_scope(&scope, index, &added->file));
    VB_TRY(group_for(&added->group, index, scope, data));
    VB_TRY_ALLOC(VB_PUSH(index->arena, &added->group->members, added), index->error);
    return key_bounds(&added->bounds, index, added->group, data);
}

/* ---- Looking up ---- */

static bool lies_below(vb_kind kind, vb_value upper, vb_value lower)
{
    return !upper.is_null && !lower.is_null && vb_value_compare(kind, upper, lower) < 0;
}

static bool may_share_a_value(vb_kind kind, const vb_bounds *a, const vb_bounds *b)
{
    return (a->null_count != 0 && b->null_count != 0) ||
           (vb_kind_is_real(kind) && a->nan_count != 0 && b->nan_count != 0) ||
           !(lies_below(kind, a->upper, b->lower) || lies_below(kind, b->upper, a->lower));
}

static vb_status use(delete_index *index, vb_indexed_delete *found)
{
    found->is_used = true;
    VB_TRY_ALLOC(VB_PUSH(&index->scratch, &index->found, &found->file), index->error);
    return VB_OK;
}

static vb_status find_by_position(delete_index *index, const delete_scope *scope,
                                  const vb_planned_file *file, bool wants_vectors)
{
    vb_bounds path =
        vb_bounds_of_value(VB_KIND_STRING, (vb_value){.bytes = vb_bytes_of_text(file->data->path)});
    for (size_t i = 0; scope && i < scope->by_position.count; i++) {
        vb_indexed_delete *candidate = scope->by_position.items[i];
        if ((candidate->file.data->format == VB_FILE_PUFFIN) == wants_vectors &&
            candidate->file.sequence_number >= file->sequence_number &&
            may_share_a_value(VB_KIND_STRING, &path, candidate->bounds))
            VB_TRY(use(index, candidate));
    }
    return VB_OK;
}

static vb_status find_in_group(delete_index *index, const vb_equality_group *group,
                               const vb_planned_file *file)
{
    vb_bounds *bounds;
    VB_TRY(key_bounds(&bounds, index, group, file->data));
    for (size_t i = 0; i < group->members.count; i++) {
        vb_indexed_delete *candidate = group->members.items[i];
        bool applies = candidate->file.sequence_number > file->sequence_number;
        for (size_t j = 0; applies && j < group->id_count; j++)
            applies = may_share_a_value(group->projection.children[j].kind, &bounds[j],
                                        &candidate->bounds[j]);
        if (applies)
            VB_TRY(use(index, candidate));
    }
    return VB_OK;
}

static const delete_scope *find_scope(const vb_map *scopes, vb_bytes key)
{
    const vb_map_entry *entry = vb_map_find(scopes, key);
    return entry ? entry->pointer : NULL;
}

static vb_status assign(delete_index *index, vb_planned_file *file)
{
    vb_bytes key;
    VB_TRY(partition_key(&key, index, file->data, file->spec));
    const delete_scope *partition = find_scope(&index->by_partition, key);
    const delete_scope *own = find_scope(&index->by_path, vb_bytes_of_text(file->data->path));
    index->found.count = 0;
    VB_TRY(find_by_position(index, own, file, true));
    if (index->found.count == 0) {
        VB_TRY(find_by_position(index, own, file, false));
        VB_TRY(find_by_position(index, partition, file, false));
    }
    for (size_t i = 0; partition && i < partition->groups.count; i++)
        VB_TRY(find_in_group(index, partition->groups.items[i], file));
    for (size_t i = 0; i < index->everywhere.groups.count; i++)
        VB_TRY(find_in_group(index, index->everywhere.groups.items[i], file));
    file->delete_count = index->found.count;
    file->deletes = vb_arena_copy(index->arena, (const void *)index->found.items,
                                  file->delete_count * sizeof(vb_delete_file *));
    VB_TRY_ALLOC(file->deletes, index->error);
    return VB_OK;
}

static vb_status assign_all(delete_index *index, vb_planned_file *files, vb_indexed_delete *deletes,
                            size_t delete_count)
{
    for (size_t i = 0; i < delete_count; i++) {
        const vb_data_file *data = deletes[i].file.data;
        VB_TRY_AT(data->content == VB_CONTENT_EQUALITY_DELETES
                      ? add_equality_deletes(index, &deletes[i])
                      : add_position_deletes(index, &deletes[i]),
                  index->error, "%s", data->path);
    }
    for (size_t i = 0; delete_count && i < index->plan->file_count; i++)
        VB_TRY(assign(index, &files[i]));
    return VB_OK;
}

vb_status vb_deletes_assign(vb_planned_file *files, vb_arena *arena, const vb_plan *plan,
                            vb_indexed_delete *deletes, size_t delete_count, vb_error *error)
{
    delete_index index = {.arena = arena, .plan = plan, .error = error};
    vb_status status = assign_all(&index, files, deletes, delete_count);
    vb_buffer_release(&index.key);
    vb_arena_release(&index.scratch);
    return status;
}
