/* The local file system. */
#ifndef VB_IO_LOCAL_H
#define VB_IO_LOCAL_H

#include "io/io.h"

/* Takes plain paths and `file:` locations, and refuses other schemes by name. Needs no release. */
vb_io *vb_local_io(void);

/* The plain path within `location`, or NULL if it belongs to another store. `/p`, `file:/p`,
 * `file:///p` and `file://localhost/p` all give `/p`. As in other Iceberg engines, nothing is
 * percent-decoded. */
const char *vb_local_path(const char *location);

/* Makes a folder and its missing parents, so that they survive power loss. */
vb_status vb_local_make_folder(const char *path, vb_error *error);

/* Opens a file with no name in TMPDIR, to read and write. It is gone once it is closed. */
vb_status vb_local_temporary_file(int *descriptor, vb_error *error);

#endif
