/* What the tests in Python cannot reach: rights, the cache's bounds, threads, and damaged bytes
 * under the sanitizers. */
#include <pthread.h>

#include <vecberg/vecberg.h>

#include "avro/support.h"
#include "registry/client.h"
#include "support/test.h"

#define OPTIONAL(name) "{'name':'" name "','type':['null','int'],'default':null}"

static void close_registry(void *registry)
{
    vb_registry_close(registry);
}

static vb_registry *open_registry(void)
{
    vb_registry *registry;
    ASSERT_OK(vb_registry_open(&registry, &(vb_registry_options){.address = test_path("r.db")},
                               &test_error));
    assert_true(vb_arena_defer(&test_arena, close_registry, registry));
    return registry;
}

static void add(vb_registry *registry, const char *subject, const char *schema)
{
    char *json;
    const vb_proposal proposal = {.subject = subject, .schema = requoted(schema)};
    ASSERT_OK(vb_registry_register(&json, registry, &proposal, &test_error));
    vb_free(json);
}

static vb_avsc *parsed(const char *text)
{
    vb_avsc *schema;
    ASSERT_OK(vb_avsc_parse(&schema, requoted(text), (vb_names){0}, &test_error));
    assert_true(vb_shared_give(&test_arena, schema));
    return schema;
}

static bool allows_own(void *context, const char *subject, bool write)
{
    (void)context;
    return subject && (strcmp(subject, "own") == 0 || (!write && strcmp(subject, "shown") == 0));
}

/* The answer to one who has those rights, or the error code. */
static const char *ask(vb_registry *registry, const char *method, const char *route,
                       vb_pairs parameters, const char *body)
{
    const vb_registry_request request = {method, route, parameters, body ? requoted(body) : NULL,
                                         .allows = allows_own};
    char *json;
    int code = 0;
    if (vb_registry_call(&json, &code, registry, &request, &test_error) != VB_OK)
        return vb_arena_format(&test_arena, "%d", code);
    const char *answer = vb_arena_strdup(&test_arena, json);
    vb_free(json);
    return answer;
}

static void no_route_shows_or_changes_a_subject_without_the_right(void **state)
{
    (void)state;
    vb_registry *registry = open_registry();
    add(registry, "hidden", RECORD("Secret", ""));
    add(registry, "shown", "'int'");
    const char *body = vb_arena_format(
        &test_arena,
        "{'schema':'\\'Secret\\'','mode':'READONLY','to':'python-1','crc64':'%016llx',"
        "'references':[{'name':'Secret','subject':'hidden','version':1}]}",
        (unsigned long long)vb_avsc_crc64(parsed(RECORD("Secret", ""))));
    const char *const subjects[] = {"hidden", "shown", "own"};
    vb_registry_request known;
    for (size_t i = 0; vb_registry_route(&known, i / 3); i++) {
        const char *answer =
            ask(registry, known.method, known.route,
                VB_PAIRS({"subject", subjects[i % 3]}, {"version", "1"}, {"id", "1"}, {"guid", "x"},
                         {"consumer", "c"}, {"fingerprint", "f"}, {"namespace", "n"},
                         {"resource", "r"}, {"report", "true"}),
                body);
        assert_null(strstr(answer, "Secret"));
        assert_null(strstr(answer, "hidden"));
        bool is_change = strcmp(known.method, "PUT") == 0 || strcmp(known.method, "DELETE") == 0;
        if (strstr(known.route, "{subject}") ? i % 3 == 0 || (i % 3 == 1 && is_change) : is_change)
            assert_string_equal(answer, "40301");
    }
    assert_string_equal(ask(registry, "GET", "/subjects", (vb_pairs){0}, NULL), "[\"shown\"]");
    assert_non_null(strstr(
        ask(registry, "POST", "/fingerprints", (vb_pairs){0}, "{'crc64':'7275d51a3f395c8f'}"),
        "\"hit\""));
}

static void the_cache_keeps_within_its_memory(void **state)
{
    (void)state;
    vb_schema_cache *cache = VB_NEW(&test_arena, vb_schema_cache);
    vb_avsc *large = parsed(vb_arena_format(&test_arena, "{'type':'int','doc':'%500000s'}", ""));
    for (uint64_t key = 0; key < 3 * VB_SCHEMA_CACHE_SLOTS; key++) {
        vb_schema_cache_put(cache,
                            &(vb_cached){vb_frame_of_number(VB_FRAME_ID, key), .schema = large});
        assert_true(cache->bytes <= VB_SCHEMA_CACHE_BYTES);
    }
    assert_in_range(large->shared.references, 10, VB_SCHEMA_CACHE_BYTES / 500000);
    vb_schema_cache_release(cache);
    assert_int_equal(large->shared.references, 1);
}

static bool round_trip(vb_registry *registry, vb_avro_decoder *decoder, int number)
{
    char text[200];
    snprintf(text, sizeof text,
             "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"id\",\"type\":\"int\"},"
             "{\"name\":\"f%d\",\"type\":\"int\",\"default\":0}]}",
             number);
    vb_error error;
    char *json = NULL;
    vb_avsc *schema = NULL;
    vb_encoded encoded = {0};
    vb_message message = {0};
    const vb_datum *value;
    vb_framing framing = number % 2 ? VB_FRAMING_CONFLUENT : VB_FRAMING_SINGLE_OBJECT;
    bool works =
        !vb_registry_register(&json, registry, &(vb_proposal){"s", .schema = text}, &error) &&
        !vb_registry_schema_of_subject(&schema, registry, "s", 0, &error) &&
        !vb_registry_encode(&encoded, registry, schema, "{\"id\":7}", VB_AVRO_PLAIN, framing,
                            &error) &&
        !vb_registry_unframe(&message, registry, encoded.data, encoded.size, &error) &&
        !vb_avro_decoder_read(&value, decoder, &message, &error) && value->items[0].integer == 7;
    vb_avsc_release(message.writer);
    vb_free(encoded.data);
    vb_avsc_release(schema);
    vb_free(json);
    return works;
}

