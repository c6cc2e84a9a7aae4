#include "vector/root_json.h"

#include "support/test.h"

#define BLOB "{\"file\":\"f\",\"file-size\":90,\"offset\":4,\"length\":86}"
#define MODEL "{\"type\":\"t\",\"format-version\":1,\"blob\":" BLOB ",\"trained-rows\":7}"

static const char TEXT[] =
    "{\"indexes\":[{\"field-id\":4,\"generation\":\"g\",\"model\":null,\"segments\":[{"
    "\"model\":" MODEL ",\"file-list\":{\"file\":\"l\",\"file-size\":9,\"offset\":0,\"length\":9,"
    "\"xxh3\":\"0edcba9876543210\"},\"shards\":[" BLOB "," BLOB "],\"rows\":12,\"vectors\":11,"
    "\"drift\":1.25,\"partition\":\"a=\\\"\xc3\xa9\\\"\\n\",\"served-files\":1,\"served-rows\":0}]}"
    "]}";

static vb_status decode_with(vb_root *out, const char *old, const char *new)
{
    const char *at = strstr(TEXT, old);
    const char *text =
        vb_arena_format(&test_arena, "%.*s%s%s", (int)(at - TEXT), TEXT, new, at + strlen(old));
    return vb_root_decode(out, &test_arena, vb_bytes_of_text(text), &test_error);
}

static void assert_encodes_as_text(const vb_root *root)
{
    vb_buffer *text = vb_buffer_new(&test_arena);
    vb_root_encode(text, root);
    vb_buffer_append_u8(text, 0);
    assert_string_equal((const char *)text->data, TEXT);
}

static void a_root_is_written_as_it_was_read(void **state)
{
    (void)state;
    vb_root root;
    ASSERT_OK(decode_with(&root, "", ""));
    vb_segment_entry *segment = root.items->segments.items;
    assert_true(root.items->field_id == 4 && !root.items->model.type && !segment->stale);
    assert_true(segment->shards.count == 2 && segment->shards.items[1].length == 86);
    assert_true(segment->file_list.checksum == 0x0edcba9876543210 && segment->drift == 1.25);
    assert_string_equal(segment->partition, "a=\"\xc3\xa9\"\n");
    assert_encodes_as_text(&root);

    json_t *json = vb_json_own(&test_arena, vb_segment_entry_to_json(segment));
    ASSERT_OK(vb_segment_entry_from_json(segment, &test_arena, json, &test_error));
    assert_encodes_as_text(&root);
}

static void members_may_come_in_any_order_and_among_unknown_ones(void **state)
{
    (void)state;
    vb_root root;
    ASSERT_OK(decode_with(&root, "\"rows\":12,\"vectors\":11",
                          "\"vectors\" : 11, \"later\": [{\"rows\": 1}],\n \"rows\": 12"));
    assert_encodes_as_text(&root);
}

static void a_faulty_root_is_refused_with_the_cause(void **state)
{
    (void)state;
    static const char *const changes[][3] = {
        {"\"rows\":12,", "", "\"rows\" is missing"},
        {"\"rows\":12", "\"rows\":-1", "\"rows\""},
        {"\"rows\":12", "\"rows\":2000000000000", "\"rows\""},
        {"\"rows\":12", "\"rows\":\"12\"", "a whole number"},
        {"\"field-id\":4", "\"field-id\":4294967300", "\"field-id\""},
        {"1.25", "1e999", "\"drift\""},
        {"\"g\"", "null", "\"generation\""},
        {"\"g\"", "\"\xff\"", "\"generation\""},
        {"\"g\"", "\"\\q\"", "\"generation\""},
        {"\"length\":86", "\"length\":87", "impossible range"},
        {MODEL, "null", "lacks its model"},
        {BLOB "," BLOB, "", "or its shards"},
        {"]}]}", "]}]}x", "invalid JSON"},
    };
    vb_root root;
    for (size_t at = 0; at < VB_COUNT(changes); at++)
        ASSERT_FAILS(decode_with(&root, changes[at][0], changes[at][1]), VB_CORRUPT,
                     changes[at][2]);
    for (size_t size = 0; size < strlen(TEXT); size++)
        assert_int_equal(vb_root_decode(&root, &test_arena, vb_bytes_of(TEXT, size), &test_error),
                         VB_CORRUPT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_root_is_written_as_it_was_read),
        TEST(members_may_come_in_any_order_and_among_unknown_ones),
        TEST(a_faulty_root_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
