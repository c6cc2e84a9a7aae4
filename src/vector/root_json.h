/* A root and its entries as JSON, which is also how entries travel between machines. */
#ifndef VB_VECTOR_ROOT_JSON_H
#define VB_VECTOR_ROOT_JSON_H

#include "base/json.h"
#include "vector/root.h"

/* Equal roots give equal text. */
void vb_root_encode(vb_buffer *out, const vb_root *root);

/* Borrows nothing. */
vb_status vb_root_decode(vb_root *out, vb_arena *arena, vb_bytes text, vb_error *error);

/* The first two are NULL if memory has run out. */
json_t *vb_model_entry_to_json(const vb_model_entry *model);
json_t *vb_segment_entry_to_json(const vb_segment_entry *segment);
vb_status vb_model_entry_from_json(vb_model_entry *out, vb_arena *arena, const json_t *json,
                                   vb_error *error);
vb_status vb_segment_entry_from_json(vb_segment_entry *out, vb_arena *arena, const json_t *json,
                                     vb_error *error);

#endif
