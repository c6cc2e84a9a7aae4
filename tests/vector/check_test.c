#include "support/rows.h"

#include "vector/check.h"

static vb_status check(const char *type, const char *rows)
{
    const vb_field *root =
        test_schema(vb_arena_format(&test_arena, "id: long!, free: list<float>, emb: %s", type));
    vb_schema schema = {.root = *root, .identifier_ids = (int32_t[]){1}, .identifier_count = 1};
    vb_vector_definition definition = {.field = &root->children[2], .dimension = 2};
    vb_vector_definitions definitions = {&definition, 1, 1};
    return vb_vectors_check(&test_batch(root, rows)->rows, &definitions, &schema, NULL, "a.b",
                            &test_error);
}

static void null_vectors_and_undeclared_columns_pass(void **state)
{
    (void)state;
    ASSERT_OK(check("list<float>", "[1, ['NaN'], [0.0, 0.0]], [2, [], null], [3, null, [1, 2]]"));
}

static void a_bad_vector_is_refused_by_its_key(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"list<float>", "[]", "(id = 7): \"emb\" has 0 values, but a.b expects 2"},
        {"list<float>", "[1, 2, 3]", "has 3 values"},
        {"list<float>", "[1, 'NaN']", "value 2 of \"emb\" is NaN"},
        {"list<float>", "['-Infinity', 1]", "value 1 of \"emb\" is infinite"},
        {"list<float>", "[1, null]", "value 2 of \"emb\" is null"},
        {"list<double>", "[1, 1e300]", "value 2 of \"emb\" is infinite"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        const char *rows =
            vb_arena_format(&test_arena, "[6, null, [1, 2]], [7, null, %s]", cases[i][1]);
        ASSERT_FAILS(check(cases[i][0], rows), VB_INVALID_INPUT, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(null_vectors_and_undeclared_columns_pass),
        TEST(a_bad_vector_is_refused_by_its_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
