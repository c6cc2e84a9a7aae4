/* Keeps a table's indexes in step with one commit: it encodes the rows that are written, and binds
 * the index to the new snapshot. Every commit that makes a snapshot needs one as its last
 * participant. It costs nothing if the table has no index. */
#ifndef VB_VECTOR_INDEX_WRITER_H
#define VB_VECTOR_INDEX_WRITER_H

#include "iceberg/commit/commit.h"

typedef struct vb_index_writer vb_index_writer;

/* For `change`, whose id, branch and run are set, on `metadata`; it borrows both. Releasing `arena`
 * removes the files that it wrote, unless they were kept. */
vb_status vb_index_writer_new(vb_index_writer **out, vb_arena *arena, vb_io *io,
                              const vb_metadata *metadata, const vb_change *change,
                              vb_error *error);

/* For each data writer of the commit, one after another. Files that the commit leaves out in the
 * end do no harm. */
vb_write_observer vb_index_writer_observer(vb_index_writer *writer);

vb_participant vb_index_writer_participant(vb_index_writer *writer);

/* For a commit whose files are written on several machines: each worker exports its segments, as
 * JSON that its writer's arena owns, and the writer of the commit imports and borrows them. */
vb_status vb_index_writer_export(json_t **out, vb_index_writer *writer, vb_error *error);
vb_status vb_index_writer_import(vb_index_writer *writer, const json_t *segments, vb_error *error);

/* Call once the commit has landed, or may have. */
void vb_index_writer_keep(vb_index_writer *writer);

/* After a write: does, as a commit of its own, the upkeep that is due and in proportion to
 * `written_rows`. It never fails the write, so it reports nothing. */
void vb_index_upkeep(vb_iceberg_table *table, const char *branch, int64_t written_rows,
                     const vb_run *run);

#endif
