/* Index jobs as they travel between machines. What is read borrows from its JSON, and what is
 * written is a new reference, or NULL if memory has run out. */
#ifndef VB_VECTOR_JOB_JSON_H
#define VB_VECTOR_JOB_JSON_H

#include "vector/binder.h"
#include "vector/task.h"

/* All but its outputs and marks. */
json_t *vb_index_edit_to_json(const vb_index_edit *edit);
vb_status vb_index_edit_from_json(vb_index_edit *out, vb_arena *arena, const json_t *json,
                                  const vb_schema *schema, vb_error *error);

json_t *vb_index_task_to_json(const vb_index_task *task);
vb_status vb_index_task_from_json(vb_index_task *out, vb_arena *arena, const json_t *json,
                                  vb_error *error);

/* Adds a segment from another machine to the outputs, once it has been seen to open. */
vb_status vb_index_edit_adopt(vb_index_edit *edit, vb_arena *arena, const json_t *segment,
                              const vb_index_store *store, vb_error *error);

#endif
