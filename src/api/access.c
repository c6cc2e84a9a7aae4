#include "api/access.h"

#include <stdlib.h>

#include "vector/definition.h"

static bool is_allowed(const vb_sight *sight, const vb_field *column)
{
    const vb_names allowed = sight->access->restriction.columns;
    const vb_field *now = vb_field_by_id(&sight->current->root, column->id);
    for (size_t i = 0; now && i < allowed.count; i++) {
        if (strcmp(allowed.items[i], now->name) == 0)
            return true;
    }
    return false;
}

vb_status vb_sight_of(vb_sight *out, vb_arena *arena, const vb_access *access,
                      const vb_table_state *state, vb_error *error)
{
    *out = (vb_sight){access, state->schema, state->metadata->schema, state->schema};
    if (!vb_access_hides_columns(access))
        return VB_OK;
    const vb_field *all = &state->schema->root;
    vb_schema *visible = vb_arena_copy(arena, state->schema, sizeof *visible);
    vb_field *columns = VB_NEW_ARRAY(arena, vb_field, all->child_count);
    VB_TRY_ALLOC(visible && columns, error);
    visible->root.children = columns;
    visible->root.child_count = 0;
    for (size_t i = 0; i < all->child_count; i++) {
        if (is_allowed(out, &all->children[i]))
            columns[visible->root.child_count++] = all->children[i];
    }
    out->schema = visible;
    /* Elsewhere, no columns would mean all. */
    return visible->root.child_count
               ? VB_OK
               : VB_FAIL(error, VB_DENIED, "the table has none of the allowed columns");
}

vb_status vb_access_check_read(const vb_access *access, const vb_table_state *state,
                               vb_error *error)
{
    if (!access || !access->restriction.row_filter.text || access->restriction.allows_past ||
        state->snapshot == state->metadata->current)
        return VB_OK;
    return VB_FAIL(error, VB_DENIED,
                   "only the latest snapshot may be read, as rows may since have been withdrawn");
}

static vb_status compile_rule(const vb_expr **out, vb_field_ids *ids, vb_arena *arena,
                              const vb_sight *sight, const vb_schema *schema, vb_error *error)
{
    VB_TRY(
        vb_expr_compile(out, arena, &sight->access->restriction.row_filter, &schema->root, error));
    return vb_expr_add_field_ids(ids, arena, *out, error);
}

/* In an earlier schema the rule's names may be those of other columns. */
static vb_status bind_rule(const vb_expr **out, vb_arena *arena, const vb_sight *sight,
                           vb_error *error)
{
    vb_field_ids then = {0};
    vb_field_ids now = {0};
    VB_TRY(compile_rule(out, &now, arena, sight, sight->current, error));
    if (sight->whole == sight->current)
        return VB_OK;
    VB_TRY(compile_rule(out, &then, arena, sight, sight->whole, error));
    if (then.count != now.count ||
        (now.count && memcmp(then.items, now.items, now.count * sizeof *now.items) != 0))
        return VB_FAIL(error, VB_INVALID_INPUT, "its columns had other names at that snapshot");
    return VB_OK;
}

vb_status vb_sight_filter(const vb_expr **out, vb_arena *arena, const vb_sight *sight,
                          const vb_filter *filter, vb_error *error)
{
    *out = NULL;
    if (filter)
        VB_TRY(vb_expr_compile(out, arena, filter, &sight->schema->root, error));
    if (!sight->access || !sight->access->restriction.row_filter.text)
        return VB_OK;
    const vb_expr *rule;
    vb_status status = bind_rule(&rule, arena, sight, error);
    if (status == VB_OK)
        return vb_expr_and(out, arena, rule, *out, error);
    if (status == VB_NO_MEMORY)
        return status;
    /* The message quotes the filter, whose values may be secret. */
    VB_LOG(VB_LOG_WARNING, "unfit_row_filter", VB_LOG_NUMBER("schema_id", sight->whole->id));
    return VB_FAIL(error, VB_DENIED, "the filter of the allowed rows does not fit the table");
}

/* A name can mean another field among all columns, as when two differ only in letter case. */
static vb_status check_name(const vb_sight *sight, const char *name, vb_error *error)
{
    const vb_field *seen;
    const vb_field *meant;
    VB_TRY(vb_field_resolve(&seen, &sight->schema->root, name, error));
    if (vb_field_resolve(&meant, &sight->whole->root, name, error) != VB_OK ||
        meant->id != seen->id)
        return VB_FAIL(error, VB_INVALID_INPUT, "write \"%s\" as \"%s\"", name, seen->name);
    return VB_OK;
}

