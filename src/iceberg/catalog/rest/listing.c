#include "iceberg/catalog/rest/listing.h"

#include <strings.h>

#include "base/map.h"
#include "base/run_arena.h"
#include "http/url.h"
#include "iceberg/catalog/rest/service.h"
#include "iceberg/catalog/rest/table_reply.h"

#define UNIQUE_LOCATIONS "rest.unique-locations"

enum {
    MAX_PAGES = 100000,
    MAX_LEVELS = 32,
    LOADS_AT_ONCE = 16,
};

typedef struct listing {
    vb_name_list *tables;
    vb_arena *arena; /* of the names */
    vb_arena scratch;
    const vb_rest_service *service;
    const char *page_size;
    size_t pages;
    bool skips_forbidden;
} listing;

/* Gathers `member` from every page. `path` ends where another part of a query can follow. What has
 * gone since its parent was listed is empty, as are the levels of a service that has only one. */
static vb_status fetch_pages(json_t **out, listing *walk, const char *path, const char *member,
                             vb_error *error)
{
    vb_arena *arena = &walk->scratch;
    VB_TRY_ALLOC(path && (*out = vb_json_own(arena, json_array())), error);
    vb_map tokens = {0};
    for (const char *token = "";;) {
        if (vb_map_find(&tokens, vb_bytes_of_text(token)) || ++walk->pages > MAX_PAGES)
            return VB_FAIL(error, VB_IO, "the catalog's listing repeats a page or has over %d",
                           MAX_PAGES);
        VB_TRY_ALLOC(vb_map_entry_for(&tokens, arena, vb_bytes_of_text(token)), error);
        vb_buffer text = {0};
        vb_buffer_append_text(&text, path);
        vb_url_write_form(&text, VB_PAIRS({"pageSize", walk->page_size}, {"pageToken", token}));
        vb_http_response response;
        vb_status status =
            vb_rest_send(&response, arena, walk->service,
                         (vb_rest_call){"GET", .path = vb_buffer_finish(&text, arena)}, error);
        bool is_nested = strstr(path, "parent=");
        bool is_top = !is_nested && strcmp(member, "namespaces") == 0;
        bool is_empty = (response.status == VB_REST_NOT_FOUND && !is_top) ||
                        (response.status == VB_REST_BAD_REQUEST && is_nested) ||
                        (response.status == VB_REST_FORBIDDEN && walk->skips_forbidden);
        if (!*token && is_empty)
            return VB_OK;
        VB_TRY(status);
        json_t *page;
        VB_TRY(vb_rest_parse(&page, arena, response.body, error));
        json_t *items = json_object_get(page, member);
        VB_TRY_ALLOC(!json_is_array(items) || json_array_extend(*out, items) == 0, error);
        token = json_string_value(json_object_get(page, "next-page-token"));
        if (!token || !*token)
            return VB_OK;
    }
}

static vb_status list_tables(listing *walk, const char *space, vb_error *error)
{
    json_t *identifiers;
    VB_TRY(fetch_pages(&identifiers, walk,
                       vb_rest_path(&walk->scratch, walk->service, space, "tables?", NULL),
                       "identifiers", error));
    for (size_t i = 0; i < json_array_size(identifiers); i++) {
        const char *name;
        VB_TRY(vb_json_unpack(json_array_get(identifiers, i), error, "{ss}", "name", &name));
        const char *full = vb_arena_format(walk->arena, "%s.%s", space, name);
        VB_TRY_ALLOC(full && VB_PUSH(walk->arena, walk->tables, full), error);
    }
    return VB_OK;
}

static const char *join_levels(vb_arena *arena, const json_t *levels)
{
    vb_buffer name = {0};
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const char *level = json_string_value(json_array_get(levels, i));
        vb_buffer_format(&name, "%s%s", i ? "." : "", level ? level : "");
    }
    return vb_buffer_finish(&name, arena);
}

static vb_status list_below(listing *walk, const char *parent, size_t depth, vb_error *error)
{
    if (depth > MAX_LEVELS)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s has over %d levels", parent, MAX_LEVELS);
    vb_buffer path = {0};
    vb_buffer_append_text(&path, depth ? "/namespaces?parent=" : "/namespaces?");
    vb_rest_write_namespace(&path, walk->service, vb_bytes_of_text(parent));
    vb_buffer_append_text(&path, depth ? "&" : "");
    json_t *spaces;
    VB_TRY(
        fetch_pages(&spaces, walk, vb_buffer_finish(&path, &walk->scratch), "namespaces", error));
    for (size_t i = 0; i < json_array_size(spaces); i++) {
        const json_t *levels = json_array_get(spaces, i);
        /* Some services ignore `parent`, and give the top level again. */
        if (json_array_size(levels) <= depth)
            continue;
        const char *space = join_levels(&walk->scratch, levels);
        VB_TRY_ALLOC(space, error);
        VB_TRY(list_tables(walk, space, error));
        VB_TRY(list_below(walk, space, json_array_size(levels), error));
    }
    return VB_OK;
}

