/* Requests to the server, from where libmicrohttpd hands them over: there is no socket. An input is
 * any number of requests, each a method, a path with its query, and a body. */
#include <stdlib.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "fuzz/lake.h"
#include "io/local.h"
#include "mhd.h"
#include "route.h"
#include "service.h"

enum {
    MOST_REQUESTS = 8,
};

static server_options options;
static server_service service;
static char *query; /* of the current request */

static const char *find_no_header(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                  const char *name)
{
    (void)connection, (void)kind, (void)name;
    return NULL;
}

static int visit_arguments(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                           MHD_KeyValueIterator visit, void *context)
{
    (void)connection;
    int count = 0;
    for (char *value; (value = strsep(&query, "&"));) {
        const char *key = strsep(&value, "=");
        count++;
        if (visit(context, kind, key, value) == MHD_NO)
            break;
    }
    return count;
}

/* Every reply must be JSON, whatever it quotes. Writes get as far as the read-only store. */
static vb_status answer(vb_arena *arena, vb_cursor *input, vb_error *error)
{
    server_request request = {&options, &service, .start = server_now(),
                              .method = fuzz_take_text(arena, input), .api = &server_tables_api};
    query = (char *)fuzz_take_text(arena, input);
    const char *path = strsep(&query, "?");
    const char *body = fuzz_take_text(arena, input);
    if (*body)
        request.body = (server_text){strdup(body), strlen(body), strlen(body) + 1};

    vb_status status = server_route_request(&request, path, error);
    if (status == VB_OK)
        status = request.route->handle(&request, error);
    if (status != VB_OK)
        server_explain(&request, error);
    const server_reply *reply = &request.reply;
    if (!reply->content_type) {
        json_error_t fault;
        json_t *json =
            json_loadb(reply->body.data, reply->body.size,
                       JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &fault);
        if (!json && json_error_code(&fault) != json_error_numeric_overflow)
            fail_msg("%s in the reply %.*s", fault.text, (int)reply->body.size, reply->body.data);
        json_decref(json);
    }
    server_request_shed(&request);
    server_text_release(&request.reply.body);
    return status == VB_IO && strstr(error->message, "read-only") ? VB_OK : status;
}

static vb_status answer_all(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    bool has_failed = false;
    for (int i = 0; cursor.left && i < MOST_REQUESTS; i++) {
        vb_error failure = {0};
        vb_status status = answer(arena, &cursor, &failure);
        if (status != VB_OK && !has_failed)
            *error = failure;
        has_failed |= status != VB_OK;
    }
    return has_failed ? error->status : VB_OK;
}

static void close_tables(void *tables)
{
    server_tables_close(tables);
}

static void start_service(void)
{
    ASSERT_OK(server_load_mhd(&test_error));
    mhd.lookup_connection_value = find_no_header;
    mhd.get_connection_values = visit_arguments;
    server_list_registry_routes();
    options = server_default_options();
    options.catalog = fuzz_lake_new("2").catalog;
    options.recall_sample = 0;
    service.options = &options;
    assert_true(vb_arena_defer(&test_arena, close_tables, &service.tables));
}

#define TABLE "/v1/tables/a.b"
#define ROWS "'rows':[{'id':4,'emb':[2,2],'s':'b','price':1.5,'m':{'k':'2026-12-22'}}]"

static void seed_table_requests(void)
{
    start_service();
    FUZZ_SEED_TEXTS("GET", TABLE "/indexes?ref=v%31", "");
    FUZZ_SEED_TEXTS("POST", TABLE "/search",
                    "{'query':[[0,1],'AACAPwAAAAA='],'k':2,'recall':0.9,'max_distance':5,"
                    "'selected_fields':['*'],'explain':true,'fallback':'scan'}");
    FUZZ_SEED_TEXTS("POST", TABLE "/search",
                    "{'like':'id = :i','params':{'i':1},'metric':'dot','exact':true,'ref':'v1'}");
    FUZZ_SEED_TEXTS("POST", TABLE "/scan",
                    "{'row_filter':'id IN :l OR s = :s','params':{'l':[1,2.5,null],'s':'\\u00e9'},"
                    "'limit':2,'as_of':'2030-01-01T00:00:00Z','max_staleness_ms':10}");
    FUZZ_SEED_TEXTS("POST", TABLE "/append",
                    "{" ROWS ",'idempotency_key':'k','snapshot_properties':{'a':'b'}}");
    FUZZ_SEED_TEXTS("POST", TABLE "/upsert", "{" ROWS ",'join_cols':['id'],'branch':'main'}");
    FUZZ_SEED_TEXTS("POST", TABLE "/overwrite", "{" ROWS ",'overwrite_filter':'id > 1'}");
    FUZZ_SEED_TEXTS("POST", TABLE "/update", "{'row_filter':'id = 1','set':'price = price * 2'}");
    FUZZ_SEED_TEXTS("POST", TABLE "/delete", "{'row_filter':'id = 3'}");
}

