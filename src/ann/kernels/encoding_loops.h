/* Kernels that encode residuals with a row in each lane, so that no sum or comparison has to cross
 * lanes. */
#ifndef VB_ANN_KERNELS_ENCODING_LOOPS_H
#define VB_ANN_KERNELS_ENCODING_LOOPS_H

#include <math.h>

#include "ann/kernels/lanes.h"

enum {
    CODEWORDS_AT_ONCE = VECTOR_BYTES == 64 ? VB_CODEWORDS : VB_CODEWORDS / 2,
};

INLINE void turn_centroids(float *out, const vb_rough *centroids, size_t count)
{
    floats factors = {0};
    for (size_t row = 0; row < LANES; row++)
        factors[row] = centroids[row].factor;
    for (size_t first = 0; first < count; first += LANES) {
        ints square[LANES];
        UNROLLED
        for (size_t row = 0; row < LANES; row++)
            square[row] = load_bytes(centroids[row].values + first);
        transpose(square);
        UNROLLED
        for (size_t at = 0; at < LANES; at++)
            store_floats(out + (first + at) * VB_PANEL, to_floats(square[at]) * factors);
    }
}

/* Returns the squared lengths. */
INLINE floats turn_offsets(float *out, const vb_words *rows, const float *centroids, size_t count)
{
    floats factors = {0};
    floats squares[2] = {{0}};
    for (size_t row = 0; row < LANES; row++)
        factors[row] = rows[row].factor;
    for (size_t first = 0; first < count; first += LANES) {
        ints square[LANES];
        UNROLLED
        for (size_t row = 0; row < LANES; row++)
            square[row] = load_words(rows[row].values + first);
        transpose(square);
        UNROLLED
        for (size_t at = 0; at < LANES; at++) {
            size_t place = (first + at) * VB_PANEL;
            floats offsets =
                multiply_add(to_floats(square[at]), factors, -load_floats(centroids + place));
            store_floats(out + place, offsets);
            squares[at % 2] = multiply_add(offsets, offsets, squares[at % 2]);
        }
    }
    return squares[0] + squares[1];
}

static void subtract(vb_residuals *out, const vb_words *rows, const vb_rough *centroids,
                     size_t count)
{
    for (size_t row = 0; row < VB_PANEL; row += LANES) {
        float *directions = out->directions + row;
        turn_centroids(out->centroids + row, centroids + row, count);
        floats lengths = turn_offsets(directions, rows + row, out->centroids + row, count);
        for (size_t lane = 0; lane < LANES; lane++)
            lengths[lane] = sqrtf(lengths[lane]);
        store_floats(out->lengths + row, lengths);
        floats shortest = splat(1e-17F);
        floats factors = (floats)((lengths > shortest) & (ints)(1 / greater(lengths, shortest)));
        for (size_t at = 0; at < count * VB_PANEL; at += VB_PANEL)
            store_floats(directions + at, load_floats(directions + at) * factors);
    }
}

/* Each loss carries its codeword's number in its last bits. The base keeps it off zero, where those
 * bits would make a subnormal. */
INLINE ints nearest_codewords(const vb_codebook *codebook, size_t code, const float *directions)
{
    vb_span span = codebook->spans[code];
    floats least[2] = {splat(INFINITY), splat(INFINITY)};
    UNROLLED
    for (size_t first = 0; first < VB_CODEWORDS; first += CODEWORDS_AT_ONCE) {
        floats losses[CODEWORDS_AT_ONCE];
        UNROLLED
        for (size_t word = 0; word < CODEWORDS_AT_ONCE; word++)
            losses[word] = splat(codebook->base_losses[code * VB_CODEWORDS + first + word]);
        for (size_t at = span.first; at < (size_t)span.first + span.count; at++) {
            floats opposite = -load_floats(directions + at * VB_PANEL);
            const float *values = codebook->values + at * VB_CODEWORDS + first;
            UNROLLED
            for (size_t word = 0; word < CODEWORDS_AT_ONCE; word++)
                losses[word] = multiply_add(opposite, splat(values[word]), losses[word]);
        }
        UNROLLED
        for (size_t word = 0; word < CODEWORDS_AT_ONCE; word++) {
            ints numbered = ((ints)losses[word] & -VB_CODEWORDS) | (int32_t)(first + word);
            least[word % 2] = lesser((floats)numbered, least[word % 2]);
        }
    }
    return (ints)lesser(least[0], least[1]) & (VB_CODEWORDS - 1);
}

static void encode(vb_coded *restrict out, const vb_codebook *codebook,
                   const vb_residuals *residuals)
{
    floats along_direction[PANEL_VECTORS] = {{0}};
    floats along_centroid[PANEL_VECTORS] = {{0}};
    for (size_t part = 0; part < PANEL_VECTORS; part++) {
        const float *directions = residuals->directions + part * LANES;
        const float *centroids = residuals->centroids + part * LANES;
        uints group = {0};
        for (size_t code = 0; code < codebook->codes; code++) {
            ints words = nearest_codewords(codebook, code, directions);
            group = group >> 4 | (uints)words << 28;
            store_ints(out->codes[code / VB_CODE_GROUP] + part * LANES, (ints)group);
            vb_span span = codebook->spans[code];
            for (size_t at = span.first; at < (size_t)span.first + span.count; at++) {
                floats coded = choose(codebook->values + at * VB_CODEWORDS, words);
                along_direction[part] += coded * load_floats(directions + at * VB_PANEL);
                along_centroid[part] += coded * load_floats(centroids + at * VB_PANEL);
            }
        }
    }
    memcpy(out->along_direction, along_direction, sizeof along_direction);
    memcpy(out->along_centroid, along_centroid, sizeof along_centroid);
}

#endif