static vb_status list(listing walk, const vb_iceberg_catalog *catalog, const char *space,
                      vb_error *error)
{
    walk.service = catalog->state;
    walk.page_size = vb_properties_get(&catalog->properties, "rest-page-size");
    vb_status status = space ? list_tables(&walk, space, error) : list_below(&walk, "", 0, error);
    vb_arena_release(&walk.scratch);
    return status;
}

vb_status vb_rest_list(vb_name_list *out, vb_arena *arena, vb_iceberg_catalog *catalog,
                       const char *space, vb_error *error)
{
    return list((listing){.tables = out, .arena = arena}, catalog, space, error);
}

typedef struct survey {
    const vb_rest_service *service;
    vb_pair *tables; /* each name gets its metadata file, unless that table is gone or forbidden */
} survey;

static vb_status find_file(vb_pair *table, vb_arena *arena, vb_arena *scratch,
                           const vb_rest_service *service, vb_error *error)
{
    const char *dot = strrchr(table->key, '.');
    const char *space = vb_arena_text(scratch, vb_bytes_of(table->key, (size_t)(dot - table->key)));
    const char *path = space ? vb_rest_path(scratch, service, space, "tables", dot + 1) : NULL;
    VB_TRY_ALLOC(path, error);
    const vb_rest_call call = {"GET", .path = vb_arena_format(scratch, "%s?snapshots=refs", path)};
    vb_http_response response;
    vb_status status = vb_rest_send(&response, scratch, service, call, error);
    if (response.status == VB_REST_NOT_FOUND || response.status == VB_REST_FORBIDDEN)
        return VB_OK;
    VB_TRY(status);
    vb_table_reply reply;
    VB_TRY(vb_table_reply_read(&reply, scratch, response.body, error));
    if (reply.metadata_file)
        VB_TRY_ALLOC(table->value = vb_arena_strdup(arena, reply.metadata_file), error);
    return VB_OK;
}

static vb_status survey_table(void *context, size_t task, size_t worker, vb_arena *arena,
                              vb_error *error)
{
    (void)worker;
    const survey *self = context;
    vb_arena scratch = {0};
    vb_status status = find_file(&self->tables[task], arena, &scratch, self->service, error);
    vb_arena_release(&scratch);
    return status;
}

/* Some services ignore the case of names. */
static const char *find_name(const vb_name_list *names, const char *name)
{
    const char *found = NULL;
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0 ||
            (!found && strcasecmp(names->items[i], name) == 0))
            found = names->items[i];
    }
    return found;
}

/* The protocol tells where a table is only by loading it. */
vb_status vb_rest_list_others(vb_pair_list *out, vb_arena *arena, const vb_iceberg_table *table,
                              const vb_run *run, vb_error *error)
{
    const vb_iceberg_catalog *catalog = table->catalog;
    bool are_apart;
    VB_TRY(vb_properties_boolean(&are_apart, &catalog->properties, UNIQUE_LOCATIONS, false, error));
    if (are_apart)
        return VB_OK;

    vb_name_list names = {0};
    vb_pair_list others = {0};
    VB_TRY(list((listing){&names, arena, .skips_forbidden = true}, catalog, NULL, error));
    const char *own = find_name(&names, table->name.full);
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i] != own)
            VB_TRY_ALLOC(VB_PUSH(arena, &others, (vb_pair){names.items[i], NULL}), error);
    }
    vb_run waiting = run ? *run : (vb_run){0};
    waiting.threads = LOADS_AT_ONCE;
    VB_TRY_AT(vb_run_tasks_into(arena, &waiting, "loading tables", others.count, survey_table,
                                &(survey){catalog->state, others.items}, error),
              error,
              "another table does not load (set `" UNIQUE_LOCATIONS "` if none can share files)");
    VB_TRY_ALLOC(vb_pair_list_add(out, arena, vb_pair_list_view(&others)), error);
    return VB_OK;
}
