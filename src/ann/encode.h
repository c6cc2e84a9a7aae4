/* From projected rows to the entries of lists. */
#ifndef VB_ANN_ENCODE_H
#define VB_ANN_ENCODE_H

#include "ann/atlas.h"
#include "ann/projector.h"

/* A row of a batch in one cell. */
typedef struct vb_cell_member {
    uint32_t row;
    uint32_t cell;
    uint32_t position; /* among the batch's entries */
} vb_cell_member;

/* For one thread at a time. */
typedef struct vb_encoder {
    const vb_atlas *atlas;
    vb_projector projector;
    vb_assigner assigner;
    vb_residuals residuals;
    vb_cell_member firsts[VB_ASSIGN_ROWS];
    vb_cell_member seconds[VB_ASSIGN_ROWS];
} vb_encoder;

/* NULL if memory has run out. */
vb_encoder *vb_encoder_new(vb_arena *arena, const vb_ann_model *model);

/* Sets `firsts` to the nearest cell of each row that the projector was given. */
void vb_encoder_assign(vb_encoder *encoder);

/* Fills `out` from the first `count` members, or from VB_PANEL if there are more. */
void vb_encoder_subtract(vb_residuals *out, const vb_encoder *encoder,
                         const vb_cell_member *members, size_t count);

/* Of the near cells, the one that best covers the queries for which `first`, at `distance`, is a
 * poor guide, as in SOAR (Sun, Simcha, Dopson, Guo and Kumar). Returns its loss, as a multiple of
 * the squared distance, if that is below `most`; otherwise `most`. */
float vb_second_cell(uint32_t *out, const vb_encoder *encoder, vb_cell_member first, float distance,
                     float most);

/* Assigns the projector's rows and writes their entries, in the order of the rows and with
 * `first_row` plus the row as the ordinal. Adds each row's distance from its cell to `distances`,
 * and returns the number of entries. */
size_t vb_encoder_write_entries(uint8_t *out, double *distances, vb_encoder *encoder,
                                uint32_t first_row);

#endif
