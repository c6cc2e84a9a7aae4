/* The schema in a request's body. */
#ifndef VB_REGISTRY_PROPOSAL_H
#define VB_REGISTRY_PROPOSAL_H

#include "registry/versions.h"

typedef struct vb_proposed {
    vb_avsc *schema;
    json_t *references;   /* each with a name, a subject and a number for its version */
    const char *identity; /* a digest of the schema with all its attributes, and its references */
    json_t *extras;       /* those of metadata and ruleSet that were given */
} vb_proposed;

vb_status vb_proposed_read(vb_proposed *out, vb_exchange *exchange, vb_error *error);

/* The subject's latest entry that holds this schema and any extras that were given, or NULL. */
vb_status vb_proposed_find(json_t **out, vb_exchange *exchange, const vb_proposed *proposed,
                           bool with_deleted, vb_error *error);

/* Compact, with keys in order, so that equal values give equal texts. */
vb_status vb_stored_json(const char **out, vb_arena *arena, const json_t *json, vb_error *error);

#endif
