/* What a restricted handle may reach.
 *
 * Such a handle holds nothing but its access and the whole handle, and vb_table_pin refuses it. So
 * a call is closed to it until it asks for vb_table_whole, and it must then apply the access. Each
 * function here takes a NULL access as one that allows everything. */
#ifndef VB_API_ACCESS_H
#define VB_API_ACCESS_H

#include "api/handle.h"
#include "column/batch.h"

typedef struct vb_access {
    vb_arena arena; /* holds this struct too */
    vb_restriction restriction;
    vb_bytes key; /* equal only for equal restrictions, and the start of no other key */
} vb_access;

/* An access as it applies to one state of the table. */
typedef struct vb_sight {
    const vb_access *access;
    const vb_schema *whole;
    const vb_schema *current; /* whose names the restriction uses */
    const vb_schema *schema;  /* `whole` without the hidden columns */
} vb_sight;

/* Allocates nothing unless columns are hidden. */
vb_status vb_sight_of(vb_sight *out, vb_arena *arena, const vb_access *access,
                      const vb_table_state *state, vb_error *error);

/* Fails if the rows of `state` may have been withdrawn from the access since. */
vb_status vb_access_check_read(const vb_access *access, const vb_table_state *state,
                               vb_error *error);

static inline bool vb_access_hides_columns(const vb_access *access)
{
    return access && access->restriction.columns.count;
}

/* The rows that are allowed and match `filter`, which may be NULL and sees no hidden column. */
vb_status vb_sight_filter(const vb_expr **out, vb_arena *arena, const vb_sight *sight,
                          const vb_filter *filter, vb_error *error);

/* Selected names that mean in the whole schema what `selected` means in the visible one. */
vb_status vb_sight_select(vb_names *out, vb_arena *arena, const vb_sight *sight, vb_names selected,
                          vb_error *error);

/* The same for the name of a vector column, which may be NULL. */
vb_status vb_sight_vector_column(const char **name, vb_arena *arena, const vb_sight *sight,
                                 const vb_metadata *metadata, vb_error *error);

/* Fails unless rows with the columns of `incoming` can be written without a hidden one. */
vb_status vb_sight_check_incoming(const vb_sight *sight, const vb_field *incoming, vb_error *error);

/* Fails if columns are hidden, which writing whole rows in place of others would clear. */
vb_status vb_sight_check_replacing(const vb_sight *sight, vb_error *error);

/* Puts the access before `key`, so that what is kept under it serves no other. */
vb_status vb_access_qualify(vb_bytes *key, vb_arena *arena, const vb_access *access,
                            vb_error *error);

/* Returns `status`. A message that could name files or count other rows goes to the log instead. */
vb_status vb_access_conceal(const vb_access *access, vb_status status, vb_error *error);

/* The same for the errors of a stream, which it takes, also on failure. */
vb_status vb_access_conceal_stream(vb_stream **rows, const vb_access *access, vb_error *error);

#endif
