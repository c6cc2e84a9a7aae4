#include "registry/proposal.h"

#include "http/digest.h"

vb_status vb_stored_json(const char **out, vb_arena *arena, const json_t *json, vb_error *error)
{
    vb_buffer text = {0};
    vb_json_write_sorted(&text, json);
    VB_TRY_ALLOC(*out = vb_buffer_finish(&text, arena), error);
    return VB_OK;
}

/* The version that "latest" means now is the one that is stored. */
static vb_status pin_reference(json_t *references, vb_exchange *exchange, const json_t *given,
                               vb_error *error)
{
    const char *name, *subject;
    json_int_t version;
    if (vb_json_unpack(given, error, "{ss ss sI}", "name", &name, "subject", &subject, "version",
                       &version) != VB_OK)
        return VB_REFUSE(exchange, VB_CODE_BAD_SCHEMA, error,
                         "a reference needs a name, a subject and a version");
    json_t *entry;
    if (vb_entry_of_version(&entry, exchange, subject, VB_DIGITS(version), false, error) != VB_OK) {
        if (exchange->code) {
            exchange->code = VB_CODE_BAD_SCHEMA;
            error->status = VB_INVALID_INPUT;
        }
        return VB_FAIL_AT(error, "the reference %s", name);
    }
    json_t *pinned = json_pack("{ss ss sO}", "name", name, "subject", subject, "version",
                               json_object_get(entry, "version"));
    VB_TRY_ALLOC(json_array_append_new(references, pinned) == 0, error);
    return VB_OK;
}

static vb_status read_references(json_t **out, vb_exchange *exchange, vb_error *error)
{
    const json_t *given = json_object_get(exchange->body, "references");
    if ((given && !json_is_null(given) && !json_is_array(given)) ||
        json_array_size(given) > VB_MAX_REFERENCES)
        return VB_REFUSE(exchange, VB_CODE_BAD_SCHEMA, error,
                         "\"references\" must be an array of at most %d", VB_MAX_REFERENCES);
    VB_TRY(vb_json_pack(out, exchange->arena, error, "[]"));
    for (size_t i = 0; i < json_array_size(given); i++)
        VB_TRY(pin_reference(*out, exchange, json_array_get(given, i), error));
    return VB_OK;
}

static vb_status read_extras(json_t **out, vb_exchange *exchange, vb_error *error)
{
    static const char *const members[] = {"metadata", "ruleSet"};
    VB_TRY(vb_json_pack(out, exchange->arena, error, "{}"));
    for (size_t i = 0; i < VB_COUNT(members); i++) {
        json_t *value = json_object_get(exchange->body, members[i]);
        if (json_is_object(value))
            VB_TRY(vb_member_set(*out, members[i], json_incref(value), error));
        else if (value && !json_is_null(value))
            return VB_REFUSE(exchange, VB_CODE_BAD_REQUEST, error, "\"%s\" must be an object",
                             members[i]);
    }
    return VB_OK;
}

vb_status vb_proposed_read(vb_proposed *out, vb_exchange *exchange, vb_error *error)
{
    vb_arena *arena = exchange->arena;
    const char *text, *type, *references;
    json_t *entry;
    VB_TRY(vb_exchange_refuse_members(
        exchange, (const char *const[]){"schemaTagsToAdd", "schemaTagsToRemove", NULL}, error));
    VB_TRY(vb_exchange_text(&text, exchange, "schema", error));
    VB_TRY(vb_exchange_text(&type, exchange, "schemaType", error));
    VB_TRY(read_references(&out->references, exchange, error));
    VB_TRY(read_extras(&out->extras, exchange, error));
    VB_TRY(vb_json_pack(&entry, arena, error, "{ss* ss* sO}", "schema", text, "schemaType", type,
                        "references", out->references));
    VB_TRY_AT(vb_entry_parse(&out->schema, arena, exchange, entry, error), error, "invalid schema");

    vb_bytes whole;
    VB_TRY(vb_avro_canonical(&whole, arena, out->schema->root, VB_AVRO_KEEP_ALL, error));
    VB_TRY(vb_stored_json(&references, arena, out->references, error));
    const char *both = vb_arena_format(arena, "%s%s", references, (const char *)whole.data);
    VB_TRY_ALLOC(both && (out->identity = vb_sha256_hex(arena, vb_bytes_of_text(both))), error);
    return VB_OK;
}

static bool has_extras(const json_t *entry, json_t *extras)
{
    const char *member;
    json_t *value;
    json_object_foreach(extras, member, value)
    {
        if (!json_equal(value, json_object_get(entry, member)))
            return false;
    }
    return true;
}

vb_status vb_proposed_find(json_t **out, vb_exchange *exchange, const vb_proposed *proposed,
                           bool with_deleted, vb_error *error)
{
    const char *text = VB_SELECT_ENTRIES " WHERE s.identity = $1 AND v.subject = $2"
                                         " AND v.deleted <= $3 ORDER BY v.version DESC";
    json_t *entries;
    VB_TRY(vb_entries_find(
        &entries, exchange,
        VB_SQL(text, proposed->identity, exchange->subject, vb_most_deleted(with_deleted)), error));
    for (size_t i = 0; (*out = json_array_get(entries, i)); i++) {
        if (has_extras(*out, proposed->extras))
            break;
    }
    return VB_OK;
}

vb_status vb_answer_look_up(vb_exchange *exchange, vb_error *error)
{
    bool with_deleted = vb_exchange_flag(exchange, "deleted");
    vb_proposed proposed;
    VB_TRY(vb_proposed_read(&proposed, exchange, error));
    VB_TRY(vb_proposed_find(&exchange->reply, exchange, &proposed, with_deleted, error));
    return exchange->reply ? vb_entry_format(exchange->reply, exchange, error)
                           : vb_refuse_missing(exchange, exchange->subject, with_deleted,
                                               VB_CODE_NO_SCHEMA, "schema", error);
}
