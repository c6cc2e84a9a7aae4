/* The next version of a table's metadata, while updates are applied to it. */
#ifndef VB_ICEBERG_SPEC_DRAFT_H
#define VB_ICEBERG_SPEC_DRAFT_H

#include "iceberg/spec/document.h"

typedef struct vb_draft {
    vb_arena *arena;
    const vb_metadata *base;
    int64_t now_ms;  /* never before the base's times */
    json_t *changed; /* the members that differ from the base's; null removes one */
    VB_LIST(const vb_snapshot *) added;
    vb_map removed;    /* ids of snapshots */
    int32_t schema_id; /* of the schema, and of the spec, added last */
    int32_t spec_id;
} vb_draft;

vb_status vb_draft_begin(vb_draft *draft, vb_arena *arena, const vb_metadata *base,
                         vb_error *error);

/* The present value of a member, or NULL. */
const json_t *vb_draft_get(const vb_draft *draft, const char *name);
int64_t vb_draft_integer(const vb_draft *draft, const char *name);

/* Sets a member to a value given as for json_pack. */
vb_status vb_draft_set(vb_draft *draft, const char *name, vb_error *error, const char *format, ...);

/* A member, an object or a list, whose entries may be added, replaced and removed but not changed.
 * NULL if memory has run out. */
json_t *vb_draft_edit(vb_draft *draft, const char *name, json_type type);

/* The entry of the list `name` whose member `key` is `id`, or NULL. */
const json_t *vb_draft_find(const vb_draft *draft, const char *name, const char *key, int64_t id);

/* NULL if there is none, or it has been removed. */
const vb_snapshot *vb_draft_snapshot(const vb_draft *draft, int64_t id);

/* Applies one update of the REST protocol. */
vb_status vb_draft_apply(vb_draft *draft, const json_t *update, vb_error *error);

/* Appends the whole document. */
vb_status vb_draft_write(vb_buffer *out, vb_draft *draft, vb_error *error);

#endif
