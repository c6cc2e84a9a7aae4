#include "ann/model.h"

#include <math.h>

#include "ann/distance.h"
#include "base/checksum.h"
#include "base/cursor.h"
#include "base/shared.h"

#define MAGIC "VBIM"
#define LONGEST 1e12 /* of placed vectors, whose usual length is 1 */

typedef struct model_header {
    char magic[4];
    uint32_t version;
    uint64_t trained_rows;
    uint32_t metric;
    uint32_t dimension;
    uint32_t width;
    uint32_t codes;
    uint32_t cells;
    uint32_t groups;
    uint32_t groups_tried;
    float scale;
    float tail_affinity;
    float second_loss;
    float typical_distance;
    uint32_t reserved;
} model_header;

typedef struct model_array {
    void *data;
    size_t size;
} model_array;

typedef struct model_arrays {
    model_array items[13];
} model_arrays;

static size_t panel_floats(const vb_panels *panels)
{
    return panels->count * VB_PANEL * sizeof(float);
}

static size_t panel_bytes(const vb_panels *panels)
{
    return panels->count * VB_PANEL * panels->pairs * 2;
}

/* In their stored order. */
static model_arrays arrays_of(const vb_ann_model *model)
{
    const vb_cells *cells = &model->cells;
    return (model_arrays){{
        {model->origin, model->dimension * sizeof(float)},
        {model->axes.values, panel_bytes(&model->axes)},
        {model->axes.scales, panel_floats(&model->axes)},
        {cells->centroids.values, panel_bytes(&cells->centroids)},
        {cells->centroids.scales, panel_floats(&cells->centroids)},
        {cells->centroids.biases, panel_floats(&cells->centroids)},
        {cells->centres.values, panel_bytes(&cells->centres)},
        {cells->centres.scales, panel_floats(&cells->centres)},
        {cells->centres.biases, panel_floats(&cells->centres)},
        {cells->group_ends, cells->group_count * sizeof(uint32_t)},
        {model->codebook.spans, model->codebook.codes * sizeof(vb_span)},
        {model->codebook.values, model->width * VB_CODEWORDS * sizeof(float)},
        {model->variances, model->width * sizeof(float)},
    }};
}

static void release_atlas(void *slot)
{
    vb_shared_release(atomic_load((const void *_Atomic *)slot));
}

bool vb_model_init_frame(vb_ann_model *model, vb_arena *arena)
{
    size_t padded = vb_padded(model->dimension);
    model->origin = VB_NEW_ARRAY(arena, float, padded);
    model->zeros = VB_NEW_ARRAY(arena, float, VB_MAX(padded, model->cells.count));
    model->atlas = vb_arena_zeroed(arena, 1, sizeof *model->atlas);
    return model->origin && model->zeros && model->atlas &&
           vb_arena_defer(arena, release_atlas, (void *)model->atlas);
}

bool vb_model_init_axes(vb_ann_model *model, vb_arena *arena)
{
    return vb_panels_init(&model->axes, arena, model->width, model->dimension, sizeof(int8_t));
}

bool vb_cells_init(vb_cells *cells, vb_arena *arena, size_t width)
{
    cells->group_ends = VB_NEW_ARRAY(arena, uint32_t, cells->group_count);
    return cells->group_ends &&
           vb_panels_init(&cells->centroids, arena, cells->count, width, sizeof(int8_t)) &&
           vb_panels_init(&cells->centres, arena, cells->group_count, width, sizeof(int8_t));
}

bool vb_model_init_codebook(vb_ann_model *model, vb_arena *arena)
{
    vb_codebook *codebook = &model->codebook;
    codebook->spans = VB_NEW_ARRAY(arena, vb_span, codebook->codes);
    codebook->values = vb_arena_alloc(arena, model->width, VB_CODEWORDS * sizeof(float));
    codebook->base_losses = vb_arena_alloc(arena, codebook->codes, VB_CODEWORDS * sizeof(float));
    model->variances = VB_NEW_ARRAY(arena, float, model->width);
    return codebook->spans && codebook->values && codebook->base_losses && model->variances;
}