static void *produce_and_consume(void *registry)
{
    vb_error error;
    vb_avro_decoder *decoder;
    bool works = vb_avro_decoder_new(&decoder, NULL, &error) == VB_OK;
    for (int number = 0; works && number < 20; number++)
        works = round_trip(registry, decoder, number);
    vb_avro_decoder_free(decoder);
    return works ? registry : NULL;
}

static void threads_share_a_registry(void **state)
{
    (void)state;
    vb_registry *registry = open_registry();
    pthread_t threads[3];
    void *results[VB_COUNT(threads)];
    for (size_t i = 0; i < VB_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, produce_and_consume, registry), 0);
    for (size_t i = 0; i < VB_COUNT(threads); i++)
        pthread_join(threads[i], &results[i]);
    for (size_t i = 0; i < VB_COUNT(threads); i++)
        assert_ptr_equal(results[i], registry);
    vb_avsc *latest;
    ASSERT_OK(vb_registry_schema_of_subject(&latest, registry, "s", 0, &test_error));
    assert_int_equal(vb_avsc_id(latest), 20);
    vb_avsc_release(latest);
}

static void a_damaged_message_is_an_error_or_a_value(void **state)
{
    (void)state;
    vb_avsc *writer = parsed(RECORD(
        "R",
        FIELD("v", ARRAY("'float'")) "," FIELD("gone", MAP("'string'")) "," FIELD(
            "m", MAP(DECIMAL(9, 2))) "," FIELD("e",
                                               ENUM("E", "['A','B']")) "," FIELD("next",
                                                                                 "['null','R']")));
    vb_avsc *reader = parsed(RECORD(
        "R", OPTIONAL("n") "," FIELD("next", "['R','null']") "," FIELD(
                 "e", ENUM("E", "['B']")) "," FIELD("m",
                                                    MAP(DECIMAL(
                                                        9, 2))) "," FIELD("v", ARRAY("'double'"))));
    vb_bytes whole = encoded(writer->root, "{'v':[1.5],'gone':{'a':'b'},'m':{'k':'1.25'},'e':'B',"
                                           "'next':{'v':[],'gone':{},'m':{},'e':'B','next':null}}");
    vb_avro_decoder *decoder;
    ASSERT_OK(vb_avro_decoder_new(&decoder, reader, &test_error));
    size_t refused = 0;
    for (size_t change = 0; change < whole.size * 256; change++) {
        uint8_t *bytes = test_malloc(whole.size);
        memcpy(bytes, whole.data, whole.size);
        bytes[change / 256] ^= (uint8_t)change;
        const vb_datum *value;
        char *json = NULL;
        if (vb_avro_decoder_read(&value, decoder, &(vb_message){writer, bytes, .size = whole.size},
                                 &test_error) == VB_OK)
            ASSERT_OK(vb_datum_json(&json, value, VB_AVRO_PLAIN, &test_error));
        refused += !json;
        if (change % 256 == 0)
            assert_string_equal(json,
                                requoted("{'n':null,'next':{'n':null,'next':null,'e':'B',"
                                         "'m':{},'v':[]},'e':'B','m':{'k':'1.25'},'v':[1.5]}"));
        vb_free(json);
        test_free(bytes);
    }
    assert_true(refused > whole.size * 100);
    vb_avro_decoder_free(decoder);
}

/* Each type is defined at the top, but the reader comes in at the end of their chain. */
static void a_chain_of_named_types_cannot_exhaust_the_stack(void **state)
{
    (void)state;
    vb_buffer *types = vb_buffer_new(&test_arena);
    vb_buffer_append_text(types, RECORD("R0", ""));
    for (int i = 1; i <= 20000; i++)
        vb_buffer_format(types, "," RECORD("R%d", FIELD("a", "'R%d'")), i, i - 1);
    vb_avsc *schemas[2];
    for (int i = 0; i < 2; i++)
        schemas[i] = parsed(vb_arena_format(
            &test_arena, RECORD("Top", FIELD("%s", "[%s]") "," FIELD("end", "'R20000'")),
            i ? "a" : "b", vb_buffer_text(types)));
    char *json;
    ASSERT_FAILS(vb_avsc_breaks(&json, schemas[0], schemas[1], &test_error), VB_INVALID_INPUT,
                 "over the limit");
}

static void labels_past_the_limit_are_counted_together(void **state)
{
    (void)state;
    static vb_instrument things = {.name = "things_total", .help = "Things.", .labels = {"kind"}};
    VB_MEASURE(&things, 2, "a\"b\n");
    for (int i = 0; i < VB_MAX_SERIES + 9; i++)
        VB_MEASURE(&things, 1, VB_DIGITS(i));
    char *text;
    ASSERT_OK(vb_metrics_text(&text, &test_error));
    assert_non_null(strstr(text, "things_total{kind=\"a\\\"b\\n\"} 2\n"));
    assert_non_null(strstr(text, "things_total{kind=\"other\"} 10\n"));
    vb_free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_route_shows_or_changes_a_subject_without_the_right),
        TEST(the_cache_keeps_within_its_memory),
        TEST(threads_share_a_registry),
        TEST(a_damaged_message_is_an_error_or_a_value),
        TEST(a_chain_of_named_types_cannot_exhaust_the_stack),
        TEST(labels_past_the_limit_are_counted_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
