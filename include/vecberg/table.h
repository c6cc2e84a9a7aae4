/* Reading a table. A handle stays on its snapshot until it writes or is refreshed. Several threads
 * may read and search through one handle, while one more writes or refreshes. */
#ifndef VECBERG_TABLE_H
#define VECBERG_TABLE_H

#include <vecberg/catalog.h>
#include <vecberg/filter.h>
#include <vecberg/run.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Accepts NULL. Streams and hits that came from the table stay valid. */
VB_API void vb_table_close(vb_table *table);

/* Valid until the table is closed. */
VB_API const char *vb_table_name(const vb_table *table);

/* Moves the handle to the latest commit of any engine. */
VB_API vb_status vb_table_refresh(vb_table *table, vb_error *error);

/* The current schema. The caller releases `out`. */
VB_API vb_status vb_table_schema(struct ArrowSchema *out, vb_table *table, vb_error *error);

/* Reports are JSON, freed with vb_free. Snapshot ids in them are strings, as they do not fit a
 * double, and times are ISO 8601 in UTC.
 *
 * An object: table, location, metadata_location, format_version, snapshot_id (or null), rows (less
 * those deleted; null if the snapshot's summary cannot tell), files, key [names], partition_by
 * [text], properties {}, and columns [{id, name, type, required, dimension, metric, indexed}],
 * where the last three are null except for vector columns. */
VB_API vb_status vb_table_describe(char **json, vb_table *table, vb_error *error);

/* An array of the retained snapshots, oldest first: snapshot_id, parent_snapshot_id (or null),
 * sequence_number, committed_at, timestamp_ms, operation, added_rows, total_rows, index_version
 * (or null), current (a boolean), refs [names] and summary {}. */
VB_API vb_status vb_table_history(char **json, vb_table *table, vb_error *error);

/* Which snapshot to read. At most one member is set; all zero is the handle's own. */
typedef struct vb_read_at {
    int64_t snapshot_id;
    const char *ref;   /* a branch or a tag */
    const char *as_of; /* ISO 8601 with a zone, or milliseconds since 1970 */
} vb_read_at;

typedef struct vb_scan_options {
    vb_read_at at;
    vb_filter row_filter;
    vb_names selected_fields; /* none, or `*`: all */
    bool has_limit;
    uint64_t limit;
    int64_t *snapshot_id; /* if not NULL, gets the snapshot that is read, or 0 if there is none */
    vb_run run;           /* `progress` is called only until the stream is returned */
} vb_scan_options;

/* Streams rows in bounded memory. The caller releases `out`. `options` may be NULL. */
VB_API vb_status vb_table_scan(struct ArrowArrayStream *out, vb_table *table,
                               const vb_scan_options *options, vb_error *error);

/* Describes why a call on a stream has failed with `code`. For the library's own streams it
 * recovers the status too. */
VB_API vb_status vb_stream_error(struct ArrowArrayStream *stream, int code, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
