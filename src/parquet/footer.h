/* What a footer holds, for the parts of the reader. */
#ifndef VB_PARQUET_FOOTER_H
#define VB_PARQUET_FOOTER_H

#include "parquet/reader.h"
#include "parquet/schema.h"

/* One leaf within one row group. Its pages lie within the file. */
typedef struct vb_parquet_chunk {
    vb_file_range pages;
    vb_file_range offset_index; /* empty if there is none */
    int32_t compression;
    int64_t value_count;
    bool is_all_indexed; /* every data page is said to refer to the dictionary */
    vb_bytes statistics; /* still encoded; empty if there are none */
} vb_parquet_chunk;

typedef struct vb_parquet_row_group {
    vb_row_group rows;
    vb_parquet_chunk *chunks; /* one for each leaf */
} vb_parquet_row_group;

struct vb_parquet {
    vb_file *file;
    vb_parquet_tree tree;
    VB_LIST(vb_parquet_row_group) groups;
    int64_t row_count;
    uint8_t *ordered_leaves; /* a bit for each whose bounds follow its type's order; or NULL */
    bool is_from_spark;
};

#endif
