/* The registry's tables. Every change is one transaction, and transactions take turns among all
 * servers, so the gate judges just the state that its schema is added to. */
#ifndef VB_REGISTRY_STORE_H
#define VB_REGISTRY_STORE_H

#include "registry/exchange.h"
#include "registry/outcome.h"

struct vb_registry_store {
    vb_sql *sql;
    atomic_bool is_made;
    /* Negotiations during a migration that are yet to be added to the stored counts. */
    atomic_int_least64_t unsaved[VB_CANONICALIZER_COUNT][VB_OUTCOME_COUNT];
    atomic_int_least64_t next_save_ns;
};

/* Sets `exchange->sql` if the store has been made. Until then it reads as empty. */
vb_status vb_store_connect(vb_exchange *exchange, vb_error *error);

/* Makes the store if need be, and commits what `work` does unless it fails. */
vb_status vb_store_transact(vb_exchange *exchange, vb_handler *work, vb_error *error);

vb_status vb_store_query(vb_sql_rows *out, vb_exchange *exchange, vb_sql_statement statement,
                         vb_error *error);
vb_status vb_store_change(vb_exchange *exchange, vb_sql_statement statement, vb_error *error);

/* The first value of a query, or NULL if it has no row. */
vb_status vb_store_value(const char **out, vb_exchange *exchange, vb_sql_statement statement,
                         vb_error *error);

/* A setting of a subject, or with NULL of the registry. A NULL value is one that is not set. */
vb_status vb_setting_get(const char **out, vb_exchange *exchange, const char *subject,
                         const char *name, vb_error *error);
vb_status vb_setting_set(vb_exchange *exchange, const char *subject, const char *name,
                         const char *value, vb_error *error);

/* What holds for the exchange's subject: its own settings, else the registry's, else defaults. */
typedef struct vb_subject_settings {
    const char *level;
    const char *mode;
    const char *logical_types; /* STRICT or IGNORE */
    const vb_canonicalizer *canonicalizer;
    const vb_canonicalizer *other; /* whose keys a migration keeps too, or NULL */
    const char *migration;         /* "preparing", "comparing", "switched" or NULL */
} vb_subject_settings;

vb_status vb_settings_of_subject(vb_subject_settings *out, vb_exchange *exchange, vb_error *error);

/* Refuses if the mode is READONLY. */
vb_status vb_check_writable(vb_subject_settings *out, vb_exchange *exchange, vb_error *error);

/* Adds the schema's keys under one canonicalizer, if it has none yet. */
vb_status vb_store_keys(vb_exchange *exchange, const vb_avsc *schema, const char *id,
                        const vb_canonicalizer *canonicalizer, vb_error *error);

/* Raises the alert if another canonical form has a fingerprint of this schema. */
vb_status vb_alert_of_collisions(vb_exchange *exchange, const char *id, vb_error *error);

/* Adds `unsaved` to the stored counts. A failure only loses some counts. */
void vb_store_save_counts(vb_registry_store *store);

#endif
