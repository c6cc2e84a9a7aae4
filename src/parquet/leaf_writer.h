/* Holds the pages of one leaf until its row group is written. */
#ifndef VB_PARQUET_LEAF_WRITER_H
#define VB_PARQUET_LEAF_WRITER_H

#include "parquet/dictionary.h"
#include "parquet/page_queue.h"
#include "parquet/tally.h"

/* What the leaves of a file share. */
typedef struct vb_page_scratch {
    vb_buffer body;
    vb_page_queue queue;
} vb_page_scratch;

/* Start with the first five members set and `page` initialised. */
typedef struct vb_leaf_writer {
    vb_codec codec;
    int32_t compression;
    size_t page_bytes;
    bool is_vector;
    vb_page_scratch *scratch;
    vb_page_builder page;

    /* The current chunk. */
    vb_stored_pages pages;
    vb_stored_pages dictionary_page;
    size_t plain_page_count;
    vb_dictionary dictionary;
    vb_tally chunk_tally;

    vb_tally file_tally;
    int64_t file_size;
} vb_leaf_writer;

/* What a footer needs of a chunk that has been written. */
typedef struct vb_written_chunk {
    uint64_t offset;
    vb_file_range offset_index; /* within the buffer of indexes */
    vb_bytes metadata;          /* the fields of its ColumnMetaData */
    size_t original_size;
} vb_written_chunk;

void vb_leaf_writer_release(vb_leaf_writer *writer);

vb_status vb_leaf_writer_add(vb_leaf_writer *writer, const vb_column *rows, size_t first,
                             size_t count, vb_error *error);

/* Queues the pages that are left of the chunk. */
vb_status vb_leaf_writer_end_chunk(vb_leaf_writer *writer, vb_error *error);

/* The bytes that it holds, but for those in the queue. */
size_t vb_leaf_writer_size(const vb_leaf_writer *writer);

/* Writes a chunk that has been ended and drained from the queue, appends its offset index to
 * `indexes`, and starts the next. */
vb_status vb_leaf_writer_flush(vb_written_chunk *out, vb_arena *arena, vb_leaf_writer *writer,
                               vb_output *output, vb_buffer *indexes, vb_error *error);

/* The group between a list or a map and its children; NULL for other kinds. */
const char *vb_repeated_group_name(vb_kind kind);

/* The name under which a child is stored. */
const char *vb_stored_name(const vb_field *parent, size_t child);

#endif
