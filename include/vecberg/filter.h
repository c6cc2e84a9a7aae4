/* Filters: the text of an SQL WHERE clause, and the values of its `:name` parameters. A parameter
 * is never parsed as SQL, so it may hold anything that a user typed. */
#ifndef VECBERG_FILTER_H
#define VECBERG_FILTER_H

#include <stdint.h>

#include <vecberg/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum vb_param_type {
    VB_PARAM_NULL,
    VB_PARAM_BOOLEAN, /* `integer` */
    VB_PARAM_INTEGER, /* `integer` */
    VB_PARAM_REAL,    /* `real` */
    VB_PARAM_DECIMAL, /* `data`: an exact number of any size, such as "12.50" */
    VB_PARAM_TEXT,    /* `data`: read in the type that it meets, so also a date, time or UUID */
    VB_PARAM_BYTES,   /* `data` */
    VB_PARAM_LIST,    /* `items`, which are not lists: for `id IN :ids`, or to set a list */
} vb_param_type;

typedef struct vb_param {
    const char *name; /* without the colon; unused in the items of a list */
    vb_param_type type;
    union {
        int64_t integer;
        double real;
        const char *data; /* need not be terminated */
        const struct vb_param *items;
    };
    size_t size; /* the bytes of `data`, or the number of `items` */
} vb_param;

/* Those that the text does not use are ignored. */
typedef struct vb_params {
    const vb_param *items;
    size_t count;
} vb_params;

/* All zero is no filter. Empty text is an error. */
typedef struct vb_filter {
    const char *text;
    vb_params params;
} vb_filter;

#ifdef __cplusplus
}
#endif

#endif
