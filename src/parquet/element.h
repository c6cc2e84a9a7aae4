/* One entry of the flattened schema in a footer, and the mapping between its types and kinds. */
#ifndef VB_PARQUET_ELEMENT_H
#define VB_PARQUET_ELEMENT_H

#include "base/cursor.h"
#include "column/field.h"
#include "parquet/format.h"

typedef struct vb_annotation {
    int32_t logical; /* the older "converted" types are translated to these */
    int32_t unit;    /* of a time or timestamp */
    bool is_utc;
    bool is_unsigned; /* and as wide as its physical type, so that the sign bit matters */
} vb_annotation;

typedef struct vb_element {
    vb_bytes name;
    int32_t id;
    int32_t repetition;
    int32_t child_count;
    bool is_leaf;
    vb_physical physical;
    int32_t length;
    int32_t precision;
    int32_t scale;
    vb_annotation annotation;
} vb_element;

/* Fails the cursor if the element is invalid. The name is borrowed. */
vb_element vb_element_read(vb_cursor *cursor);

void vb_element_write(vb_buffer *out, const vb_element *element);

/* Sets the kind and its parameters to what holds a leaf's values unchanged. */
void vb_element_set_type(vb_field *field, const vb_element *element);

/* How Iceberg stores a field. For a nested one, its outer group, with no child count. */
vb_element vb_element_of(const vb_field *field);

/* The bytes of one decoded value: one for a boolean, and 0 for a byte array. */
size_t vb_element_width(const vb_element *element);

#endif
