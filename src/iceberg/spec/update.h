/* Makes the next version of a table's metadata. A change is a JSON array of the updates that
 * Iceberg's REST protocol defines, so that any catalog can either apply it or send it. */
#ifndef VB_ICEBERG_SPEC_UPDATE_H
#define VB_ICEBERG_SPEC_UPDATE_H

#include "iceberg/spec/metadata.h"

/* Appends an update, given as for json_pack. */
vb_status vb_updates_add(json_t *updates, vb_error *error, const char *format, ...);

/* Appends the updates that make `changes` to the properties of `base`, if any would differ.
 * `format-version` upgrades the table. */
vb_status vb_updates_add_properties(json_t *updates, const vb_metadata *base,
                                    const vb_properties *changes, vb_error *error);

/* The `format-version` among `properties`, which may be NULL, or else `fallback`. */
vb_status vb_format_version_of(int *out, const vb_properties *properties, int fallback,
                               vb_error *error);

/* Appends the update that creates or moves a ref. */
vb_status vb_updates_add_ref(json_t *updates, const vb_ref *ref, vb_error *error);

/* The version after `base`, with a new file name, not yet stored. What the updates do not touch
 * is copied as text, whether or not it is known here. */
vb_status vb_metadata_apply(const vb_metadata **out, const vb_metadata *base, const json_t *updates,
                            vb_error *error);

typedef struct vb_table_definition {
    const vb_schema *schema;         /* from vb_schema_new */
    const vb_partition_spec *spec;   /* from vb_partition_spec_new, or NULL */
    const vb_properties *properties; /* or NULL; `format-version` is 2 unless it is set here */
    const char *location;            /* NULL leaves it to the catalog */
} vb_table_definition;

/* The first version of a table that has a location, not yet stored. */
vb_status vb_metadata_new(const vb_metadata **out, const vb_table_definition *definition,
                          vb_error *error);

/* Writes it to its file. */
vb_status vb_metadata_store(const vb_metadata *metadata, vb_io *io, vb_error *error);

#endif
