/* The place of a failure within a value, gathered from the inside out as a recursion unwinds, so
 * that success costs nothing. A path too long to hold keeps its end. */
#ifndef VB_AVRO_PATH_H
#define VB_AVRO_PATH_H

#include "base/bytes.h"
#include "base/error.h"

enum {
    VB_AVRO_PATH_SIZE = 256,
};

/* Empty if `size` is 0; the text needs no initial value. */
typedef struct vb_avro_path {
    size_t size;
    char text[VB_AVRO_PATH_SIZE]; /* filled from its end */
} vb_avro_path;

/* Each puts a step before the path, and returns false for the caller to pass up. */
bool vb_avro_path_field(vb_avro_path *path, const char *name);
bool vb_avro_path_item(vb_avro_path *path, size_t index);

/* Puts a path such as `items[2].price`, unless it is empty, before the message. */
vb_status vb_avro_path_fail(const vb_avro_path *path, vb_error *error);

#endif
