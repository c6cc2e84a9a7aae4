/* The registry's store, with too little memory or a full disk at any point. */
#include "base/buffer.h"
#include "base/pairs.h"
#include "faults/trial.h"

#define RECORD(fields) "{\"type\":\"record\",\"name\":\"R\",\"fields\":[" fields "]}"
#define FIRST RECORD("{\"name\":\"id\",\"type\":\"int\"}")
#define SECOND                                                                                     \
    RECORD("{\"name\":\"id\",\"type\":\"long\"},"                                                  \
           "{\"name\":\"note\",\"type\":[\"null\",\"string\"],\"default\":null}")

static vb_registry *registry;

static void close_registry(void *opened)
{
    vb_registry_close(opened);
}

static vb_registry *new_registry(void)
{
    vb_registry *opened;
    ASSERT_OK(vb_registry_open(&opened, &(vb_registry_options){.address = test_path("registry.db")},
                               &test_error));
    assert_true(vb_arena_defer(&test_arena, close_registry, opened));
    return opened;
}

static void open_registry(void)
{
    registry = new_registry();
}

static vb_status ask(char **json, vb_registry *asked, const char *method, const char *route,
                     const char *body)
{
    const vb_registry_request request = {method, route, VB_PAIRS({"subject", "s"}), .body = body};
    return vb_registry_call(json, NULL, asked, &request, &test_error);
}

static const char *read_store(void)
{
    static const char *const routes[] = {"/subjects/{subject}/versions", "/config/{subject}",
                                         "/subjects/{subject}/consumers"};
    vb_registry *reader = new_registry();
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t i = 0; i < VB_COUNT(routes); i++) {
        char *json = NULL;
        vb_status status = ask(&json, reader, "GET", routes[i], NULL);
        assert_true(status == VB_OK || status == VB_NOT_FOUND);
        vb_buffer_format(text, "%.24s; ", status == VB_OK ? json : "none"); /* up to any time */
        vb_free(json);
    }
    return vb_buffer_text(text);
}

static vb_status discard(vb_status status, char *const *json)
{
    if (status == VB_OK)
        vb_free(*json);
    return status;
}

static vb_status add(const char *schema)
{
    char *json;
    const vb_proposal proposal = {"s", schema, .note = "why"};
    return discard(vb_registry_register(&json, registry, &proposal, &test_error), &json);
}

static vb_status add_first(void)
{
    return add(FIRST);
}

static vb_status add_second(void)
{
    return add(SECOND);
}

static vb_status set_consumer(void)
{
    char *json;
    const vb_proposal reader = {"s", .schema = SECOND};
    return discard(vb_registry_set_consumer(&json, registry, "c", &reader, &test_error), &json);
}

static vb_status configure(void)
{
    char *json;
    return trial_answer_report(
        ask(&json, registry, "PUT", "/config/{subject}", "{\"compatibility\":\"FULL_TRANSITIVE\"}"),
        &json);
}

static vb_status delete_subject(void)
{
    char *json;
    return trial_answer_report(ask(&json, registry, "DELETE", "/subjects/{subject}", NULL), &json);
}

static vb_status check_breaking(void)
{
    char *json;
    const vb_proposal proposal = {"s", .schema = RECORD("{\"name\":\"id\",\"type\":\"string\"}")};
    return trial_answer_report(vb_registry_check(&json, registry, &proposal, &test_error), &json);
}

static vb_status decode(const vb_message *message, vb_avsc *reader)
{
    vb_avro_decoder *decoder;
    VB_TRY(vb_avro_decoder_new(&decoder, reader, &test_error));
    const vb_datum *value;
    char *json;
    vb_status status = vb_avro_decoder_read(&value, decoder, message, &test_error);
    if (status == VB_OK)
        status =
            trial_answer_report(vb_datum_json(&json, value, VB_AVRO_TAGGED, &test_error), &json);
    vb_avro_decoder_free(decoder);
    return status;
}

static vb_status send_and_receive(void)
{
    vb_avsc *writer = NULL;
    vb_avsc *reader = NULL;
    vb_encoded encoded = {0};
    vb_message message = {0};
    vb_status status = vb_registry_schema_of_subject(&writer, registry, "s", 0, &test_error);
    if (status == VB_OK)
        status = vb_registry_encode(&encoded, registry, writer, "{\"id\": 7}", VB_AVRO_PLAIN,
                                    VB_FRAMING_SINGLE_OBJECT, &test_error);
    if (status == VB_OK)
        status = vb_registry_unframe(&message, registry, encoded.data, encoded.size, &test_error);
    if (status == VB_OK)
        status = vb_avsc_parse(&reader, SECOND, (vb_names){0}, &test_error);
    if (status == VB_OK)
        status = decode(&message, reader);
    vb_avsc_release(message.writer);
    vb_avsc_release(reader);
    vb_avsc_release(writer);
    vb_free(encoded.data);
    return status;
}

static void a_store_is_made_whole_or_not_at_all(void **state)
{
    (void)state;
    trial_run((trial){open_registry, add_first, read_store, .may_lose_answer = true});
}

#define TRIAL(name, call)                                                                          \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        open_registry();                                                                           \
        ASSERT_OK(add_first());                                                                    \
        vb_arena_release(&test_arena);                                                             \
        trial_run((trial){open_registry, call, read_store, .may_lose_answer = true});              \
    }

TRIAL(a_version_is_added_whole_or_not_at_all, add_second)
TRIAL(a_consumer_is_recorded_or_an_error, set_consumer)
TRIAL(a_setting_is_stored_or_an_error, configure)
TRIAL(a_subject_is_deleted_or_an_error, delete_subject)
TRIAL(the_gate_lets_no_break_pass, check_breaking)
TRIAL(a_message_comes_through_whole_or_is_an_error, send_and_receive)

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        TEST(a_store_is_made_whole_or_not_at_all),
        TEST(a_version_is_added_whole_or_not_at_all),
        TEST(a_consumer_is_recorded_or_an_error),
        TEST(a_setting_is_stored_or_an_error),
        TEST(a_subject_is_deleted_or_an_error),
        TEST(the_gate_lets_no_break_pass),
        TEST(a_message_comes_through_whole_or_is_an_error),
    };
    cmocka_set_test_filter(count > 1 ? arguments[1] : NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
