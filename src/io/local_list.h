/* Walks a local folder. */
#ifndef VB_IO_LOCAL_LIST_H
#define VB_IO_LOCAL_LIST_H

#include "io/io.h"

/* As vb_io_list. `path` points to the plain path within `folder`. */
vb_status vb_local_list(const char *folder, const char *path, vb_list_fn visit, void *context,
                        vb_error *error);

#endif
