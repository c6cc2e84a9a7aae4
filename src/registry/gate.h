/* The gate: may a schema become the subject's next version? */
#ifndef VB_REGISTRY_GATE_H
#define VB_REGISTRY_GATE_H

#include "registry/proposal.h"

/* Checks the level against `entries`, which has the latest first, and checks every consumer. With
 * NULL, the entries are those that the level asks for. The report is that of vb_registry_check. */
vb_status vb_gate_judge(json_t **report, vb_exchange *exchange, const vb_subject_settings *settings,
                        const vb_avsc *schema, json_t *entries, vb_error *error);

/* Adds to `breaks` all that keeps the reader from reading the writer, under their names. */
typedef struct vb_party {
    const vb_avsc *schema;
    const char *name;
} vb_party;

vb_status vb_gate_add_breaks(json_t *breaks, const vb_subject_settings *settings, vb_party writer,
                             vb_party reader, vb_error *error);

/* Fails if there are any breaks, telling as many as fit. */
vb_status vb_gate_enforce(vb_exchange *exchange, const json_t *breaks, const json_t *consumers,
                          vb_error *error);

#endif
