#include "column/type_text.h"

#include "support/test.h"

static void a_type_reads_back_as_it_is_written(void **state)
{
    (void)state;
    static const char *const texts[] = {"long", "fixed[4]", "list<decimal(9, 2)>",
                                        "map<string, struct<unit price: double, b: list<int>>>"};
    vb_field type;
    for (size_t i = 0; i < VB_COUNT(texts); i++) {
        ASSERT_OK(vb_type_from_text(&type, &test_arena, texts[i], &test_error));
        assert_string_equal(vb_field_type_text(&test_arena, &type), texts[i]);
    }
    assert_true(type.children[0].required && !type.children[1].required);
    ASSERT_OK(vb_type_from_text(&type, &test_arena, " LIST < Float > ", &test_error));
    assert_true(vb_field_is_float_list(&type));
}

static void anything_else_is_refused(void **state)
{
    (void)state;
    vb_buffer *deep = vb_buffer_new(&test_arena);
    for (int i = 0; i < 100000; i++)
        vb_buffer_append_text(deep, "list<");
    const char *const texts[] = {"",
                                 "list",
                                 "list<int",
                                 "list<int>>",
                                 "list<int, int>",
                                 "map<int>",
                                 "struct<int>",
                                 "struct<>",
                                 "int<int>",
                                 "decimal(9",
                                 vb_buffer_text(deep)};
    vb_field type;
    for (size_t i = 0; i < VB_COUNT(texts); i++)
        ASSERT_FAILS(vb_type_from_text(&type, &test_arena, texts[i], &test_error), VB_INVALID_INPUT,
                     i + 1 < VB_COUNT(texts) ? "is no type" : "nested over 64 deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_type_reads_back_as_it_is_written),
        TEST(anything_else_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
