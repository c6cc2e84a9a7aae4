/* What differs between two schemas, as JSON arrays that `arena` owns. */
#ifndef VB_REGISTRY_COMPARE_H
#define VB_REGISTRY_COMPARE_H

#include "registry/avsc.h"

/* The kinds of change: "structure" alone; or any of "logical_type", "doc", "default", "aliases",
 * "order" and "attributes"; or, if the schemas are one and the same, the greatest of "namespace",
 * "shorthand", "key_order" and "whitespace". */
vb_status vb_compare_changes(json_t **out, vb_arena *arena, const vb_avsc *before,
                             const vb_avsc *after, vb_error *error);

/* {path, kind, message} for all that keeps `reader` from reading `writer`. A reader with
 * the mark of a table must also be able to store it. */
vb_status vb_compare_breaks(json_t **out, vb_arena *arena, const vb_avsc *writer,
                            const vb_avsc *reader, bool ignore_logical, vb_error *error);

#endif
