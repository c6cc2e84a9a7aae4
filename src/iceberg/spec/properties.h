/* Text settings: table properties, snapshot summaries and the configuration of a catalog. */
#ifndef VB_ICEBERG_SPEC_PROPERTIES_H
#define VB_ICEBERG_SPEC_PROPERTIES_H

#include "base/json.h"
#include "base/pairs.h"

/* In a list of changes, a NULL value removes the key. */
typedef vb_pair vb_setting;

/* All zero is empty. Keys are unique. */
typedef vb_pair_list vb_properties;

/* The value, or NULL. Accepts NULL `properties`. */
const char *vb_properties_get(const vb_properties *properties, const char *key);

/* Each gives `fallback` for a missing key, and refuses a value of another type, naming the key. */
vb_status vb_properties_integer(int64_t *out, const vb_properties *properties, const char *key,
                                int64_t fallback, vb_error *error);
vb_status vb_properties_boolean(bool *out, const vb_properties *properties, const char *key,
                                bool fallback, vb_error *error);

/* Refuses a value that engines would fail on later: Iceberg's own keys tell their type by their
 * ending. */
vb_status vb_properties_check(const vb_properties *properties, vb_error *error);

/* Adds or replaces a key, copying both texts into `arena`. */
vb_status vb_properties_set(vb_properties *properties, vb_arena *arena, const char *key,
                            const char *value, vb_error *error);
vb_status vb_properties_set_integer(vb_properties *properties, vb_arena *arena, const char *key,
                                    int64_t value, vb_error *error);

/* Sets each key of `other`, which may be NULL. */
vb_status vb_properties_set_all(vb_properties *properties, vb_arena *arena,
                                const vb_properties *other, vb_error *error);

/* Reads an object, or NULL, borrowing its strings. Numbers and booleans become their text. */
vb_status vb_properties_from_json(vb_properties *out, vb_arena *arena, const json_t *object,
                                  vb_error *error);

/* An object of the keys that have values, owned by `arena`. */
vb_status vb_properties_to_json(json_t **out, vb_arena *arena, const vb_properties *properties,
                                vb_error *error);

#endif
