/* Decodes the entries of a manifest, by walking the file's own schema and switching on its field
 * ids. What they lack and what they inherit is left to the caller. */
#ifndef VB_ICEBERG_SPEC_ENTRY_DECODER_H
#define VB_ICEBERG_SPEC_ENTRY_DECODER_H

#include "base/map.h"
#include "iceberg/spec/manifest_avro.h"

/* Start with the first two members set. Release both arenas at the end. */
typedef struct vb_entry_decoder {
    const vb_manifest *manifest;
    const vb_manifest_read_options *options;
    vb_cursor *cursor;
    vb_arena lasting; /* for the whole file */
    vb_arena passing; /* for one entry */
    bool out_of_memory;
    int64_t next_row_id;
    vb_manifest_entry entry;
    vb_bytes format;
    const vb_field *missing_partition_field;
    VB_LIST(vb_column_metrics) metrics;
    vb_map metric_positions; /* by field id; a position may be left over from an earlier entry */
} vb_entry_decoder;

/* Replaces `entry` with the `record` at `cursor`, which fails if that is malformed. */
void vb_entry_decode(vb_entry_decoder *reader, const vb_avro_schema *record);

#endif
