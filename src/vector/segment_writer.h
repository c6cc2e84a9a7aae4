/* Writes segments as Puffin files. Each is read back and checked before it is named, so
 * that no commit binds a damaged blob. */
#ifndef VB_VECTOR_SEGMENT_WRITER_H
#define VB_VECTOR_SEGMENT_WRITER_H

#include "parquet/page_map.h"
#include "vector/segment.h"
#include "vector/vectors.h"

enum {
    /* No file is added to a segment of this many rows. A billion then make eight segments. */
    VB_FULL_SEGMENT_ROWS = 1 << 27,
};

/* The columns whose page maps a segment keeps: the vectors and the key. */
bool vb_segment_maps_column(const vb_schema *schema, const vb_vector_definition *definition,
                            const vb_field *column);

/* Names the partition of a file, in `arena`; NULL unless the index is by partition. */
vb_status vb_segment_partition(const char **out, vb_arena *arena,
                               const vb_vector_definition *definition,
                               const vb_partition_spec *spec, const vb_data_file *file,
                               vb_error *error);

typedef struct vb_segment_writer vb_segment_writer;

typedef struct vb_segment_writer_options {
    vb_new_files *files;
    const vb_vector_definition *definition;
    const vb_model_entry *model_entry;
    const vb_model *model;
    bool model_is_new; /* it was trained on these very rows */
    const vb_run *run;
} vb_segment_writer_options;

/* Borrows what `options` points to, and is released with `arena`. */
vb_status vb_segment_writer_new(vb_segment_writer **out, vb_arena *arena,
                                const vb_segment_writer_options *options, vb_error *error);

/* A file is added by giving its usable vectors in order, then its page maps, then ending it. */
vb_status vb_segment_writer_add(vb_segment_writer *writer, const vb_vectors *vectors,
                                int64_t first_row, vb_error *error);
vb_status vb_segment_writer_add_map(vb_segment_writer *writer, int32_t field_id,
                                    const vb_page_map *map, vb_error *error);
vb_status vb_segment_writer_end_file(vb_segment_writer *writer, vb_file_identity identity,
                                     vb_error *error);

/* vb_segment_writer_add in two steps, for a caller that has threads of its own. They may take the
 * first at once and beside any other call, each as its own `worker`. The second uses `encoded` up.
 */
typedef struct vb_encoded_rows vb_encoded_rows;
vb_status vb_segment_writer_encode(vb_encoded_rows **out, vb_arena *arena,
                                   const vb_segment_writer *writer, size_t worker,
                                   const vb_vectors *vectors, vb_error *error);
vb_status vb_segment_writer_add_encoded(vb_segment_writer *writer, vb_encoded_rows *encoded,
                                        int64_t first_row, vb_error *error);

/* Or else, once: takes the files of segments under its model that `live_files` marks as served,
 * without encoding them again. Borrows the segments. */
typedef struct vb_merged_segment {
    const vb_segment *segment;
    const size_t *live_files;
} vb_merged_segment;
vb_status vb_segment_writer_merge(vb_segment_writer *writer, const vb_merged_segment *inputs,
                                  size_t count, vb_error *error);

/* The rows of the files that it has ended. */
int64_t vb_segment_writer_rows(const vb_segment_writer *writer);

/* `out` lives in the arena of the writer's `files`, and borrows the model's entry. */
vb_status vb_segment_writer_finish(vb_segment_entry *out, vb_segment_writer *writer,
                                   vb_error *error);

#endif