void vb_codebook_measure(vb_codebook *codebook)
{
    for (size_t code = 0; code < codebook->codes; code++) {
        vb_span span = codebook->spans[code];
        const float *values = codebook->values + (size_t)span.first * VB_CODEWORDS;
        float *losses = codebook->base_losses + code * VB_CODEWORDS;
        for (size_t word = 0; word < VB_CODEWORDS; word++)
            losses[word] = 1;
        for (size_t at = 0; at < (size_t)span.count * VB_CODEWORDS; at++)
            losses[at % VB_CODEWORDS] += values[at] * values[at] / 2;
    }
}

vb_status vb_model_write(vb_buffer *out, const vb_ann_model *model, vb_error *error)
{
    model_header header = {
        .magic = MAGIC,
        .version = VB_MODEL_VERSION,
        .trained_rows = model->trained_rows,
        .metric = model->metric,
        .dimension = (uint32_t)model->dimension,
        .width = (uint32_t)model->width,
        .codes = (uint32_t)model->codebook.codes,
        .cells = (uint32_t)model->cells.count,
        .groups = (uint32_t)model->cells.group_count,
        .groups_tried = (uint32_t)model->cells.tried,
        .scale = model->scale,
        .tail_affinity = model->tail_affinity,
        .second_loss = model->second_loss,
        .typical_distance = model->typical_distance,
    };
    size_t start = out->size;
    vb_buffer_append(out, &header, sizeof header);
    model_arrays arrays = arrays_of(model);
    for (size_t at = 0; at < VB_COUNT(arrays.items); at++)
        vb_buffer_append(out, arrays.items[at].data, arrays.items[at].size);
    VB_TRY(vb_buffer_check(out, error));
    vb_buffer_append_u64(out, vb_hash(vb_bytes_of(out->data + start, out->size - start)));
    return vb_buffer_check(out, error);
}

static bool multiple_within(uint32_t value, uint32_t unit, uint32_t most)
{
    return value >= unit && value <= most && value % unit == 0;
}

static bool header_is_sound(const model_header *header, size_t size)
{
    return memcmp(header->magic, MAGIC, sizeof header->magic) == 0 &&
           header->metric <= VB_METRIC_DOT &&
           multiple_within(header->dimension, 1, VB_MAX_DIMENSION) &&
           multiple_within(header->width, VB_PANEL, VB_MAX_WIDTH) &&
           multiple_within(header->codes, VB_CODE_GROUP, VB_MAX_CODES) &&
           multiple_within(header->cells, VB_PANEL, VB_MAX_CELLS) &&
           multiple_within(header->groups, 1, header->cells / VB_PANEL) &&
           multiple_within(header->groups_tried, 1, header->groups) &&
           (uint64_t)header->width * (header->dimension + header->cells) < size;
}

static bool arrays_are_sound(const vb_ann_model *model)
{
    uint32_t end = 0;
    for (size_t group = 0; group < model->cells.group_count; group++) {
        if (model->cells.group_ends[group] <= end)
            return false;
        end = model->cells.group_ends[group];
    }
    for (size_t code = 0; code < model->codebook.codes; code++) {
        vb_span span = model->codebook.spans[code];
        if ((size_t)span.first + span.count > model->width)
            return false;
    }
    return end == model->cells.centroids.count;
}

static vb_ann_model *new_model(vb_arena *arena, const model_header *header)
{
    vb_ann_model *model = VB_NEW(arena, vb_ann_model);
    if (!model)
        return NULL;
    *model = (vb_ann_model){
        .metric = (vb_metric)header->metric,
        .dimension = header->dimension,
        .width = header->width,
        .trained_rows = header->trained_rows,
        .scale = header->scale,
        .cells = {.count = header->cells,
                  .group_count = header->groups,
                  .tried = header->groups_tried},
        .codebook = {.codes = header->codes},
        .tail_affinity = header->tail_affinity,
        .second_loss = header->second_loss,
        .typical_distance = header->typical_distance,
    };
    bool made = vb_model_init_frame(model, arena) && vb_model_init_axes(model, arena) &&
                vb_cells_init(&model->cells, arena, model->width) &&
                vb_model_init_codebook(model, arena);
    return made ? model : NULL;
}

