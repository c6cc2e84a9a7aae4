/* The inner loops. Each is written once, in the headers beside this one, over the primitives that
 * a file for each instruction set defines. No pointer needs alignment. */
#ifndef VB_ANN_KERNELS_KERNELS_H
#define VB_ANN_KERNELS_KERNELS_H

#include "base/arithmetic.h"
#include "base/bytes.h"

enum {
    VB_PANEL = 16,      /* columns of a matrix that are interleaved */
    VB_PADDING = 32,    /* a "padded" array has zeros up to a multiple of this many items */
    VB_CODEWORDS = 16,  /* values of a 4-bit code */
    VB_CODE_GROUP = 8,  /* codes come in multiples of this */
    VB_MAX_CODES = 256, /* so that a row's table entries add up within 16 bits */
    VB_BLOCK_ROWS = 32, /* entries of a list that are scanned together */
    VB_ROUGH_ZERO = 64,
    VB_CACHE_LINE = 64,
};

/* Columns of integers, VB_PANEL to a panel. A panel holds the first two values of each column, then
 * the next two, and so on, so a product needs no sum across lanes. The product of a vector and
 * column c is reported as biases[c] + scales[c] * product. */
typedef struct vb_panels {
    void *values;
    size_t value_size; /* of int16_t or int8_t */
    float *scales;
    float *biases;
    size_t pairs; /* of values in a column */
    size_t count; /* of panels */
} vb_panels;

/* A vector as `factor` times 16-bit integers, whose length is at most about 2^15. */
typedef struct vb_words {
    const int16_t *values;
    float factor;
} vb_words;

/* A vector as `factor` times signed bytes, with zeros up to a multiple of four. */
typedef struct vb_rough {
    const int8_t *values;
    float factor;
    int32_t sum;  /* of the values */
    float square; /* the squared length */
} vb_rough;

/* As vb_panels, but with four values of a column side by side, each from -63 to 63 and stored with
 * VB_ROUGH_ZERO added. At seven bits, no instruction set's sum of two products saturates. */
typedef struct vb_rough_panels {
    uint8_t *values;
    float *scales;
    float *biases;
    size_t quads; /* of values in a column */
    size_t count; /* of panels */
} vb_rough_panels;

/* The dimensions that one code stands for. */
typedef struct vb_span {
    uint16_t first;
    uint16_t count;
} vb_span;

typedef struct vb_codebook {
    size_t codes;
    vb_span *spans;
    float *values;      /* [dimension][codeword] */
    float *base_losses; /* [code][codeword]: one more than half the codeword's squared length */
} vb_codebook;

/* A vector's product with a coded row is about base + step * the sum of the row's entries. */
typedef struct vb_code_table {
    float base;
    float step;
    size_t codes;
    _Alignas(VB_CACHE_LINE) uint8_t entries[]; /* [code][codeword] */
} vb_code_table;

/* What follows the codes in a block. A factor holds two floats cut to their upper 16 bits: the
 * scale of the codes above, and the weight of the uncoded dimensions below. */
typedef struct vb_block_terms {
    float biases[VB_BLOCK_ROWS];
    uint32_t factors[VB_BLOCK_ROWS];
    uint32_t ordinals[VB_BLOCK_ROWS];
} vb_block_terms;

/* An entry's key is cell_key + bias - 2 * (scale * product + weight * tail). */
typedef struct vb_list_scan {
    const vb_code_table *table;
    float cell_key;
    float tail;
    uint32_t first_id;      /* added to ordinals */
    const uint8_t *allowed; /* NULL, or a bit for each ordinal */
    bool mask_is_dense;
} vb_list_scan;

/* Keys and their ids, in no order. Both arrays have room for VB_PANEL more than they hold. */
typedef struct vb_pool {
    float *keys;
    uint32_t *ids;
    size_t count;
    float limit; /* only keys below it are added */
} vb_pool;

/* In each place of a panel, the least product so far and its column. */
typedef struct vb_least {
    float keys[VB_PANEL];
    uint32_t columns[VB_PANEL];
} vb_least;

/* VB_PANEL rows, each as seen from a centroid, side by side. */
typedef struct vb_residuals {
    float *directions; /* [dimension][row]: unit or zero */
    float *centroids;  /* likewise */
    float lengths[VB_PANEL];
} vb_residuals;

/* Their codes, and the products of each one's coded form with its direction and its centroid. */
typedef struct vb_coded {
    uint32_t codes[VB_MAX_CODES / VB_CODE_GROUP][VB_PANEL]; /* the first in the lowest bits */
    float along_direction[VB_PANEL];
    float along_centroid[VB_PANEL];
} vb_coded;

typedef struct vb_extent {
    float square; /* the squared length */
    float peak;   /* the largest magnitude */
} vb_extent;

