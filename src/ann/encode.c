#include "ann/encode.h"

#define PARALLEL_WEIGHT 2.0F /* SOAR's lambda */

vb_encoder *vb_encoder_new(vb_arena *arena, const vb_ann_model *model)
{
    size_t width = model->width;
    const vb_atlas *atlas = vb_atlas_of(model);
    vb_encoder *made = vb_arena_alloc(arena, 1, sizeof *made);
    if (!atlas || !made)
        return NULL;
    made->atlas = atlas;
    made->residuals.directions = vb_arena_alloc(arena, width, VB_PANEL * sizeof(float));
    made->residuals.centroids = vb_arena_alloc(arena, width, VB_PANEL * sizeof(float));
    bool ready = made->residuals.directions && made->residuals.centroids &&
                 vb_projector_init(&made->projector, arena, model) &&
                 vb_assigner_init(&made->assigner, arena, &atlas->cells);
    return ready ? made : NULL;
}

void vb_encoder_assign(vb_encoder *encoder)
{
    vb_projector *projector = &encoder->projector;
    vb_projector_flush(projector);
    const vb_least *least = vb_assign(&encoder->assigner, projector->rough.rows, projector->count);
    for (uint32_t row = 0; row < projector->count; row++)
        encoder->firsts[row] = (vb_cell_member){.row = row, .cell = vb_nearest_cell(&least[row])};
}

void vb_encoder_subtract(vb_residuals *out, const vb_encoder *encoder,
                         const vb_cell_member *members, size_t count)
{
    vb_words rows[VB_PANEL];
    vb_rough centroids[VB_PANEL];
    for (size_t at = 0; at < VB_PANEL; at++) {
        vb_cell_member member = members[VB_MIN(at, count - 1)];
        rows[at] = encoder->projector.words.rows[member.row];
        centroids[at] = vb_atlas_centroid(encoder->atlas, member.cell);
    }
    vb_kernels_in_use()->subtract(out, rows, centroids, encoder->atlas->model->width);
}

/* The products of a member's residual, made unit, with the centroids of some cells. */
static void measure_along(float out[VB_PANEL], const vb_encoder *encoder, vb_cell_member member,
                          float distance, const uint32_t cells[VB_PANEL])
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_atlas *atlas = encoder->atlas;
    size_t width = atlas->model->width;
    vb_words row = encoder->projector.words.rows[member.row];
    vb_rough centroid = vb_atlas_centroid(atlas, member.cell);
    row.factor *= VB_WORD_LENGTH / distance;
    centroid.factor *= VB_WORD_LENGTH / distance;
    _Alignas(VB_CACHE_LINE) int16_t direction[VB_MAX_WIDTH + VB_PANEL];
    kernels->round_difference(direction, row, centroid, width);
    memset(direction + width, 0, VB_PANEL * sizeof *direction);
    kernels->dot_picked(out, direction, atlas->centroids, cells, vb_padded(width));
    for (size_t at = 0; at < VB_PANEL; at++)
        out[at] *= vb_atlas_centroid(atlas, cells[at]).factor * (1.0F / VB_WORD_LENGTH);
}

float vb_second_cell(uint32_t *out, const vb_encoder *encoder, vb_cell_member first, float distance,
                     float most)
{
    /* Any nearer, and the direction of the residual is that of the row's rounding. */
    if (distance <= VB_MAX(encoder->projector.words.rows[first.row].factor, 1e-15F))
        return most;
    const vb_least *least = &encoder->assigner.least[first.row];
    float along[VB_PANEL];
    measure_along(along, encoder, first, distance, least->columns);
    size_t own = first.cell % VB_PANEL;
    float weight = 1 / (distance * distance);
    float losses[VB_PANEL];
    for (size_t place = 0; place < VB_PANEL; place++) {
        float parallel = distance + along[own] - along[place];
        float excess = least->keys[place] - least->keys[own];
        float loss = 1 + (excess + PARALLEL_WEIGHT * parallel * parallel) * weight;
        losses[place] = least->columns[place] == first.cell ? INFINITY : loss;
    }
    size_t best = vb_kernels_in_use()->smallest(losses, VB_PANEL);
    *out = least->columns[best];
    return losses[best] < most ? losses[best] : most;
}

/* The scale makes the estimate of a product unbiased, as in RaBitQ (Gao and Long). The bias takes
 * back the coded product with the centroid, so that errors grow only with the query's distance from
 * the cell, although one table serves all cells. */
static void write_members(uint8_t *out, const vb_encoder *encoder, const vb_cell_member *members,
                          size_t count, uint32_t first_row)
{
    const vb_ann_model *model = encoder->atlas->model;
    size_t codes = model->codebook.codes;
    vb_coded coded;
    vb_kernels_in_use()->encode(&coded, &model->codebook, &encoder->residuals);
    for (size_t at = 0; at < VB_MIN(count, VB_PANEL); at++) {
        vb_cell_member member = members[at];
        float length = encoder->residuals.lengths[at];
        float tail = encoder->projector.tails[member.row];
        uint32_t scale = vb_shorten(length / VB_MAX(coded.along_direction[at], 0.25F));
        float bias = length * length + tail * tail +
                     2 * vb_lengthen(scale) * coded.along_centroid[at] -
                     encoder->atlas->handicaps[member.cell];
        vb_entry *entry = (vb_entry *)(out + member.position * vb_entry_size(codes));
        *entry = (vb_entry){.cell = member.cell,
                            .ordinal = first_row + member.row,
                            .bias = model->metric == VB_METRIC_DOT ? 0 : bias,
                            .factors = scale << 16 | vb_shorten(tail)};
        for (size_t group = 0; group < codes / VB_CODE_GROUP; group++)
            memcpy(entry->codes + group * sizeof(uint32_t), &coded.codes[group][at],
                   sizeof(uint32_t));
    }
}

size_t vb_encoder_write_entries(uint8_t *out, double *distances, vb_encoder *encoder,
                                uint32_t first_row)
{
    vb_encoder_assign(encoder);
    size_t count = encoder->projector.count;
    float most = encoder->atlas->model->second_loss;
    uint32_t seconds = 0;
    for (size_t done = 0; done < count; done += VB_PANEL) {
        vb_cell_member *firsts = encoder->firsts + done;
        vb_encoder_subtract(&encoder->residuals, encoder, firsts, count - done);
        for (size_t at = 0; at < VB_MIN(count - done, VB_PANEL); at++) {
            float length = encoder->residuals.lengths[at];
            float tail = encoder->projector.tails[done + at];
            *distances += sqrtf(length * length + tail * tail);
            firsts[at].position = firsts[at].row + seconds;
            vb_cell_member *second = &encoder->seconds[seconds];
            *second = (vb_cell_member){.row = firsts[at].row, .position = firsts[at].position + 1};
            seconds += vb_second_cell(&second->cell, encoder, firsts[at], length, most) < most;
        }
        write_members(out, encoder, firsts, count - done, first_row);
    }
    for (size_t done = 0; done < seconds; done += VB_PANEL) {
        vb_encoder_subtract(&encoder->residuals, encoder, encoder->seconds + done, seconds - done);
        write_members(out, encoder, encoder->seconds + done, seconds - done, first_row);
    }
    return count + seconds;
}
