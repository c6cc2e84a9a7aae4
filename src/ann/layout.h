/* The stored forms of a row: a record of 8-bit codes, and an entry of 4-bit codes in one list or
 * two. docs/index-format.md describes them. */
#ifndef VB_ANN_LAYOUT_H
#define VB_ANN_LAYOUT_H

#include "ann/model.h"

enum {
    VB_PAGE_RECORDS = 32, /* that are read together */
};

/* The placed row is about `step` times the bytes. */
typedef struct vb_record {
    uint32_t checksum; /* of all that follows */
    float step;
    float square; /* of the row as it is coded */
    int8_t bytes[];
} vb_record;

/* Rows from `row` on have consecutive ordinals from `ordinal`, up to the next run's row. */
typedef struct vb_ordinal_run {
    uint32_t ordinal;
    uint32_t row;
} vb_ordinal_run;

/* All but `cell` is the stored form of an entry that fills no block. */
typedef struct vb_entry {
    uint32_t cell;
    uint32_t ordinal;
    float bias;
    uint32_t factors;
    uint8_t codes[]; /* two in each, the first in the low bits */
} vb_entry;

static inline size_t vb_record_size(const vb_ann_model *model)
{
    return sizeof(vb_record) + vb_round_up(model->dimension, sizeof(float));
}

static inline size_t vb_entry_size(size_t codes)
{
    return sizeof(vb_entry) + codes / 2;
}

/* In memory, a list's last block is whole. */
static inline size_t vb_blocks_size(size_t codes, size_t entries)
{
    return vb_divide_up(entries, VB_BLOCK_ROWS) * vb_block_size(codes);
}

static inline size_t vb_stored_list_size(size_t codes, size_t entries)
{
    return entries * (vb_block_size(codes) / VB_BLOCK_ROWS);
}

/* A float's upper 16 bits, rounded, and the float that such bits stand for. */
uint32_t vb_shorten(float value);
float vb_lengthen(uint32_t bits);

uint32_t vb_record_checksum(const vb_record *record, size_t size);

void vb_list_set(uint8_t *blocks, size_t codes, size_t position, const vb_entry *entry);

/* Leaves `cell` as it is. */
void vb_list_get(vb_entry *out, const uint8_t *blocks, size_t codes, size_t position);

/* Each converts the last block of a list in place, between its forms in memory and in a file. */
void vb_list_shrink(uint8_t *blocks, size_t codes, size_t entries);
void vb_list_expand(uint8_t *blocks, size_t codes, size_t entries);

static inline const vb_block_terms *vb_list_terms(const uint8_t *blocks, size_t codes, size_t block)
{
    return (const vb_block_terms *)(blocks + (block + 1) * vb_block_size(codes)) - 1;
}

#endif