vb_status vb_sight_select(vb_names *out, vb_arena *arena, const vb_sight *sight, vb_names selected,
                          vb_error *error)
{
    *out = selected;
    if (!sight->access)
        return VB_OK;
    bool wants_all = selected.count == 0;
    for (size_t i = 0; i < selected.count; i++) {
        if (strcmp(selected.items[i], "*") == 0)
            wants_all = true;
        else /* which also keeps out `_file` and `_pos` */
            VB_TRY(check_name(sight, selected.items[i], error));
    }
    if (!wants_all)
        return VB_OK;
    const vb_field *root = &sight->schema->root;
    const char **names = VB_NEW_ARRAY(arena, const char *, root->child_count);
    VB_TRY_ALLOC(names, error);
    for (size_t i = 0; i < root->child_count; i++) {
        names[i] = root->children[i].name;
        if (strcmp(names[i], "*") == 0)
            return VB_FAIL(error, VB_DENIED, "a column is called \"*\"; select columns by name");
    }
    *out = (vb_names){names, root->child_count};
    return VB_OK;
}

vb_status vb_sight_vector_column(const char **name, vb_arena *arena, const vb_sight *sight,
                                 const vb_metadata *metadata, vb_error *error)
{
    if (!vb_access_hides_columns(sight->access))
        return VB_OK;
    vb_vector_definitions definitions;
    vb_vector_definition chosen;
    VB_TRY(vb_vector_definitions_read(&definitions, arena, &metadata->properties, sight->schema,
                                      error));
    VB_TRY(vb_vector_definition_choose(&chosen, &definitions, sight->schema, *name, error));
    *name = chosen.field->name;
    return VB_OK;
}

vb_status vb_sight_check_incoming(const vb_sight *sight, const vb_field *incoming, vb_error *error)
{
    if (!vb_access_hides_columns(sight->access))
        return VB_OK;
    for (size_t i = 0; i < incoming->child_count; i++)
        VB_TRY(check_name(sight, incoming->children[i].name, error));
    const vb_field *all = &sight->whole->root;
    for (size_t i = 0; i < all->child_count; i++) {
        if (all->children[i].required && !is_allowed(sight, &all->children[i]))
            return VB_FAIL(error, VB_DENIED, "a new row needs more than the allowed columns");
    }
    return VB_OK;
}

vb_status vb_sight_check_replacing(const vb_sight *sight, vb_error *error)
{
    if (vb_access_hides_columns(sight->access))
        return VB_FAIL(error, VB_DENIED,
                       "replacing whole rows needs access to all columns; update them instead");
    return VB_OK;
}

vb_status vb_access_qualify(vb_bytes *key, vb_arena *arena, const vb_access *access,
                            vb_error *error)
{
    if (!access)
        return VB_OK;
    uint8_t *joined = vb_arena_alloc(arena, access->key.size + key->size, 1);
    VB_TRY_ALLOC(joined, error);
    memcpy(joined, access->key.data, access->key.size);
    if (key->size)
        memcpy(joined + access->key.size, key->data, key->size);
    *key = vb_bytes_of(joined, access->key.size + key->size);
    return VB_OK;
}

/* NULL for a failure whose message speaks only of what the caller gave. */
static const char *plain_message(vb_status status)
{
    switch (status) {
    case VB_OK:
    case VB_INVALID_INPUT:
    case VB_NO_SUCH_TABLE:
    case VB_NO_MEMORY:
    case VB_CANCELLED:
    case VB_DENIED:
        return NULL;
    case VB_NOT_FOUND:
        return "the row, snapshot or file was not found";
    case VB_UNSUPPORTED:
        return "that needs a feature which is not supported";
    case VB_CONFLICT:
        return "the write conflicts with another; read the rows again and recompute";
    case VB_COMMIT_FAILED:
        return "other writers kept winning; nothing changed, so try again";
    case VB_COMMIT_UNKNOWN:
        return "the commit may or may not have landed";
    case VB_INDEX_UNAVAILABLE:
        return "the search was told not to scan, but would have to";
    default:
        return "the table's storage has failed";
    }
}

static vb_status conceal(vb_status status, vb_error *error)
{
    const char *message = plain_message(status);
    if (!message)
        return status;
    VB_LOG(status == VB_IO || status == VB_CORRUPT ? VB_LOG_ERROR : VB_LOG_DEBUG, "concealed_error",
           VB_LOG_TEXT("error", error->message));
    return VB_FAIL(error, status, "%s", message);
}

vb_status vb_access_conceal(const vb_access *access, vb_status status, vb_error *error)
{
    return access ? conceal(status, error) : status;
}

typedef struct concealed_stream {
    vb_stream stream;
    vb_stream *source;
} concealed_stream;

static vb_status next_concealed(vb_batch **out, vb_stream *stream, vb_error *error)
{
    vb_stream *source = ((concealed_stream *)stream)->source;
    return conceal(source->next(out, source, error), error);
}

static void close_concealed(vb_stream *stream)
{
    vb_stream_close(((concealed_stream *)stream)->source);
    free(stream);
}

vb_status vb_access_conceal_stream(vb_stream **rows, const vb_access *access, vb_error *error)
{
    if (!access)
        return VB_OK;
    concealed_stream *self = malloc(sizeof *self);
    if (!self) {
        vb_stream_close(*rows);
        return VB_FAIL_MEMORY(error);
    }
    *self = (concealed_stream){{(*rows)->schema, next_concealed, close_concealed, NULL}, *rows};
    *rows = &self->stream;
    return VB_OK;
}
