/* Numbers of mixed types. Results are long, decimal or double, whichever the operands need. */
#ifndef VB_EXPR_NUMBER_H
#define VB_EXPR_NUMBER_H

#include "column/value.h"

/* A value that is not null, with its type. */
typedef struct vb_operand {
    const vb_field *field;
    vb_value value;
} vb_operand;

/* The type of the result of an operator; '+' also gives one that holds both operands. False if a
 * decimal would need too many digits after the point. */
bool vb_number_type(vb_field *out, int symbol, const vb_field *a, const vb_field *b);

/* Each is NULL, or why there is no such result. */
const char *vb_number_compute(vb_value *out, const vb_field *type, int symbol, vb_operand a,
                              vb_operand b);

/* To a long, a double or a decimal, which is rounded half away from zero. Only integers become
 * longs. */
const char *vb_number_cast(vb_value *out, const vb_field *type, vb_operand number);

/* Whether vb_operand_compare takes such a pair. */
bool vb_kinds_compare(vb_kind a, vb_kind b);

/* As vb_value_compare, also between types of numbers and between units of time. */
int vb_operand_compare(vb_operand a, vb_operand b);

/* Where a number lies among those of an int, long or decimal type. */
typedef enum vb_fit {
    VB_FIT_EXACT,
    VB_FIT_BETWEEN, /* just above the value given */
    VB_FIT_BELOW,   /* below all */
    VB_FIT_ABOVE,   /* above all, as NaN is */
} vb_fit;

/* False if `text` is not a number. */
bool vb_number_fit(vb_fit *fit, vb_value *out, const vb_field *type, vb_bytes text);

/* Moves to the neighbouring value of a type that is held as an integer. False if there is none. */
bool vb_number_step(vb_value *value, const vb_field *type, int step);

#endif
