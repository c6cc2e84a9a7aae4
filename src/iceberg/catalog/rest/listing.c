#include "iceberg/catalog/rest/listing.h"

#include "base/map.h"
#include "http/url.h"
#include "iceberg/catalog/rest/service.h"

enum {
    MAX_PAGES = 100000,
    MAX_LEVELS = 32,
};

typedef struct listing {
    vb_name_list *tables;
    vb_arena *arena; /* of the names */
    vb_arena scratch;
    const vb_rest_service *service;
    const char *page_size;
    size_t pages;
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
                         (vb_rest_call){"GET", vb_buffer_finish(&text, arena), NULL}, error);
        bool is_nested = strstr(path, "parent=");
        bool is_top = !is_nested && strcmp(member, "namespaces") == 0;
        if (!*token &&
            ((response.status == 404 && !is_top) || (response.status == 400 && is_nested)))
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

vb_status vb_rest_list(vb_name_list *out, vb_arena *arena, vb_iceberg_catalog *catalog,
                       const char *space, vb_error *error)
{
    listing walk = {.tables = out,
                    .arena = arena,
                    .service = catalog->state,
                    .page_size = vb_properties_get(&catalog->properties, "rest-page-size")};
    vb_status status = space ? list_tables(&walk, space, error) : list_below(&walk, "", 0, error);
    vb_arena_release(&walk.scratch);
    return status;
}
