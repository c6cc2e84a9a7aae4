/* Vectors rounded to bytes, each with its worst error. They take a quarter of the time to read, and
 * tell for sure of most rows that they are not among the nearest. */
#ifndef VB_ANN_SKETCH_H
#define VB_ANN_SKETCH_H

#include "ann/metric.h"
#include "base/arena.h"

typedef struct vb_sketch vb_sketch;

/* In bytes. */
size_t vb_sketch_size(size_t count, size_t dimension);

/* Draws `count` vectors, which lie end to end, into `memory` of that size. NULL if memory has run
 * out. */
const vb_sketch *vb_sketch_draw(void *memory, const float *vectors, size_t count, size_t dimension);

/* A query, ready to be held against sketches. */
typedef struct vb_sketch_query vb_sketch_query;

/* NULL if memory has run out. */
const vb_sketch_query *vb_sketch_query_new(vb_arena *arena, vb_metric metric, const float *query,
                                           size_t dimension);

/* The first of the ascending `rows` that may lie within `distance` of the query, or `count`. */
size_t vb_sketch_find_near(const vb_sketch *sketch, const vb_sketch_query *query,
                           const uint32_t *rows, size_t count, float distance);

#endif
