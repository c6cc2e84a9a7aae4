/* How a snapshot names its index: by keys of its summary. */
#ifndef VB_VECTOR_BINDING_H
#define VB_VECTOR_BINDING_H

#include "iceberg/spec/metadata.h"

#define VB_INDEX_VERSION_KEY "vector.index.version"
#define VB_INDEX_PUFFIN_KEY "vector.index.puffin"
#define VB_INDEX_COVERS_KEY "vector.index.covers"

typedef struct vb_binding {
    const char *root; /* the name of the root Puffin; NULL if there is no binding */
    int64_t version;
    const vb_snapshot *declared_by; /* NULL if it comes from the table's properties */
} vb_binding;

/* The version in the snapshot's own summary, or 0. */
int64_t vb_binding_version(const vb_snapshot *snapshot);

/* What a reader may use at `snapshot`, which may be NULL: its own binding or, as other engines drop
 * the keys, that of its nearest ancestor. */
vb_binding vb_binding_at(const vb_metadata *metadata, const vb_snapshot *snapshot);

/* The latest binding of `main`, which writers repeat in the table's properties. */
vb_binding vb_binding_latest(const vb_metadata *metadata);

/* What a child of `parent` inherits. If expiry has cut the line, that is the latest binding: a
 * segment is right for any snapshot that holds its files, and the child declares it anew. */
vb_binding vb_binding_to_carry(const vb_metadata *metadata, const vb_snapshot *parent);

/* Sets the keys in a summary, or in changes to the table's properties. A NULL root removes them. */
vb_status vb_binding_write(vb_properties *keys, vb_arena *arena, vb_binding binding,
                           vb_error *error);

#endif
