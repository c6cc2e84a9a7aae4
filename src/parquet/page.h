/* Reads the pages in a range of a file, through a window of bounded size. Errors name neither the
 * file nor the column. */
#ifndef VB_PARQUET_PAGE_H
#define VB_PARQUET_PAGE_H

#include "io/io.h"
#include "parquet/rle.h"
#include "parquet/schema.h"

typedef struct vb_page_header {
    int32_t type;
    uint64_t offset;      /* of the header */
    size_t stored_size;   /* of the body */
    size_t original_size; /* of the body, decompressed */
    bool has_crc;
    uint32_t crc;
    size_t value_count; /* with nulls */
    int32_t encoding;
    int32_t repetition_encoding; /* version 1 only */
    int32_t definition_encoding;
    size_t repetition_size; /* version 2 only */
    size_t definition_size;
    bool is_compressed;
} vb_page_header;

/* The parts of a page's body, which hold until the reader moves on. */
typedef struct vb_page {
    vb_rle_decoder repetitions;
    vb_rle_decoder definitions;
    vb_bytes values;
} vb_page;

/* Start with `file` and `read_ahead` set and all else zero. */
typedef struct vb_page_reader {
    vb_file *file;
    size_t read_ahead; /* the least that is read at once, within the range */
    int32_t compression;
    vb_page_header header; /* of the current page */
    uint64_t next;         /* the offset at which the current page ends */
    uint64_t end;
    vb_buffer window;
    uint64_t window_offset;
    vb_buffer decompressed;
    vb_buffer levels[2]; /* re-encoded from the deprecated BIT_PACKED */
} vb_page_reader;

void vb_page_reader_release(vb_page_reader *reader);
void vb_page_reader_seek(vb_page_reader *reader, vb_file_range range, int32_t compression);

static inline bool vb_page_reader_has_next(const vb_page_reader *reader)
{
    return reader->next < reader->end;
}

/* Reads the next header. */
vb_status vb_page_reader_next(vb_page_reader *reader, vb_error *error);

/* Reads, verifies and decompresses the body of the current data or dictionary page. */
vb_status vb_page_reader_load(vb_page *out, vb_page_reader *reader, const vb_parquet_node *leaf,
                              vb_error *error);

static inline bool vb_page_is_data(const vb_page_header *header)
{
    return header->type == VB_PAGE_DATA || header->type == VB_PAGE_DATA_V2;
}

/* Fails with VB_CORRUPT: "the page at byte N `problem`". */
#define VB_FAIL_PAGE(error, reader, problem)                                                       \
    VB_FAIL(error, VB_CORRUPT, "the page at byte %llu " problem,                                   \
            (unsigned long long)(reader)->header.offset)

#endif
