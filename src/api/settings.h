/* The pairs of text that callers pass, as properties. */
#ifndef VB_API_SETTINGS_H
#define VB_API_SETTINGS_H

#include <vecberg/common.h>

#include "iceberg/spec/properties.h"

/* Sets each pair in `out`. */
vb_status vb_settings_read(vb_properties *out, vb_arena *arena, vb_pairs pairs, vb_error *error);

/* The same for what a table will store, as properties or in a snapshot's summary. Refuses the keys
 * that only Vecberg may write. */
vb_status vb_settings_read_for_table(vb_properties *out, vb_arena *arena, vb_pairs pairs,
                                     vb_error *error);

vb_status vb_settings_check_unreserved(const char *key, vb_error *error);

#endif
