#include "iceberg/scan/deletes.h"

#include "iceberg/scan/deletion_vector.h"
#include "iceberg/scan/file_reader.h"
#include "iceberg/scan/fill.h"
#include "iceberg/scan/select.h"

typedef VB_LIST(int64_t) position_list;

static void end_lazy(void *resource)
{
    vb_lazy *lazy = resource;
    vb_arena_release(&lazy->arena);
    pthread_mutex_destroy(&lazy->lock);
}

bool vb_lazy_start(vb_lazy *lazy, vb_arena *arena)
{
    *lazy = (vb_lazy){.lock = PTHREAD_MUTEX_INITIALIZER};
    return vb_arena_defer(arena, end_lazy, lazy);
}

typedef vb_status (*load_fn)(void *target, vb_arena *scratch, const vb_plan *plan, vb_error *error);

/* After a failure, the next caller tries again. */
static vb_status load_once(vb_lazy *lazy, load_fn load, void *target, const vb_plan *plan,
                           vb_error *error)
{
    vb_arena scratch = {0};
    pthread_mutex_lock(&lazy->lock);
    vb_status status = lazy->is_loaded ? VB_OK : load(target, &scratch, plan, error);
    lazy->is_loaded = status == VB_OK;
    if (status != VB_OK)
        vb_arena_release(&lazy->arena);
    pthread_mutex_unlock(&lazy->lock);
    vb_arena_release(&scratch);
    return status;
}

static vb_status visit_rows(vb_arena *scratch, const vb_plan *plan, const vb_delete_file *file,
                            const vb_field *projection, vb_file_rows_fn visit, void *context,
                            vb_error *error)
{
    vb_planned_file planned = {.data = file->data, .spec = file->spec};
    vb_file_reader reader;
    VB_TRY(vb_file_reader_open(&reader, scratch, plan, &planned, error));
    for (size_t i = 0; i < projection->child_count; i++)
        if (!vb_stored_child(reader.stored, projection, i))
            return VB_FAIL(error, VB_CORRUPT, "%s: the column \"%s\" is missing", file->data->path,
                           projection->children[i].name);
    return vb_file_rows_visit(&reader, projection, NULL, visit, context, error);
}

/* ---- Equality deletes ---- */

static vb_status add_keys(void *context, vb_batch *batch, int64_t first_row, vb_error *error)
{
    (void)first_row;
    const vb_indexed_delete *member = context;
    return vb_key_set_add(NULL, member->group->keys, &batch->rows, member->file.sequence_number,
                          error);
}

static vb_status load_keys(void *target, vb_arena *scratch, const vb_plan *plan, vb_error *error)
{
    vb_equality_group *group = target;
    VB_TRY_AT(vb_key_set_new(&group->keys, &group->lazy.arena, &group->projection, group->ids,
                             group->id_count, error),
              error, "%s", group->members.items[0]->file.data->path);
    for (size_t i = 0; i < group->members.count; i++) {
        vb_indexed_delete *member = group->members.items[i];
        vb_arena_reset(scratch);
        if (member->is_used)
            VB_TRY(visit_rows(scratch, plan, &member->file, &group->projection, add_keys, member,
                              error));
    }
    return VB_OK;
}

vb_status vb_equality_group_load(vb_equality_group *group, const vb_plan *plan, vb_error *error)
{
    return load_once(&group->lazy, load_keys, group, plan, error);
}

/* ---- Position deletes ---- */

static vb_status add_positions(void *context, vb_batch *batch, int64_t first_row, vb_error *error)
{
    (void)first_row;
    vb_indexed_delete *self = context;
    vb_arena *arena = &self->lazy.arena;
    const int64_t *positions = batch->rows.children[1].values;
    const vb_map_entry *latest = NULL;
    for (size_t i = 0; i < batch->rows.length; i++) {
        vb_bytes path = vb_column_value(&batch->rows.children[0], i).bytes;
        if (!latest || !vb_bytes_equal(latest->key, path)) {
            vb_map_entry *entry = vb_map_entry_for(&self->positions, arena, path);
            if (entry && !entry->pointer)
                entry->pointer = VB_NEW(arena, position_list);
            VB_TRY_ALLOC(entry && entry->pointer, error);
            latest = entry;
        }
        VB_TRY_ALLOC(VB_PUSH(arena, (position_list *)latest->pointer, positions[i]), error);
    }
    return VB_OK;
}

static vb_status load_positions(void *target, vb_arena *scratch, const vb_plan *plan,
                                vb_error *error)
{
    vb_field columns[] = {
        {.name = "file_path", .id = VB_DELETED_PATH_ID, .required = true, .kind = VB_KIND_STRING},
        {.name = "pos", .id = VB_DELETED_POSITION_ID, .required = true, .kind = VB_KIND_LONG},
    };
    vb_field projection = plan->schema->root;
    projection.children = columns;
    projection.child_count = VB_COUNT(columns);
    vb_indexed_delete *self = target;
    self->positions = (vb_map){0};
    return visit_rows(scratch, plan, &self->file, &projection, add_positions, self, error);
}

static vb_status load_vector(void *target, vb_arena *scratch, const vb_plan *plan, vb_error *error)
{
    vb_indexed_delete *self = target;
    const vb_data_file *data = self->file.data;
    vb_file *file;
    if (data->content_offset < 0 || data->content_size < 0)
        return VB_FAIL(error, VB_CORRUPT, "%s: its manifest does not place the deletion vector",
                       data->path);
    VB_TRY(vb_data_file_open(&file, scratch, plan->io, data, error));
    return vb_file_load(&self->vector, &self->lazy.arena, file, (uint64_t)data->content_offset,
                        (uint64_t)data->content_size, error);
}

static vb_status mark_deleted(uint8_t *deleted, vb_indexed_delete *self, const vb_plan *plan,
                              const vb_data_file *file, vb_error *error)
{
    size_t row_count = (size_t)file->record_count;
    if (self->file.data->format == VB_FILE_PUFFIN) {
        VB_TRY(load_once(&self->lazy, load_vector, self, plan, error));
        VB_TRY_AT(vb_deletion_vector_read(deleted, row_count, self->vector, error), error, "%s",
                  self->file.data->path);
        return VB_OK;
    }
    VB_TRY(load_once(&self->lazy, load_positions, self, plan, error));
    const vb_map_entry *entry = vb_map_find(&self->positions, vb_bytes_of_text(file->path));
    const position_list *positions = entry ? entry->pointer : NULL;
    for (size_t i = 0; positions && i < positions->count; i++)
        if ((uint64_t)positions->items[i] < row_count)
            vb_bit_set(deleted, (size_t)positions->items[i]);
    return VB_OK;
}

vb_status vb_deleted_positions(uint8_t **out, vb_arena *arena, const vb_plan *plan,
                               const vb_planned_file *file, vb_error *error)
{
    *out = NULL;
    for (size_t i = 0; i < file->delete_count; i++) {
        vb_indexed_delete *indexed = (vb_indexed_delete *)file->deletes[i];
        if (indexed->group)
            continue;
        if (!*out)
            *out = vb_bits_new(arena, (size_t)file->data->record_count, false);
        VB_TRY_ALLOC(*out, error);
        VB_TRY(mark_deleted(*out, indexed, plan, file->data, error));
    }
    return VB_OK;
}
