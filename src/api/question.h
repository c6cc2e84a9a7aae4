/* From a caller's options to what `vector/` searches. Searches, joins and checks all start here. */
#ifndef VB_API_QUESTION_H
#define VB_API_QUESTION_H

#include "api/access.h"
#include "vector/search.h"

/* The column that `name`, which may be NULL, means. One that is not declared has the dimension of
 * its first vector. */
vb_status vb_vector_column_find(vb_vector_definition *out, vb_arena *arena, const vb_plan *plan,
                                const char *name, vb_error *error);

/* Opens the view and the scope, which `arena` holds. Borrows the queries and the run of `options`,
 * and ignores its `like`, `at` and `selected_fields`. */
vb_status vb_question_of(vb_question *out, vb_arena *arena, vb_table *table,
                         const vb_table_state *state, const vb_search_options *options,
                         vb_error *error);

/* The same within `sight`, whose vector column `options` has been given. */
vb_status vb_question_within(vb_question *out, vb_arena *arena, vb_table *table,
                             const vb_table_state *state, const vb_sight *sight,
                             const vb_search_options *options, vb_error *error);

/* A struct of the columns to return: those named, or all but the vectors. */
vb_status vb_question_columns(vb_field *out, vb_arena *arena, const vb_question *question,
                              vb_names selected, vb_error *error);

#endif
