#include "ann/encode.h"

#include <math.h>

#define PARALLEL_WEIGHT 2.0F /* SOAR's lambda */

enum {
    PROJECTED_AT_ONCE = 48,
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
           vb_matrix_init(&projector->rows, arena, PROJECTED_AT_ONCE, padded);
}

/* `bytes` is padded scratch. */
static void write_record(vb_record *out, size_t size, int8_t *bytes, const float *placed,
                         size_t padded, float peak)
{
    float factor = peak > 1e-17F ? VB_BYTE_PEAK / peak : 0;
    out->step = peak / VB_BYTE_PEAK;
    out->square =
        vb_kernels_in_use()->round_to_bytes(bytes, placed, factor, padded) * out->step * out->step;
    memcpy(out->bytes, bytes, size - sizeof *out);
    out->checksum = vb_record_checksum(out, size);
}

void vb_project(vb_projector *projector, vb_matrix *out, size_t first, float *tails,
                uint8_t *records, const float *const *vectors, size_t count)
{
    const vb_ann_model *model = projector->model;
    vb_matrix *rows = &projector->rows;
    size_t record_size = vb_record_size(model);
    for (size_t done = 0; done < count; done += PROJECTED_AT_ONCE) {
        size_t batch = VB_MIN(count - done, PROJECTED_AT_ONCE);
        float squares[PROJECTED_AT_ONCE];
        for (size_t row = 0; row < batch; row++) {
            vb_extent extent = vb_place_row(projector->placed, model, vectors[done + row]);
            int16_t *words = rows->values + row * rows->width;
            if (records)
                write_record((vb_record *)(records + (done + row) * record_size), record_size,
                             (int8_t *)words, projector->placed, rows->width, extent.peak);
            rows->rows[row] = vb_words_from(words, projector->placed, rows->width, extent.square);
            squares[row] = extent.square;
        }
        vb_multiply(projector->products, model->width, rows->rows, batch, &model->axes);
        for (size_t row = 0; row < batch; row++) {
            vb_matrix_set(out, first + done + row, projector->products + row * model->width);
            float length = out->rows[first + done + row].factor * VB_WORD_LENGTH;
            tails[done + row] = vb_model_tail(model, squares[row], length * length);
        }
    }
}

bool vb_atlas_init(vb_atlas *atlas, vb_arena *arena, const vb_ann_model *model)
{
    size_t padded = vb_padded(model->width);
    atlas->model = model;
    atlas->centroids = vb_arena_alloc(arena, model->cells.count, padded);
    if (!atlas->centroids)
        return false;
    memset(atlas->centroids, 0, model->cells.count * padded);
    for (size_t cell = 0; cell < model->cells.count; cell++)
        vb_panels_get_bytes(atlas->centroids + cell * padded, &model->cells.centroids, cell,
                            model->width);
    return true;
}

static const int8_t *centroid_bytes(const vb_atlas *atlas, size_t cell)
{
    return atlas->centroids + cell * vb_padded(atlas->model->width);
}

static float centroid_step(const vb_atlas *atlas, size_t cell)
{
    return atlas->model->cells.centroids.scales[cell] / -2;
}

void vb_residual_from(vb_residual *out, const vb_atlas *atlas, vb_words row, uint32_t cell)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t width = atlas->model->width;
    _Alignas(VB_CACHE_LINE) float offset[VB_MAX_WIDTH];
    memset(offset, 0, width * sizeof(float));
    kernels->add_words(offset, row, width);
    kernels->add_bytes(offset, centroid_bytes(atlas, cell), -centroid_step(atlas, cell), width);
    out->cell = cell;
    out->length = sqrtf(kernels->dot(offset, offset, width, offset));
    memset(out->direction, 0, vb_padded(width) * sizeof(float));
    if (out->length > 1e-17F)
        kernels->add_scaled(out->direction, offset, 1 / out->length, width);
}

static float along(const vb_atlas *atlas, vb_words direction, size_t cell)
{
    const int8_t *bytes = centroid_bytes(atlas, cell);
    int32_t product =
        vb_kernels_in_use()->dot_bytes(direction.values, bytes, atlas->model->width, bytes);
    return (float)product * direction.factor * centroid_step(atlas, cell);
}

float vb_second_cell(uint32_t *out, const vb_atlas *atlas, const vb_least *least,
                     const vb_residual *first, float most)
{
    float square = first->length * first->length;
    if (square < 1e-30F)
        return most;
    _Alignas(VB_CACHE_LINE) int16_t words[VB_MAX_WIDTH];
    vb_words direction = vb_words_from(words, first->direction, vb_padded(atlas->model->width), 1);
    float row_along = first->length + along(atlas, direction, first->cell);
    float first_key = least->keys[first->cell % VB_PANEL];
    for (size_t place = 0; place < VB_PANEL; place++) {
        float loss = 1 + (least->keys[place] - first_key) / square;
        uint32_t cell = least->columns[place];
        if (loss >= most || cell == first->cell)
            continue;
        float parallel = row_along - along(atlas, direction, cell);
        loss += PARALLEL_WEIGHT * parallel * parallel / square;
        if (loss < most) {
            most = loss;
            *out = cell;
        }
    }
    return most;
}

/* The scale makes the estimate of a product unbiased, as in RaBitQ (Gao and Long). The bias takes
 * back the coded product with the centroid, so that errors grow only with the query's distance from
 * the cell, although one table serves all cells. */
void vb_entry_from(vb_entry *out, const vb_atlas *atlas, const vb_residual *residual, float tail)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_ann_model *model = atlas->model;
    _Alignas(VB_CACHE_LINE) float centroid[VB_MAX_WIDTH];
    memset(centroid, 0, model->width * sizeof(float));
    kernels->add_bytes(centroid, centroid_bytes(atlas, residual->cell),
                       centroid_step(atlas, residual->cell), model->width);
    uint8_t codes[VB_MAX_CODES];
    vb_coded_products products =
        kernels->encode(codes, &model->codebook, residual->direction, centroid);
    for (size_t at = 0; at < model->codebook.codes / 2; at++)
        out->codes[at] = (uint8_t)(codes[2 * at] | codes[2 * at + 1] << 4);

    uint32_t scale = vb_shorten(residual->length / VB_MAX(products.own, 0.25F));
    out->cell = residual->cell;
    out->factors = scale << 16 | vb_shorten(tail);
    out->bias = 0;
    if (model->metric == VB_METRIC_DOT)
        return;
    float handicap = model->cells.centroids.biases[residual->cell] -
                     kernels->dot(centroid, centroid, model->width, centroid);
    out->bias = residual->length * residual->length + tail * tail +
                2 * vb_lengthen(scale) * products.other - handicap;
}
