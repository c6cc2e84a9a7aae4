#include "iceberg/spec/schema.h"

#include "iceberg/spec/name_mapping.h"
#include "quoted.h"

#define COLUMN(id, name, required, type)                                                           \
    "{'id':" #id ",'name':'" name "','required':" #required ",'type':" type "}"
#define STRUCT(fields) "{'type':'struct','fields':[" fields "]}"
#define LIST_OF(id, type)                                                                          \
    "{'type':'list','element-id':" #id ",'element-required':false,'element':" type "}"

static vb_status read_schema(vb_schema *out, const char *columns)
{
    const char *text = vb_arena_format(&test_arena, STRUCT("%s"), columns);
    return vb_schema_from_json(out, &test_arena, quoted_json(text), &test_error);
}

static vb_schema schema_of(const char *columns)
{
    vb_schema schema;
    ASSERT_OK(read_schema(&schema, columns));
    return schema;
}

static void a_new_schema_numbers_siblings_first_and_requires_its_key(void **state)
{
    (void)state;
    vb_schema given = schema_of(COLUMN(9, "emb", false, LIST_OF(8, "'float'")) "," COLUMN(
        7, "who", false, STRUCT(COLUMN(6, "id", false, "'long'"))));
    vb_schema schema;
    ASSERT_OK(vb_schema_new(&schema, &test_arena, &given.root, (const char *[]){"who.id"}, 1,
                            &test_error));
    const vb_field *who = &schema.root.children[1];
    assert_int_equal(who->id, 2);
    assert_int_equal(schema.root.children[0].children[0].id, 3);
    assert_int_equal(schema.identifier_ids[0], 4);
    assert_true(who->required && who->children[0].required && !schema.root.children[0].required);
    ASSERT_FAILS(
        vb_schema_new(&schema, &test_arena, &given.root, (const char *[]){"emb"}, 1, &test_error),
        VB_INVALID_INPUT, "cannot be a key");
    given.root.children[1].name = "emb";
    ASSERT_FAILS(vb_schema_new(&schema, &test_arena, &given.root, NULL, 0, &test_error),
                 VB_INVALID_INPUT, "two columns");
}

static void unknown_types_load_but_repeated_ids_do_not(void **state)
{
    (void)state;
    vb_schema schema = schema_of(COLUMN(1, "place", false, "'geometry(srid:4326)'"));
    assert_int_equal(schema.root.children[0].kind, VB_KIND_UNSUPPORTED);
    assert_string_equal(schema.root.children[0].type_name, "geometry(srid:4326)");
    ASSERT_FAILS(read_schema(&schema, COLUMN(1, "a", false, LIST_OF(1, "'int'"))), VB_CORRUPT,
                 "repeated");
}

static void defaults_are_read_in_their_columns_type(void **state)
{
    (void)state;
    vb_schema schema = schema_of(
        COLUMN(1, "a", true, "'decimal(9,2)','initial-default':'14.20','write-default':'1.00'") "," COLUMN(
            2, "b", false,
            "'float','initial-default':0.1") "," COLUMN(3, "c", false,
                                                        LIST_OF(4,
                                                                "'int'") ",'initial-default':[1]"));
    vb_value value;
    ASSERT_OK(vb_schema_default(&value, &test_arena, &schema, 1, VB_INITIAL_DEFAULT, &test_error));
    assert_true(value.decimal == 1420);
    ASSERT_OK(vb_schema_default(&value, &test_arena, &schema, 1, VB_WRITE_DEFAULT, &test_error));
    assert_true(value.decimal == 100);
    ASSERT_OK(vb_schema_default(&value, &test_arena, &schema, 2, VB_INITIAL_DEFAULT, &test_error));
    assert_true(value.real == (double)0.1F);
    ASSERT_OK(vb_schema_default(&value, &test_arena, &schema, 2, VB_WRITE_DEFAULT, &test_error));
    assert_true(value.is_null);
    ASSERT_FAILS(
        vb_schema_default(&value, &test_arena, &schema, 3, VB_INITIAL_DEFAULT, &test_error),
        VB_UNSUPPORTED, "list<int>");
}

static void a_schema_accepts_earlier_files_unless_it_asks_for_more(void **state)
{
    (void)state;
    static const struct {
        const char *columns;
        vb_status status;
    } cases[] = {
        {COLUMN(1, "renamed", false, "'long'"), VB_OK},
        {COLUMN(2, "new", false, STRUCT(COLUMN(3, "x", true, "'int'"))), VB_OK},
        {COLUMN(2, "new", true, "'int','initial-default':1"), VB_OK},
        {COLUMN(2, "new", true, "'int'"), VB_CONFLICT},
        {COLUMN(1, "a", true, "'int'"), VB_CONFLICT},
        {COLUMN(1, "a", false, "'string'"), VB_CONFLICT},
    };
    vb_schema written = schema_of(COLUMN(1, "a", false, "'int'"));
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_schema current = schema_of(cases[i].columns);
        assert_int_equal(vb_schema_accepts(&current, &written, &test_error), cases[i].status);
    }
}

static void a_name_mapping_keeps_old_names_until_they_are_reused(void **state)
{
    (void)state;
    const char *mapping = quoted("[{'field-id':1,'names':['a']},{'field-id':2,'names':['b']}]");
    vb_schema schema = schema_of(
        COLUMN(1, "renamed", false, "'int'") "," COLUMN(3, "b", false, LIST_OF(4, "'int'")));
    ASSERT_OK(vb_name_mapping_update(&mapping, &test_arena, mapping, &schema.root, &test_error));
    vb_schema file = schema_of(COLUMN(7, "a", false, "'int'") "," COLUMN(
        8, "b", false, LIST_OF(9, "'int'")) "," COLUMN(10, "c", false, "'int'"));
    vb_field mapped;
    ASSERT_OK(vb_name_mapping_apply(&mapped, &test_arena, mapping, &file.root, &test_error));
    assert_int_equal(mapped.children[0].id, 1);
    assert_int_equal(mapped.children[1].id, 3);
    assert_int_equal(mapped.children[1].children[0].id, 4);
    assert_int_equal(mapped.children[2].id, VB_NO_FIELD_ID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_new_schema_numbers_siblings_first_and_requires_its_key),
        TEST(unknown_types_load_but_repeated_ids_do_not),
        TEST(defaults_are_read_in_their_columns_type),
        TEST(a_schema_accepts_earlier_files_unless_it_asks_for_more),
        TEST(a_name_mapping_keeps_old_names_until_they_are_reused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
