/* What lies behind a vb_metadata, for the files of this folder that read and write one. */
#ifndef VB_ICEBERG_SPEC_DOCUMENT_H
#define VB_ICEBERG_SPEC_DOCUMENT_H

#include <stdatomic.h>

#include "base/map.h"
#include "iceberg/spec/metadata.h"
#include "io/path.h"

enum {
    VB_NEWEST_FORMAT_VERSION = 3,
};

/* A top-level member other than the snapshots and the two logs. */
typedef struct vb_member {
    const char *name; /* as stored, with any escapes */
    vb_bytes text;
    const json_t *json;
} vb_member;

typedef struct vb_document {
    vb_metadata metadata;
    atomic_size_t references;
    vb_arena arena;
    vb_bytes text;
    VB_LIST(vb_member) members;
    VB_LIST(const vb_snapshot *) snapshots; /* each retained */
    vb_map positions;                       /* in `snapshots`, by id */
} vb_document;

static inline const vb_document *vb_document_of(const vb_metadata *metadata)
{
    return (const vb_document *)metadata;
}

/* Fills an empty document from its text. `previous` may be NULL. */
vb_status vb_document_read(vb_document *document, const vb_document *previous, vb_error *error);

/* Fills in the metadata from the members and the snapshots. */
vb_status vb_document_interpret(vb_document *document, vb_error *error);

/* Each is NULL if there is none. */
const vb_member *vb_document_member(const vb_document *document, const char *name);
const vb_map_entry *vb_document_position(const vb_document *document, int64_t snapshot_id);

#endif
