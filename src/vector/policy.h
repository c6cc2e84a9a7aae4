/* What upkeep an index is due. It looks at the root's counts alone, so asking costs next to
 * nothing. */
#ifndef VB_VECTOR_POLICY_H
#define VB_VECTOR_POLICY_H

#include "vector/root.h"

/* The fate of a segment. Those with the same fate above these are merged into one. */
enum {
    VB_SEGMENT_STAYS,
    VB_SEGMENT_IS_ENCODED_AGAIN,
    VB_FIRST_MERGE,
};

typedef struct vb_due {
    const char *retrain; /* why all rows get a new model, or NULL; nothing else is then due */
    bool encodes;        /* the files that no segment serves */
    size_t *fates;       /* one for each segment */
    size_t fate_end;     /* one past the last merge */
    bool is_any;
} vb_due;

#define VB_ANY_EFFORT INT64_MAX

/* The rows that upkeep may encode after a write of `written_rows`. */
int64_t vb_upkeep_allowance(int64_t written_rows, size_t dimension);

/* `unserved_rows` are those of live files that no segment holds. With VB_ANY_EFFORT it is also more
 * thorough. */
vb_status vb_index_due(vb_due *out, vb_arena *arena, const vb_index_entry *index,
                       int64_t unserved_rows, int64_t allowance, vb_error *error);

#endif
