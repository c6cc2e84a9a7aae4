/* What a fingerprint stands for. It is a key to look up and never proof: the canonical bytes of all
 * the schemas that it finds are compared. */
#ifndef VB_REGISTRY_OUTCOME_H
#define VB_REGISTRY_OUTCOME_H

#include <vecberg/registry.h>

#include "registry/avsc.h"

typedef enum vb_outcome {
    VB_HIT,       /* all that have it decode alike */
    VB_MISS,      /* none has it */
    VB_AMBIGUOUS, /* they differ in logical types */
    VB_COLLISION, /* they differ in canonical bytes, from each other or from what the client knows
                   */
    VB_OUTCOME_COUNT,
} vb_outcome;

extern const char *const vb_outcome_names[VB_OUTCOME_COUNT];

typedef struct vb_candidate {
    int32_t id;
    const vb_canonicalizer *canonicalizer;
    vb_schema_keys keys;
    const char *meaning;
} vb_candidate;

typedef VB_LIST(vb_candidate) vb_candidates;

/* Checks what a client sent, puts digests in lower case, and works them out from `canonical`. */
vb_status vb_negotiation_read(vb_negotiation *out, vb_arena *arena, const json_t *body,
                              vb_error *error);

/* The weakest digest is the one looked up, as it is the one that messages will carry. */
const char *vb_negotiation_key(const vb_negotiation *known);

/* Among the candidates of one canonicalizer, or with NULL of all. */
vb_outcome vb_outcome_of(const vb_negotiation *known, const vb_candidates *candidates,
                         const vb_canonicalizer *only);

/* The report of vb_registry_negotiate. */
vb_status vb_outcome_report(json_t **out, vb_arena *arena, vb_outcome outcome,
                            const vb_candidates *candidates, vb_error *error);

/* Telemetry. A fallback is an answer by other means than the usual, for `reason`. */
void vb_record_conflict(const char *fingerprint, const char *client);
void vb_record_fallback(const char *reason, const char *fingerprint, const char *client);

#endif
