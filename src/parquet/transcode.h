/* Rewrites a page's values as PLAIN, so that the reader needs no other decoder but that for
 * dictionaries. Booleans become one byte each. */
#ifndef VB_PARQUET_TRANSCODE_H
#define VB_PARQUET_TRANSCODE_H

#include "parquet/element.h"

/* `values` holds at most `limit` values. It is replaced by a view of `scratch`, unless it is PLAIN
 * already. */
vb_status vb_transcode_to_plain(vb_bytes *values, vb_buffer *scratch, const vb_element *element,
                                int32_t encoding, size_t limit, vb_error *error);

#endif
