#include "api/indexed_change.h"

vb_status vb_indexed_change_begin(vb_indexed_change *out, vb_arena *arena, vb_io *io,
                                  const vb_metadata *metadata, const char *branch,
                                  const vb_run *run, vb_error *error)
{
    *out = (vb_indexed_change){.writing = {.io = io, .metadata = metadata, .run = run}};
    VB_TRY(vb_change_begin(&out->change, metadata, error));
    out->change.branch = branch;
    out->change.run = run;
    VB_TRY(vb_vector_definitions_read(&out->vectors, arena, &metadata->properties, metadata->schema,
                                      error));
    VB_TRY(vb_index_writer_new(&out->index, arena, io, metadata, &out->change, error));
    if (out->vectors.count == 0)
        return VB_OK;

    int32_t *ids = VB_NEW_ARRAY(arena, int32_t, out->vectors.count);
    VB_TRY_ALLOC(ids, error);
    for (size_t i = 0; i < out->vectors.count; i++) {
        ids[i] = out->vectors.items[i].field->id;
        /* Files can be written side by side only if nothing observes them. */
        if (out->vectors.items[i].generation)
            out->writing.observer = vb_index_writer_observer(out->index);
    }
    out->writing.vector_ids = ids;
    out->writing.vector_id_count = out->vectors.count;
    return VB_OK;
}

vb_status vb_indexed_change_commit(vb_commit_outcome *out, bool *kept, vb_indexed_change *change,
                                   vb_iceberg_table *table, vb_participant participant,
                                   vb_error *error)
{
    const vb_participant participants[] = {participant, vb_index_writer_participant(change->index)};
    change->change.participants = participants;
    change->change.participant_count = VB_COUNT(participants);
    const vb_status status = vb_commit(out, table, &change->change, error);
    change->change.participants = NULL;
    *kept = status == VB_COMMIT_UNKNOWN || (status == VB_OK && !out->is_repeat);
    if (*kept)
        vb_index_writer_keep(change->index);
    return status;
}
