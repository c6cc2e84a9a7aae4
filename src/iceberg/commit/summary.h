/* The summary of a snapshot: its operation, what it changes, and the table's totals after it. */
#ifndef VB_ICEBERG_COMMIT_SUMMARY_H
#define VB_ICEBERG_COMMIT_SUMMARY_H

#include "base/map.h"
#include "iceberg/commit/commit.h"

typedef enum vb_measure {
    VB_MEASURE_DATA_FILES,
    VB_MEASURE_DELETE_FILES,
    VB_MEASURE_RECORDS,
    VB_MEASURE_BYTES,
    VB_MEASURE_POSITION_DELETES,
    VB_MEASURE_EQUALITY_DELETES,
    VB_MEASURE_POSITION_DELETE_FILES,
    VB_MEASURE_EQUALITY_DELETE_FILES,
    VB_MEASURE_DELETION_VECTORS,
    VB_MEASURE_COUNT,
} vb_measure;

typedef struct vb_measures {
    int64_t of[VB_MEASURE_COUNT];
} vb_measures;

/* All zero is empty. */
typedef struct vb_change_tally {
    vb_measures added;
    vb_measures removed;
    vb_map partitions;
} vb_change_tally;

/* Counts a file on `side`, which is the tally's `added` or `removed`. */
vb_status vb_change_tally_add(vb_change_tally *tally, vb_measures *side, const vb_attempt *attempt,
                              const vb_data_file *file, vb_error *error);

/* Refuses the keys of a caller's summary that a commit sets itself. */
vb_status vb_summary_check(const vb_properties *summary, vb_error *error);

/* In the attempt's arena. If the parent has recorded no totals, its manifests are read. */
vb_status vb_summary_make(vb_properties *out, const vb_attempt *attempt,
                          const vb_change_tally *tally, vb_error *error);

#endif
