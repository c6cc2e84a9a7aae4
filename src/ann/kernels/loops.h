/* Every kernel, for the file of an instruction set to include after its primitives. */
#ifndef VB_ANN_KERNELS_LOOPS_H
#define VB_ANN_KERNELS_LOOPS_H

#include "ann/kernels/code_loops.h"
#include "ann/kernels/encoding_loops.h"
#include "ann/kernels/float_loops.h"
#include "ann/kernels/integer_loops.h"
#include "ann/kernels/key_loops.h"
#include "ann/kernels/tile_loops.h"

#define KERNELS(set_name)                                                                          \
    {                                                                                              \
        .name = (set_name), .dot = dot, .squared_distance = squared_distance,                      \
        .dot_and_square = dot_and_square, .centre = centre, .extent = extent,                      \
        .add_scaled = add_scaled, .add_bytes = add_bytes, .round_to_words = round_to_words,        \
        .round_difference = round_difference, .round_to_bytes = round_to_bytes,                    \
        .smallest = smallest, .least_few = least_few, .least_by_place = least_by_place,            \
        .not_above = not_above, .below_limits = below_limits, .count_below = count_below,          \
        .cut = cut, .collect = collect, .multiply = multiply, .multiply_rough = multiply_rough,    \
        .lower = lower, .sum_bytes = sum_bytes, .multiply_bytes = multiply_bytes,                  \
        .dot_bytes = dot_bytes, .dot_picked = dot_picked, .subtract = subtract, .encode = encode,  \
        .tabulate = tabulate, .scan = scan_list,                                                   \
    }

#endif