typedef struct vb_kernels {
    const char *name;

    /* Sums over `count` floats, which prefetch as many from `ahead`. */
    float (*dot)(const void *a, const void *b, size_t count, const void *ahead);
    float (*squared_distance)(const void *a, const void *b, size_t count, const void *ahead);
    /* Also gives b's square, bit for bit as `dot` would. */
    float (*dot_and_square)(float *square, const void *a, const void *b, size_t count,
                            const void *ahead);

    /* out = (in * before - centre) * after. `out` and `centre` are padded. */
    vb_extent (*centre)(float *out, const void *in, float before, const float *centre, float after,
                        size_t count);

    /* In the rest, `count` is a multiple of VB_PANEL. */
    vb_extent (*extent)(const float *in, size_t count);
    void (*add_scaled)(float *sum, const float *in, float factor, size_t count);
    void (*add_bytes)(float *sum, const int8_t *in, float factor, size_t count);
    void (*round_to_words)(int16_t *out, const float *in, float factor, size_t count);
    /* Rounds a - b, which must fit. */
    void (*round_difference)(int16_t *out, vb_words a, vb_rough b, size_t count);
    /* Returns the sum of the squares of the results. */
    float (*round_to_bytes)(int8_t *out, const float *in, float factor, size_t count);
    /* The position of a smallest key. */
    size_t (*smallest)(const float *keys, size_t count);
    /* The smallest key in each of the VB_PANEL places of a panel. */
    void (*least_by_place)(float *out, const float *keys, size_t count);
    /* For each of `rows` rows of `count` keys, the positions of the `wanted` smallest, but for
     * their last few bits. It spoils the keys, which have room for a multiple of VB_PANEL rows. */
    void (*least_few)(uint32_t *out, float *keys, size_t count, size_t rows, size_t wanted);
    /* Lists the positions of the keys that are not above `limit`, and returns how many. */
    size_t (*not_above)(uint32_t *out, const float *keys, float limit, size_t count);
    /* The same for the keys that are below their own limits, once `bias` is added to them. */
    size_t (*below_limits)(uint32_t *out, const float *keys, float bias, const float *limits,
                           size_t count);
    size_t (*count_below)(const float *keys, float limit, size_t count);
    /* A limit that has from `fewest` to `most` keys below it; more if equal keys force that, and
     * fewer if the rest are infinite. */
    float (*cut)(const float *keys, size_t count, size_t fewest, size_t most);
    /* Adds keys to a pool, which may be where they are. Without `ids`, positions stand in. */
    void (*collect)(vb_pool *pool, const float *keys, const uint32_t *ids, size_t count);

    /* Products of rows with the panels from `first` to `end`; row r's go to out + r * stride. */
    void (*multiply)(float *out, size_t stride, const vb_words *rows, size_t count,
                     const vb_panels *panels, size_t first, size_t end);
    /* The same with all panels, at up to twice the rate. */
    void (*multiply_rough)(float *out, size_t stride, const vb_rough *rows, size_t count,
                           const vb_rough_panels *panels);
    /* Each of the rows that `picks` names lowers its own of `least` by its products. */
    void (*lower)(vb_least *least, const vb_rough *rows, const uint32_t *picks, size_t count,
                  const vb_rough_panels *panels, size_t first, size_t end);
    int32_t (*sum_bytes)(const int8_t *bytes, size_t quads);
    /* Products of one row with all panels, which are of bytes. */
    void (*multiply_bytes)(float *out, vb_words row, const vb_panels *panels);
    /* `words` is padded, and `bytes` is read as far. Prefetches as many bytes from `ahead`. */
    int32_t (*dot_bytes)(const int16_t *words, const int8_t *bytes, size_t count,
                         const void *ahead);
    /* Products of `words` with the VB_PANEL rows of `bytes` that `picks` names. All are `count`
     * long, a multiple of VB_PADDING. */
    void (*dot_picked)(float *out, const int16_t *words, const int8_t *bytes, const uint32_t *picks,
                       size_t count);

    /* From VB_PANEL rows and as many centroids. */
    void (*subtract)(vb_residuals *out, const vb_words *rows, const vb_rough *centroids,
                     size_t count);
    /* The nearest codeword for each code. */
    void (*encode)(vb_coded *out, const vb_codebook *codebook, const vb_residuals *residuals);
    void (*tabulate)(vb_code_table *out, const vb_codebook *codebook, const float *vector);
    /* Adds entries to a pool that has room for all, and returns how many were allowed. Prefetches
     * the start of the blocks at `next`. */
    size_t (*scan)(vb_pool *pool, const vb_list_scan *scan, const uint8_t *blocks, size_t entries,
                   const void *next);
} vb_kernels;

extern const vb_kernels vb_kernels_plain, vb_kernels_avx2, vb_kernels_avx512, vb_kernels_neon;

/* The sets that this processor can run, from plain upwards, and then NULL. */
const vb_kernels *vb_kernels_supported(size_t level);

const vb_kernels *vb_kernels_in_use(void);

/* An address to prefetch. It may lie outside any object, so it is not formed as a pointer sum. */
static inline const void *vb_beyond(const void *base, size_t offset)
{
    return (const void *)((uintptr_t)base + offset); // NOLINT(*-no-int-to-ptr)
}

static inline size_t vb_padded(size_t count)
{
    return vb_round_up(count, VB_PADDING);
}

static inline size_t vb_block_size(size_t codes)
{
    return codes * VB_BLOCK_ROWS / 2 + sizeof(vb_block_terms);
}

#endif
