/* The numbers that parquet.thrift assigns, and the limits set on what a file may ask for. */
#ifndef VB_PARQUET_FORMAT_H
#define VB_PARQUET_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VB_PARQUET_MAGIC "PAR1"

enum {
    VB_PARQUET_MAGIC_SIZE = 4,
    VB_PARQUET_MAX_FOOTER_SIZE = 256 << 20,
    VB_PARQUET_MAX_HEADER_SIZE = 16 << 20,
    VB_PARQUET_MAX_DECODED_SIZE = 1 << 30, /* of a page, and of one leaf of a batch */
};

typedef enum vb_physical {
    VB_PHYSICAL_BOOLEAN,
    VB_PHYSICAL_INT32,
    VB_PHYSICAL_INT64,
    VB_PHYSICAL_INT96,
    VB_PHYSICAL_FLOAT,
    VB_PHYSICAL_DOUBLE,
    VB_PHYSICAL_BYTE_ARRAY,
    VB_PHYSICAL_FIXED,
} vb_physical;

enum {
    VB_REPETITION_REQUIRED,
    VB_REPETITION_OPTIONAL,
    VB_REPETITION_REPEATED,
};

enum {
    VB_LOGICAL_NONE,
    VB_LOGICAL_STRING,
    VB_LOGICAL_MAP,
    VB_LOGICAL_LIST,
    VB_LOGICAL_ENUM,
    VB_LOGICAL_DECIMAL,
    VB_LOGICAL_DATE,
    VB_LOGICAL_TIME,
    VB_LOGICAL_TIMESTAMP,
    VB_LOGICAL_INTERVAL, /* reserved; it exists only as a converted type */
    VB_LOGICAL_INTEGER,
    VB_LOGICAL_NULL,
    VB_LOGICAL_JSON,
    VB_LOGICAL_BSON,
    VB_LOGICAL_UUID,
    VB_LOGICAL_FLOAT16,
};

enum {
    VB_UNIT_MILLIS = 1,
    VB_UNIT_MICROS,
    VB_UNIT_NANOS,
};

enum {
    VB_ENCODING_PLAIN,
    VB_ENCODING_PLAIN_DICTIONARY = 2,
    VB_ENCODING_RLE,
    VB_ENCODING_BIT_PACKED,
    VB_ENCODING_DELTA_BINARY_PACKED,
    VB_ENCODING_DELTA_LENGTH_BYTE_ARRAY,
    VB_ENCODING_DELTA_BYTE_ARRAY,
    VB_ENCODING_RLE_DICTIONARY,
    VB_ENCODING_BYTE_STREAM_SPLIT,
    VB_ENCODING_ALP,
};

static inline bool vb_encoding_is_indexed(int32_t encoding)
{
    return encoding == VB_ENCODING_PLAIN_DICTIONARY || encoding == VB_ENCODING_RLE_DICTIONARY;
}

enum {
    VB_ORDER_OF_TYPE = 1,
    VB_ORDER_OF_IEEE_754,
};

enum {
    VB_COMPRESSION_NONE,
    VB_COMPRESSION_SNAPPY,
    VB_COMPRESSION_GZIP,
    VB_COMPRESSION_LZO,
    VB_COMPRESSION_BROTLI,
    VB_COMPRESSION_HADOOP_LZ4,
    VB_COMPRESSION_ZSTD,
    VB_COMPRESSION_LZ4_RAW,
};

enum {
    VB_PAGE_DATA,
    VB_PAGE_DICTIONARY = 2,
    VB_PAGE_DATA_V2,
};

/* Bytes of a file. */
typedef struct vb_file_range {
    uint64_t offset;
    uint64_t size;
} vb_file_range;

static inline uint64_t vb_file_range_end(vb_file_range range)
{
    return range.offset + range.size;
}

#endif
