#include "ann/projector.h"

enum {
    PROJECTED_AT_ONCE = 24,
};

bool vb_projector_init(vb_projector *projector, vb_arena *arena, const vb_ann_model *model)
{
    size_t padded = vb_padded(model->dimension);
    *projector = (vb_projector){
        .model = model,
        .placed = vb_arena_alloc(arena, padded, sizeof(float)),
        .products = vb_arena_alloc(arena, model->width, PROJECTED_AT_ONCE * sizeof(float)),
    };
    return projector->placed && projector->products &&
           vb_word_matrix_init(&projector->waiting, arena, PROJECTED_AT_ONCE, padded) &&
           vb_word_matrix_init(&projector->words, arena, VB_ASSIGN_ROWS, model->width) &&
           vb_rough_matrix_init(&projector->rough, arena, VB_ASSIGN_ROWS, model->width);
}

/* `bytes` is padded scratch. */
static void write_record(vb_record *out, int8_t *bytes, const vb_projector *projector, float peak)
{
    size_t size = vb_record_size(projector->model);
    float square = vb_kernels_in_use()->round_to_bytes(
        bytes, projector->placed, vb_factor_for(peak, VB_BYTE_PEAK), projector->waiting.width);
    out->step = peak / VB_BYTE_PEAK;
    out->square = square * out->step * out->step;
    memcpy(out->bytes, bytes, size - sizeof *out);
    out->checksum = vb_record_checksum(out, size);
}

void vb_projector_add(vb_projector *projector, const float *vector, vb_record *record)
{
    vb_word_matrix *waiting = &projector->waiting;
    size_t row = projector->waiting_count++;
    int16_t *words = waiting->values + row * waiting->width;
    vb_extent extent = vb_place_row(projector->placed, projector->model, vector);
    if (record)
        write_record(record, (int8_t *)words, projector, extent.peak);
    waiting->rows[row] = vb_words_from(words, projector->placed, waiting->width, extent.square);
    if (projector->waiting_count == PROJECTED_AT_ONCE)
        vb_projector_flush(projector);
}

void vb_projector_flush(vb_projector *projector)
{
    const vb_ann_model *model = projector->model;
    const vb_words *waiting = projector->waiting.rows;
    size_t width = model->width;
    vb_multiply(projector->products, width, waiting, projector->waiting_count, &model->axes);
    for (size_t at = 0; at < projector->waiting_count; at++) {
        const float *projected = projector->products + at * width;
        vb_extent extent = vb_kernels_in_use()->extent(projected, width);
        float length = waiting[at].factor * VB_WORD_LENGTH;
        size_t row = projector->count++;
        projector->words.rows[row] =
            vb_words_from(projector->words.values + row * width, projected, width, extent.square);
        projector->rough.rows[row] =
            vb_rough_from(projector->rough.values + row * width, projected, width, extent.peak);
        projector->tails[row] = vb_model_tail(model, length * length, extent.square);
    }
    projector->waiting_count = 0;
}
