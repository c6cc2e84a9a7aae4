/* What metadata alone says of a filter, at each level: manifest, file and row group. */
#ifndef VB_ICEBERG_SCAN_PRUNE_H
#define VB_ICEBERG_SCAN_PRUNE_H

#include "iceberg/scan/file_reader.h"

bool vb_manifest_may_match(const vb_manifest *manifest, const vb_partition_spec *spec,
                           const vb_expr *filter);

/* How many of the file's rows, deleted or not, match. */
vb_verdict vb_judge_file(const vb_data_file *file, const vb_partition_spec *spec,
                         const vb_expr *filter);

vb_verdict vb_judge_row_group(const vb_file_reader *reader, size_t group, const vb_expr *filter);

#endif
