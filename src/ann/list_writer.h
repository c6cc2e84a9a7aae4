/* Writing a builder's entries as lists, in the order of their cells. */
#ifndef VB_ANN_LIST_WRITER_H
#define VB_ANN_LIST_WRITER_H

#include "ann/calibrate.h"

/* Empties the shelf of entries, shows each list to `calibration`, and sets a checksum for each cell
 * that has one. A write of no bytes only says that the work goes on. */
vb_status vb_write_lists(uint32_t *checksums, vb_ann_builder *builder, vb_calibration *calibration,
                         vb_ann_sink sink, vb_error *error);

#endif
