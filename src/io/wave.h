/* Ranges of any files that are fetched in one round trip, for code that then reads them one at a
 * time: add the ranges, fetch, and read through views. */
#ifndef VB_IO_WAVE_H
#define VB_IO_WAVE_H

#include "io/io.h"

/* Start with `arena` set, which holds the bytes and the views, and all else zero. */
typedef struct vb_wave {
    vb_arena *arena;
    VB_LIST(vb_read) reads;
} vb_wave;

/* Ranges may repeat and overlap. Those of local files, which gain nothing, are left out. */
vb_status vb_wave_add(vb_wave *wave, vb_file *file, uint64_t offset, uint64_t size,
                      vb_error *error);

/* Call it once, after the last range is added and before a view is read. After a failure, the views
 * go to the files for everything. */
vb_status vb_wave_fetch(vb_wave *wave, vb_error *error);

/* A file that reads from the wave what that holds, and all else from `file`. It borrows both, and
 * needs no closing. */
vb_status vb_wave_view(vb_file **out, const vb_wave *wave, vb_file *file, vb_error *error);

#endif