vb_status vb_ann_model_open(const vb_ann_model **out, vb_arena *arena, vb_bytes bytes,
                            vb_error *error)
{
    vb_cursor whole = vb_cursor_over(bytes);
    vb_bytes body = vb_cursor_take(&whole, bytes.size - sizeof(uint64_t));
    uint64_t identity = vb_cursor_u64(&whole);
    if (whole.failed || identity != vb_hash(body))
        return VB_FAIL(error, VB_CORRUPT, "the index model does not match its checksum");

    vb_cursor cursor = vb_cursor_over(body);
    model_header header;
    vb_cursor_copy(&header, &cursor, sizeof header);
    if (!cursor.failed && header.version != VB_MODEL_VERSION)
        return VB_FAIL(error, VB_UNSUPPORTED, "the index model has format version %u, not %d",
                       header.version, VB_MODEL_VERSION);
    if (!header_is_sound(&header, bytes.size))
        return VB_FAIL(error, VB_CORRUPT, "the index model has an impossible header");

    vb_ann_model *model = new_model(arena, &header);
    VB_TRY_ALLOC(model, error);
    model->identity = identity;
    model_arrays arrays = arrays_of(model);
    for (size_t at = 0; at < VB_COUNT(arrays.items); at++)
        vb_cursor_copy(arrays.items[at].data, &cursor, arrays.items[at].size);
    if (cursor.failed || cursor.left || !arrays_are_sound(model))
        return VB_FAIL(error, VB_CORRUPT, "the index model does not match its header");
    vb_codebook_measure(&model->codebook);
    *out = model;
    return VB_OK;
}

static vb_extent place_in_doubles(float *out, const vb_ann_model *model, const float *vector,
                                  double before, const float *origin, double after)
{
    double square = 0;
    for (size_t at = 0; at < model->dimension; at++)
        square += pow(vector[at] * before - origin[at], 2);
    after = VB_MIN(after, LONGEST / sqrt(square));
    for (size_t at = 0; at < model->dimension; at++)
        out[at] = (float)((vector[at] * before - origin[at]) * after);
    return vb_kernels_in_use()->centre(out, out, 1, model->zeros, 1, model->dimension);
}

static vb_extent place(float *out, const vb_ann_model *model, const float *vector, bool normalise,
                       const float *origin, float after)
{
    double length = normalise ? vb_length(vector, model->dimension) : 1;
    double before = length > 0 ? 1 / length : 0;
    if (before > 1e-30 && before < 1e30) {
        vb_extent extent = vb_kernels_in_use()->centre(out, vector, (float)before, origin, after,
                                                       model->dimension);
        if (extent.square < LONGEST * LONGEST)
            return extent;
    }
    return place_in_doubles(out, model, vector, before, origin, after);
}

vb_extent vb_place_row(float *out, const vb_ann_model *model, const float *vector)
{
    return place(out, model, vector, model->metric == VB_METRIC_COSINE, model->origin,
                 model->scale);
}

/* Under dot, the order of rows depends neither on their origin nor on the query's length. */
vb_extent vb_place_query(float *out, const vb_ann_model *model, const float *vector)
{
    if (model->metric == VB_METRIC_DOT)
        return place(out, model, vector, true, model->zeros, 1);
    return vb_place_row(out, model, vector);
}

float vb_model_tail(const vb_ann_model *model, float square, float projected_square)
{
    if (model->width >= model->dimension || square <= projected_square)
        return 0;
    return sqrtf(square - projected_square);
}
