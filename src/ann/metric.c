#include "ann/metric.h"

#include <math.h>

#include "ann/distance.h"

static const char *const NAMES[] = {"l2", "cosine", "dot"};

const char *vb_metric_name(vb_metric metric)
{
    return NAMES[metric];
}

vb_status vb_metric_parse(vb_metric *out, const char *name, vb_error *error)
{
    for (size_t metric = 0; metric < VB_COUNT(NAMES); metric++) {
        if (strcmp(name, NAMES[metric]) == 0) {
            *out = (vb_metric)metric;
            return VB_OK;
        }
    }
    return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is not a metric: use l2, cosine or dot", name);
}

const char *vb_simd_name(void)
{
    return vb_kernels_in_use()->name;
}

/* Whether a sum of floats has neither overflowed nor lost terms to underflow. */
static bool trustworthy(float sum)
{
    return fabsf(sum) > 1e-25F && fabsf(sum) < INFINITY;
}

typedef struct double_sums {
    double product;
    double a_square;
    double b_square;
    double squared_distance;
} double_sums;

/* The slow way, on which no finite input overflows. */
static double_sums sum_in_doubles(const char *a, const char *b, size_t dimension)
{
    double_sums sums = {0};
    for (size_t at = 0; at < dimension * sizeof(float); at += sizeof(float)) {
        float x;
        float y;
        memcpy(&x, a + at, sizeof x);
        memcpy(&y, b + at, sizeof y);
        sums.product += (double)x * y;
        sums.a_square += (double)x * x;
        sums.b_square += (double)y * y;
        sums.squared_distance += ((double)x - y) * ((double)x - y);
    }
    return sums;
}

double vb_length(const void *vector, size_t dimension)
{
    float square = vb_kernels_in_use()->dot(vector, vector, dimension,
                                            (const char *)vector + dimension * sizeof(float));
    return sqrt(trustworthy(square) ? square : sum_in_doubles(vector, vector, dimension).a_square);
}

bool vb_vector_usable(vb_metric metric, const float *vector, size_t dimension)
{
    double length = vb_length(vector, dimension);
    return isfinite(length) && (metric != VB_METRIC_COSINE || length > 0);
}

static float cosine_distance(double product, double a_square, double b_square)
{
    double distance = 1 - product / sqrt(a_square * b_square);
    return (float)VB_CLAMP(distance, 0, 2);
}

static float measure_in_doubles(const vb_ruler *ruler, const void *row)
{
    double_sums sums = sum_in_doubles((const char *)ruler->query, row, ruler->dimension);
    if (!isfinite(sums.b_square))
        return NAN;
    if (ruler->metric == VB_METRIC_L2)
        return (float)sqrt(sums.squared_distance);
    if (ruler->metric == VB_METRIC_DOT)
        return (float)(0 - sums.product);
    return sums.b_square > 0 ? cosine_distance(sums.product, sums.a_square, sums.b_square) : NAN;
}

vb_ruler vb_ruler_from(vb_metric metric, const float *query, size_t dimension)
{
    vb_ruler ruler = {vb_kernels_in_use(), metric, query, dimension, 0};
    if (metric == VB_METRIC_COSINE)
        ruler.square = ruler.kernels->dot(query, query, dimension, query);
    return ruler;
}

float vb_ruler_measure(const vb_ruler *ruler, const void *row, const void *ahead)
{
    const vb_kernels *kernels = ruler->kernels;
    if (ruler->metric == VB_METRIC_L2) {
        float square = kernels->squared_distance(ruler->query, row, ruler->dimension, ahead);
        if (trustworthy(square))
            return sqrtf(square);
    } else if (ruler->metric == VB_METRIC_DOT) {
        float product = kernels->dot(ruler->query, row, ruler->dimension, ahead);
        if (isfinite(product))
            return 0 - product;
    } else {
        float square;
        float product =
            kernels->dot_and_square(&square, ruler->query, row, ruler->dimension, ahead);
        if (trustworthy(square) && trustworthy(ruler->square) && isfinite(product))
            return cosine_distance(product, ruler->square, square);
    }
    return measure_in_doubles(ruler, row);
}

void vb_distances(float *out, vb_metric metric, const float *query, const void *const *rows,
                  size_t count, size_t dimension)
{
    enum {
        LOOK_AHEAD = 16,
        PREFETCH_BYTES = 3072
    };
    size_t lead = vb_divide_up(PREFETCH_BYTES, dimension * sizeof(float));
    /* Touching rows early overlaps the walks of their page tables. */
    for (size_t row = 0; row < VB_MIN(count, LOOK_AHEAD); row++)
        __builtin_prefetch(rows[row]);
    vb_ruler ruler = vb_ruler_from(metric, query, dimension);
    for (size_t row = 0; row < count; row++) {
        __builtin_prefetch(rows[VB_MIN(row + LOOK_AHEAD, count - 1)]);
        out[row] = vb_ruler_measure(&ruler, rows[row], rows[VB_MIN(row + lead, count - 1)]);
    }
}
