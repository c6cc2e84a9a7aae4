/* What a table's `write.*` properties ask of new files. */
#ifndef VB_ICEBERG_WRITE_SETTINGS_H
#define VB_ICEBERG_WRITE_SETTINGS_H

#include "base/map.h"
#include "iceberg/spec/metadata.h"
#include "parquet/writer.h"

typedef struct vb_metrics_mode {
    bool counts;
    bool bounds;
    size_t truncate; /* 0: bounds are kept whole */
} vb_metrics_mode;

typedef struct vb_write_settings {
    vb_parquet_options parquet;
    int64_t target_file_size;
    const char *folder;
    bool hashed_paths;
    bool partitioned_paths;
    vb_map metrics_modes; /* from a primitive's field id to its vb_metrics_mode */
} vb_write_settings;

/* Refuses a table whose files must be of a kind that is not written here. */
vb_status vb_write_settings_read(vb_write_settings *out, vb_arena *arena,
                                 const vb_metadata *metadata, vb_error *error);

/* Fields outside the table's schema, such as those of delete files, keep their metrics whole. */
vb_metrics_mode vb_write_settings_metrics(const vb_write_settings *settings, int32_t field_id);

/* A path that no file has, for a partition of `spec`, which may be NULL. */
vb_status vb_write_settings_new_path(const char **out, vb_arena *arena,
                                     const vb_write_settings *settings,
                                     const vb_partition_spec *spec, const vb_value *partition,
                                     const char *suffix, vb_error *error);

#endif
