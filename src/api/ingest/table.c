/* Making the table suit the events, and having the registry keep the events suited to it. */
#include <vecberg/telemetry.h>

#include "api/alter.h"
#include "api/columns.h"
#include "api/ingest/ingester.h"
#include "avro/columns.h"
#include "column/arrow.h"
#include "iceberg/spec/update.h"
#include "ingest/kafka/fit.h"
#include "ingest/kafka/reader_schema.h"
#include "registry/avsc.h"

enum {
    MAX_EDITS = 8, /* for one writer, which needs more than one only if others undo it */
};

vb_status vb_ingester_ensure_table(vb_table **out, vb_catalog *catalog, const char *name,
                                   const vb_field *columns, vb_create_options options,
                                   vb_error *error)
{
    vb_status status = vb_catalog_load_table(out, catalog, name, error);
    if (status != VB_NO_SUCH_TABLE)
        return status;
    struct ArrowSchema schema;
    VB_TRY(vb_arrow_export_schema(&schema, columns, error));
    options.schema = &schema;
    options.rows = NULL;
    status = vb_catalog_create_table(out, catalog, name, &options, error);
    schema.release(&schema);
    return status == VB_TABLE_EXISTS ? vb_catalog_load_table(out, catalog, name, error) : status;
}

static vb_status create_indexes(vb_ingester *self, vb_arena *arena, vb_error *error)
{
    vb_table_state state;
    vb_vector_definitions vectors;
    VB_TRY(vb_table_pin_in(&state, arena, self->table, NULL, error));
    VB_TRY(vb_vector_definitions_read(&vectors, arena, &state.metadata->properties, state.schema,
                                      error));
    if (vectors.count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s has no vector column to index", self->name);
    for (size_t i = 0; i < vectors.count; i++) {
        const vb_index_options index = {vectors.items[i].field->name, self->options->index,
                                        .run = self->options->run};
        if (!vectors.items[i].generation)
            VB_TRY(vb_table_create_index(NULL, self->table, &index, error));
    }
    return VB_OK;
}

static vb_status adopt(vb_ingester *self, vb_error *error)
{
    if (self->options->mode == VB_INGEST_UPSERT &&
        vb_ingester_metadata(self)->schema->identifier_count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s has no key to upsert by", self->name);
    if (!self->options->index)
        return VB_OK;
    vb_arena arena = {0};
    const vb_status status = create_indexes(self, &arena, error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_ingester_refresh(vb_ingester *self, vb_error *error)
{
    if (self->table)
        return vb_table_refresh(self->table, error);
    const vb_status status = vb_catalog_load_table(&self->table, self->catalog, self->name, error);
    if (status == VB_OK)
        return adopt(self, error);
    return status == VB_NO_SUCH_TABLE ? VB_OK : status;
}

static vb_status create(vb_ingester *self, vb_arena *arena, const vb_event_group *group,
                        vb_error *error)
{
    vb_create_options options = self->options->create;
    vb_vector_column *vectors = VB_NEW_ARRAY(arena, vb_vector_column, options.vector_count);
    VB_TRY_ALLOC(vectors, error);
    for (size_t i = 0; i < options.vector_count; i++) {
        vectors[i] = options.vectors[i];
        if (vectors[i].name && !vectors[i].dimension)
            vectors[i].dimension =
                (int32_t)vb_events_dimension(&self->feed.pending, group, vectors[i].name);
    }
    options.vectors = vectors;
    VB_TRY_AT(vb_ingester_ensure_table(&self->table, self->catalog, self->name, &group->fields,
                                       options, error),
              error, "cannot create %s", self->name);
    return adopt(self, error);
}

/* ---- Evolving ---- */

typedef struct evolution {
    const vb_avro_schema *record;
    vb_field fields; /* by the latest edit, in its arena */
} evolution;

static vb_status evolve(void *context, json_t *updates, vb_arena *arena,
                        const vb_metadata *metadata, vb_error *error)
{
    evolution *self = context;
    vb_properties changes = {0};
    vb_schema_edit edit;
    vb_field stored;
    VB_TRY(vb_avro_to_columns(&self->fields, arena, self->record, error));
    VB_TRY(vb_schema_edit_begin(&edit, arena, metadata, error));
    VB_TRY(vb_fit_record(&self->fields, &edit, &changes, self->record, error));
    VB_TRY(vb_columns_for_table(&stored, arena, &self->fields, &(vb_create_options){0},
                                metadata->format_version, error));
    VB_TRY(vb_schema_edit_add_missing(&edit, &stored, error));
    /* Again, for the aliases of what was added. */
    VB_TRY(vb_fit_record(&self->fields, &edit, &changes, self->record, error));
    VB_TRY(vb_events_check_fields(arena, &self->fields, &edit.schema, error));
    VB_TRY(vb_schema_edit_properties(&edit, &changes, error));
    VB_TRY(vb_updates_add_properties(updates, metadata, &changes, error));
    return vb_schema_edit_finish(&edit, updates, metadata->spec, error);
}

/* Turns a failure that the schema is to blame for into the group's refusal. */
static vb_status blame(vb_status status, const vb_ingester *self, vb_arena *arena,
                       vb_event_group *group, vb_error *error)
{
    if (status != VB_INVALID_INPUT && status != VB_UNSUPPORTED)
        return status;
    group->refusal =
        vb_arena_format(arena, "its schema %s does not fit %s: %s",
                        vb_avro_schema_name(group->schema), self->name, error->message);
    VB_TRY_ALLOC(group->refusal, error);
    return VB_OK;
}

/* Sets `changed` if it had to commit. */
static vb_status fit_group(bool *changed, vb_ingester *self, vb_arena *arena, vb_event_group *group,
                           vb_error *error)
{
    evolution change = {.record = group->schema};
    const vb_metadata *draft;
    json_t *updates;
    const vb_status status = vb_edit_preview(&draft, &updates, arena, vb_ingester_metadata(self),
                                             evolve, &change, error);
    if (status != VB_OK)
        return blame(status, self, arena, group, error);
    group->fields = change.fields;
    if (json_array_size(updates) == 0)
        return VB_OK;
    *changed = true;
    return vb_table_edit(self->table, evolve, &change, &self->options->run, error);
}

static bool has_values(const vb_event_group *group)
{
    return !group->is_tombstones && !group->refusal;
}

vb_status vb_ingester_fit(vb_ingester *self, vb_arena *arena, vb_event_groups *groups,
                          vb_error *error)
{
    for (size_t i = 0; !self->table && i < groups->count; i++) {
        vb_event_group *group = &groups->items[i];
        if (has_values(group))
            VB_TRY(blame(vb_avro_to_columns(&group->fields, arena, group->schema, error), self,
                         arena, group, error));
        if (has_values(group))
            VB_TRY(create(self, arena, group, error));
    }
    /* It ends with a pass that changes nothing, so that all groups fit one version. */
    for (int pass = 0; pass < MAX_EDITS; pass++) {
        bool changed = false;
        for (size_t i = 0; i < groups->count; i++)
            if (has_values(&groups->items[i]))
                VB_TRY(fit_group(&changed, self, arena, &groups->items[i], error));
        if (!changed)
            return VB_OK;
    }
    return VB_FAIL(error, VB_CONFLICT, "the columns of %s keep changing", self->name);
}

/* ---- The table as a consumer ---- */

static vb_status announce_to(vb_ingester *self, vb_arena *arena, const char *subject,
                             vb_error *error)
{
    VB_TRY_ALLOC(subject, error);
    vb_avsc *latest;
    VB_TRY(vb_registry_schema_of_subject(&latest, self->registry, subject, 0, error));
    VB_TRY_ALLOC(vb_shared_give(arena, latest), error);
    evolution change = {.record = latest->root};
    const vb_metadata *draft;
    json_t *updates;
    VB_TRY(vb_edit_preview(&draft, &updates, arena, vb_ingester_metadata(self), evolve, &change,
                           error));
    vb_buffer text = {0};
    vb_reader_schema_write(&text, draft, &change.fields, latest->root);
    const vb_proposal reader = {subject, .schema = vb_buffer_finish(&text, arena)};
    const char *consumer = vb_arena_format(arena, "table:%s", self->name);
    VB_TRY_ALLOC(reader.schema && consumer, error);
    char *report;
    VB_TRY(vb_registry_set_consumer(&report, self->registry, consumer, &reader, error));
    vb_free(report);
    return VB_OK;
}

void vb_ingester_announce(vb_ingester *self)
{
    if (!self->table || self->announced_schema_id == vb_ingester_metadata(self)->schema->id)
        return;
    self->announced_schema_id = vb_ingester_metadata(self)->schema->id;
    const char *given = self->options->subject;
    const vb_names topics = self->options->kafka.topics;
    vb_arena arena = {0};
    for (size_t i = 0; i < (given ? 1 : topics.count); i++) {
        vb_error error;
        const char *subject = given ? given : vb_arena_format(&arena, "%s-value", topics.items[i]);
        const vb_status status = announce_to(self, &arena, subject, &error);
        if (status == VB_IO || status == VB_NO_MEMORY || status == VB_NOT_FOUND)
            self->announced_schema_id = -1;
        if (status != VB_OK)
            VB_LOG(VB_LOG_WARNING, "ingest_unguarded", VB_LOG_TEXT("table", self->name),
                   VB_LOG_TEXT("subject", subject), VB_LOG_TEXT("reason", error.message));
    }
    vb_arena_release(&arena);
}