static const char *registry_path;
static vb_bytes registry_store; /* as each input finds it */

static vb_status answer_from_registry(vb_arena *arena, vb_bytes input, vb_error *error)
{
    if (registry_store.size) {
        unlink(registry_path);
        ASSERT_OK(vb_io_store(vb_local_io(), registry_path, registry_store, &test_error));
    }
    ASSERT_OK(vb_registry_open(&options.registry, &(vb_registry_options){.address = registry_path},
                               &test_error));
    vb_status status = answer_all(arena, input, error);
    vb_registry_close(options.registry);
    return status;
}

#define QUOTED(text) "\\'" text "\\'"
#define SCHEMA(name, type)                                                                            \
    "'schema':'{" QUOTED("type") ":" QUOTED("record") "," QUOTED("name") ":" QUOTED(name) "," QUOTED( \
        "fields") ":[{" QUOTED("name") ":" QUOTED("a") "," QUOTED("type") ":" QUOTED(type) "}]}'"

static void seed_registry_requests(void)
{
    static const char first[] =
        "POST\0/subjects/s/versions\0{\"schema\":\"{\\\"type\\\":\\\"record\\\","
        "\\\"name\\\":\\\"R\\\",\\\"fields\\\":[]}\"}\0"
        "PUT\0/config/s\0{\"compatibility\":\"FORWARD\"}";
    start_service();
    registry_path = test_path("registry.db");
    ASSERT_OK(answer_from_registry(&test_arena, vb_bytes_of(first, sizeof first - 1), &test_error));
    ASSERT_OK(vb_io_load(&registry_store, &test_arena, vb_local_io(), registry_path, &test_error));

    FUZZ_SEED_TEXTS("POST", "/subjects/s/versions?normalize=true",
                    "{" SCHEMA("R", "int") ",'metadata':{'properties':{'k':'v'}},'note':'n'}",
                    "GET", "/subjects/s/metadata?key=k&value=v", "");
    FUZZ_SEED_TEXTS("POST", "/subjects/t/versions",
                    "{" SCHEMA("T", "R") ",'references':[{'name':'R','subject':'s','version':1}]}",
                    "GET", "/subjects/s/versions/1/referencedby", "");
    FUZZ_SEED_TEXTS("POST", "/compatibility/subjects/s/versions/latest?verbose=true",
                    "{" SCHEMA("R", "long") ",'schemaType':'AVRO'}");
    FUZZ_SEED_TEXTS("GET", "/schemas?subjectPrefix=s&latestOnly=true&offset=0&limit=5", "", "GET",
                    "/schemas/ids/1/versions?deleted=true", "");
    FUZZ_SEED_TEXTS("DELETE", "/subjects/s/versions/1", "", "DELETE", "/subjects/s?permanent=true",
                    "");
    FUZZ_SEED_TEXTS("PUT", "/mode/u", "{'mode':'IMPORT'}", "POST", "/subjects/u/versions",
                    "{" SCHEMA("U", "int") ",'id':2147483646,'version':2147483646}");
    FUZZ_SEED_TEXTS("PUT", "/config", "{'compatibility':'FULL_TRANSITIVE'}", "POST",
                    "/subjects/v/versions", "{" SCHEMA("V", "int") "}", "PUT",
                    "/subjects/v/consumers/c", "{" SCHEMA("V", "long") "}");
    FUZZ_SEED_TEXTS("POST", "/fingerprints", "{'crc64':'0123456789abcdef','length':40}");
    FUZZ_SEED_TEXTS("POST", "/canonicalizer/prepare", "{'to':'python-1'}", "POST",
                    "/canonicalizer/switch", "", "POST", "/canonicalizer/finish", "");
}

const fuzz_target fuzz_request_targets[] = {
    {"service", seed_table_requests, answer_all},
    {"registry", seed_registry_requests, answer_from_registry},
    {0},
};
