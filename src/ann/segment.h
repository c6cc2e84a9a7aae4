/* A stored segment: records, runs of ordinals, lists and a directory, in that order. Units are read
 * and checked when first touched, and kept while the budget lasts. */
#ifndef VB_ANN_SEGMENT_H
#define VB_ANN_SEGMENT_H

#include "ann/hardness.h"
#include "ann/layout.h"
#include "ann/slab.h"
#include "ann/staging.h"

enum {
    VB_SEGMENT_VERSION = 2,
};

/* The directory is a vb_stored_list for each list that has entries, in order, and from version 2 on
 * a vb_hardness_rule. Then comes this. */
typedef struct vb_segment_footer {
    vb_curve curve;
    uint64_t model_identity;
    uint64_t entries;
    uint32_t rows;
    uint32_t ordinal_end;
    uint32_t runs;
    uint32_t runs_checksum;
    uint32_t lists;
    uint32_t lists_checksum;
    float drift;
    uint32_t version;
    char magic[4];
    uint32_t checksum; /* of the rest of the footer */
} vb_segment_footer;

typedef struct vb_stored_list {
    uint32_t cell;
    uint32_t entries;
    float reach; /* the largest scale of an entry */
    uint32_t checksum;
} vb_stored_list;

typedef struct vb_list {
    vb_slot blocks;
    uint32_t entries;
    uint32_t checksum;
} vb_list;

struct vb_ann_segment {
    const vb_ann_model *model;
    vb_ann_source source;
    vb_segment_footer footer;
    vb_hardness_rule hardness;
    vb_list *lists; /* these three have an item for each cell */
    uint64_t *offsets;
    float *reaches;
    vb_slot *pages; /* of records */
    vb_slot *runs;
    vb_slab *slab;
};

/* Sets the footer's version, magic and checksum. */
void vb_footer_seal(vb_segment_footer *footer);

vb_ann_segment_info vb_footer_info(const vb_segment_footer *footer, const vb_ann_model *model);

/* Whether the model describes these rows about as well as those that it was trained on. */
static inline bool vb_footer_is_typical(const vb_segment_footer *footer)
{
    return footer->drift < VB_TYPICAL_DRIFT;
}

vb_status vb_ann_segment_open(const vb_ann_segment **out, vb_arena *arena,
                              const vb_ann_model *model, vb_ann_source source, vb_error *error);
vb_status vb_ann_segment_verify(const vb_ann_segment *segment, bool keep, const vb_run *run,
                                vb_error *error);

/* Where a unit goes that is not kept. It lasts until the next use of `memory`. */
typedef struct vb_unit_reader {
    const vb_ann_segment *segment;
    vb_buffer *memory;
    bool keep;
    vb_staging *staging;
} vb_unit_reader;

/* Where a list lies in the source. */
vb_ann_read vb_list_range(const vb_ann_segment *segment, size_t cell);

/* The blocks of a list that has entries. */
vb_status vb_read_list(const uint8_t **out, vb_unit_reader reading, size_t cell, vb_error *error);
vb_status vb_read_page(const uint8_t **out, vb_unit_reader reading, size_t page, vb_error *error);

/* Reads the record's page if that can be kept, and else the record alone. */
vb_status vb_read_record(const vb_record **out, vb_unit_reader reading, size_t row,
                         vb_error *error);

/* A last run follows the stored ones, and starts at `rows` and `ordinal_end`. */
vb_status vb_read_runs(const vb_ordinal_run **out, vb_unit_reader reading, vb_error *error);

/* The first run with an ordinal at or after the given one; the last run if there is none. */
const vb_ordinal_run *vb_run_from(const vb_ordinal_run *runs, size_t count, uint32_t ordinal);

#endif
