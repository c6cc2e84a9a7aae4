/* Writes position deletes: a Parquet file for each data file, or in version 3 a deletion vector. */
#ifndef VB_ICEBERG_WRITE_DELETE_WRITER_H
#define VB_ICEBERG_WRITE_DELETE_WRITER_H

#include "iceberg/write/picks.h"

/* Appends to `out`, for each pick in turn, a delete file that removes all of its file's rows but
 * the picked ones. Each pick has some rows and not all. The files are synced; a failure leaves
 * none. */
vb_status vb_delete_files_write(vb_data_files *out, vb_arena *arena,
                                const vb_data_writer_options *options, const vb_picks *remaining,
                                vb_error *error);

/* Whether `deletes` can apply to no other file than `file`. */
bool vb_deletes_only_from(const vb_data_file *deletes, const vb_data_file *file);

#endif
