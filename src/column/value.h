/* One primitive value. Its type is not stored: it comes with a field. */
#ifndef VB_COLUMN_VALUE_H
#define VB_COLUMN_VALUE_H

#include "base/arithmetic.h"
#include "column/field.h"

typedef struct vb_value {
    bool is_null;
    union {
        int64_t integer;   /* boolean, int, long, date, time and timestamps */
        double real;       /* float and double */
        vb_int128 decimal; /* unscaled */
        vb_bytes bytes;    /* string, binary, uuid and fixed; borrowed */
    };
} vb_value;

#define VB_NULL_VALUE ((vb_value){.is_null = true})

/* A total order: null first, -0.0 equal to 0.0, NaN last and equal to itself. */
int vb_value_compare(vb_kind kind, vb_value a, vb_value b);

/* Moves any borrowed bytes into `arena`. False if memory has run out. */
bool vb_value_keep(vb_value *value, vb_arena *arena, vb_kind kind);

/* Appends bytes that are equal exactly when the values are, also when several values follow one
 * another, and across int and long, or float and double. For keys of hash maps. */
void vb_value_write_key(vb_buffer *out, vb_kind kind, vb_value value);

/* Between an unscaled decimal and big-endian two's complement, as Avro, Parquet and Iceberg store
 * it. Writing with a `size` of 0 takes the fewest bytes. Reading is false if it does not fit. */
void vb_decimal_write(vb_buffer *out, vb_int128 decimal, size_t size);
bool vb_decimal_read(vb_int128 *out, vb_bytes bytes);

/* For exponents from 0 to VB_MAX_DECIMAL_PRECISION. */
vb_int128 vb_power_of_ten(int32_t exponent);

/* The fewest bytes that hold every decimal of that precision. */
size_t vb_decimal_size(int32_t precision);

/* What is known of a primitive column's values within a file, a row group or a partition. */
typedef struct vb_bounds {
    vb_value lower;      /* at most every value but NaN; null if unknown */
    vb_value upper;      /* at least every value but NaN; null if unknown */
    int64_t value_count; /* with nulls and NaNs; each count is -1 if unknown */
    int64_t null_count;
    int64_t nan_count;
} vb_bounds;

#define VB_UNKNOWN_BOUNDS ((vb_bounds){{.is_null = true}, {.is_null = true}, -1, -1, -1})

#endif
