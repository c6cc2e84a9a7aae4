#include "ann/sketch.h"

#include "ann/matrix.h"

enum {
    PREFETCH_BYTES = 2048,
};

typedef struct sketched_row {
    float step; /* the vector is about this times the bytes */
    float length;
    float error; /* the most by which a product with a query of length 1 can be off */
    int8_t bytes[];
} sketched_row;

struct vb_sketch_query {
    vb_metric metric;
    size_t dimension;
    vb_words words; /* none if floats cannot measure it */
    float square;
};

static size_t row_size(size_t dimension)
{
    return sizeof(sketched_row) + vb_round_up(dimension, sizeof(float));
}

/* Rows are written and read as if padded, into the next. */
size_t vb_sketch_size(size_t count, size_t dimension)
{
    return count * row_size(dimension) + VB_PADDING;
}

/* Leaves the vector, padded, in `padded`. `zeros` is as long. */
static vb_extent take(float *padded, const float *zeros, const float *vector, size_t dimension)
{
    return vb_kernels_in_use()->centre(padded, vector, 1, zeros, 1, dimension);
}

/* A vector that floats cannot measure gets an endless error, so that it is never ruled out. */
static void draw_row(sketched_row *row, float *padded, vb_extent extent, size_t width)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    if (!vb_is_moderate(extent.square)) {
        *row = (sketched_row){.length = 1, .error = INFINITY};
        memset(row->bytes, 0, width);
        return;
    }
    row->step = extent.peak / VB_BYTE_PEAK;
    row->length = sqrtf(extent.square);
    kernels->round_to_bytes(row->bytes, padded, 1 / row->step, width);
    kernels->add_bytes(padded, row->bytes, -row->step, width);
    float error = sqrtf(vb_square(padded, width));
    row->error = 1.01F * error + vb_word_slack(width) * (row->length + error);
}

const vb_sketch *vb_sketch_draw(void *memory, const float *vectors, size_t count, size_t dimension)
{
    size_t width = vb_padded(dimension);
    vb_arena scratch = {0};
    float *padded = VB_NEW_ARRAY(&scratch, float, 2 * width);
    for (size_t row = 0; padded && row < count; row++)
        draw_row((sketched_row *)((char *)memory + row * row_size(dimension)), padded,
                 take(padded, padded + width, vectors + row * dimension, dimension), width);
    bool is_drawn = padded != NULL;
    vb_arena_release(&scratch);
    return is_drawn ? memory : NULL;
}

const vb_sketch_query *vb_sketch_query_new(vb_arena *arena, vb_metric metric, const float *query,
                                           size_t dimension)
{
    size_t width = vb_padded(dimension);
    vb_sketch_query *made = VB_NEW(arena, vb_sketch_query);
    float *padded = VB_NEW_ARRAY(arena, float, 2 * width);
    int16_t *words = vb_arena_alloc(arena, width, sizeof *words);
    if (!made || !padded || !words)
        return NULL;
    *made = (vb_sketch_query){metric, dimension,
                              .square = take(padded, padded + width, query, dimension).square};
    if (vb_is_moderate(made->square))
        made->words = vb_words_from(words, padded, width, made->square);
    return made;
}

/* A row is within a distance only if its product with the query is at least this polynomial of its
 * length. */
typedef struct least_product {
    float constant;
    float linear;
    float quadratic;
} least_product;

static least_product least_product_for(const vb_sketch_query *query, float distance)
{
    float slack = vb_word_slack(vb_padded(query->dimension));
    if (query->metric == VB_METRIC_DOT)
        return (least_product){.constant = -distance};
    if (query->metric == VB_METRIC_COSINE)
        return (least_product){.linear = (1 - distance - slack) * sqrtf(query->square)};
    return (least_product){((1 - slack) * query->square - (1 + slack) * distance * distance) / 2,
                           .quadratic = (1 - slack) / 2};
}

size_t vb_sketch_find_near(const vb_sketch *sketch, const vb_sketch_query *query,
                           const uint32_t *rows, size_t count, float distance)
{
    if (!query->words.values)
        return 0;
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t size = row_size(query->dimension);
    size_t lead = vb_divide_up(PREFETCH_BYTES, size);
    least_product least = least_product_for(query, distance);
    float length = sqrtf(query->square);
    for (size_t at = 0; at < count; at++) {
        const sketched_row *row = (const sketched_row *)((const char *)sketch + rows[at] * size);
        /* Past the last, the rows are likely to go on as they lie. */
        size_t later = at + lead < count ? rows[at + lead] : rows[at] + lead;
        int32_t product = kernels->dot_bytes(query->words.values, row->bytes, query->dimension,
                                             vb_beyond(sketch, later * size));
        float most = query->words.factor * row->step * (float)product + length * row->error;
        if (!(most < least.constant + (least.linear + least.quadratic * row->length) * row->length))
            return at;
    }
    return count;
}
