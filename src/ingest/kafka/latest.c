#include "ingest/kafka/latest.h"

#include "base/map.h"
#include "column/row_key.h"

typedef struct contest {
    vb_arena arena;
    const vb_schema *schema;
    vb_map latest; /* the last message of each key */
    vb_buffer key;
} contest;

/* Gives, for each row, the place of its key among the map's entries. */
static vb_status enter(uint32_t **places, contest *self, const vb_event_batch *part,
                       vb_error *error)
{
    const vb_column *rows = &part->batch->rows;
    const size_t count = self->schema->identifier_count;
    vb_column *keys = VB_NEW_ARRAY(&self->arena, vb_column, count);
    *places = VB_NEW_ARRAY(&self->arena, uint32_t, rows->length);
    VB_TRY_ALLOC(keys && *places, error);
    for (size_t i = 0; i < count; i++)
        VB_TRY(
            vb_column_by_id(&keys[i], &self->arena, rows, self->schema->identifier_ids[i], error));
    for (size_t row = 0; row < rows->length; row++) {
        self->key.size = 0;
        for (size_t i = 0; i < count; i++)
            vb_column_write_key(&self->key, &keys[i], row);
        vb_map_entry *entry =
            vb_map_entry_for(&self->latest, &self->arena, vb_buffer_view(&self->key));
        VB_TRY_ALLOC(entry && !self->key.failed, error);
        entry->number = VB_MAX(entry->number, (int64_t)part->messages[row]);
        (*places)[row] = (uint32_t)(entry - self->latest.entries.items);
    }
    return VB_OK;
}

/* Turns `places` into the rows that are kept. */
static vb_status drop_losers(vb_event_batch *part, uint32_t *places, const contest *self,
                             vb_error *error)
{
    const vb_column rows = part->batch->rows;
    size_t kept = 0;
    for (size_t row = 0; row < rows.length; row++)
        if (self->latest.entries.items[places[row]].number == part->messages[row])
            places[kept++] = (uint32_t)row;
    part->messages = NULL;
    if (kept == rows.length)
        return VB_OK;
    return vb_column_take(&part->batch->rows, &part->batch->arena, &rows, places, kept, error);
}

static vb_status decide(vb_event_rows *rows, vb_key_set *keys, contest *self, vb_error *error)
{
    uint32_t **places = VB_NEW_ARRAY(&self->arena, uint32_t *, rows->batches.count);
    VB_TRY_ALLOC(places, error);
    for (size_t i = 0; i < rows->batches.count; i++)
        VB_TRY(enter(&places[i], self, &rows->batches.items[i], error));
    for (size_t i = 0; i < rows->batches.count; i++) {
        vb_event_batch *part = &rows->batches.items[i];
        VB_TRY(drop_losers(part, places[i], self, error));
        VB_TRY(vb_key_set_add(NULL, keys, &part->batch->rows, 0, error));
    }
    return VB_OK;
}

vb_status vb_events_keep_latest(vb_event_rows *rows, vb_key_set *keys,
                                const vb_event_target *target, vb_error *error)
{
    contest self = {.schema = target->schema};
    const vb_status status = decide(rows, keys, &self, error);
    vb_buffer_release(&self.key);
    vb_arena_release(&self.arena);
    return status;
}
