/* Fits a user's rows to a table's schema. */
#ifndef VB_COLUMN_CONFORM_H
#define VB_COLUMN_CONFORM_H

#include "column/batch.h"

/* Whether a column holds the row numbers of a pandas frame, which are no part of its data. An
 * unnamed index of any other type is. */
bool vb_field_is_pandas_index(const vb_field *field);

/* Converts `column` to the type of `field` wherever no value changes, except that doubles round to
 * floats. Text is parsed as a literal. Struct children match by name, in any order and letter case;
 * a missing optional one is null. A null in a required field is refused. On a bad value, `bad_row`
 * is set to its row. The result may borrow from `column`. */
vb_status vb_column_conform(vb_column *out, size_t *bad_row, vb_arena *arena,
                            const vb_column *column, const vb_field *field, vb_error *error);

/* A stream of `source`'s rows in `schema`, which it borrows. Takes `source`, also on failure.
 * Unknown columns, missing required ones and types that cannot convert are refused at once; a bad
 * value is refused when it comes, with its place. The stream always has `locate`. */
vb_status vb_stream_conform(vb_stream **out, vb_stream *source, const vb_field *schema,
                            vb_error *error);

#endif
