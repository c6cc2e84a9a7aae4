#include "avro/support.h"

static vb_status try_parse(const char *text, const vb_avro_parse_options *options)
{
    const vb_avro_schema *schema;
    return vb_avro_schema_parse(&schema, &test_arena, json_of(text), options, &test_error);
}

static void names_take_the_nearest_namespace(void **state)
{
    (void)state;
    const vb_avro_schema *outer = schema_of(
        "{'type':'record','name':'A','namespace':'x','aliases':['Old','y.Older'],'fields':["
        "{'name':'b','type':{'type':'fixed','name':'z.B','namespace':'ignored','size':1}},"
        "{'name':'c','type':{'type':'enum','name':'C','namespace':'','symbols':['S']}},"
        "{'name':'d','field-id':7,'type':['null','A','z.B','C']}]}");
    assert_string_equal(outer->name, "x.A");
    assert_string_equal(outer->aliases.items[0], "x.Old");
    assert_string_equal(outer->aliases.items[1], "y.Older");
    assert_string_equal(outer->fields[1].schema->name, "C");
    assert_true(outer->fields[2].id == 7 && outer->fields[0].id == VB_NO_FIELD_ID);
    const vb_avro_schema *const *branches = outer->fields[2].schema->branches;
    assert_ptr_equal(branches[1], outer);
    assert_ptr_equal(branches[2], outer->fields[0].schema);
    assert_ptr_equal(branches[3], outer->fields[1].schema);
}

static void errors_name_the_place_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\n 'type': int}", "line 2, column 10"},
        {"'int' 'int'", "more after the value"},
        {"'\\ud800'", "bad escape"},
        {"'\xff'", "UTF-8"},
        {"", "expected a value"},
        {RECORD("A", FIELD("b", RECORD("B", FIELD("c", "'strng'")))), "B.c: \"strng\" is neither"},
        {RECORD("A", FIELD("b", "'int'") "," FIELD("b", "'int'")), "A: the field \"b\" appears"},
        {RECORD("A", FIELD("b", RECORD("A", ""))), "A.b: \"A\" is defined twice"},
        {RECORD("A", FIELD("b-c", "'int'")), "\"b-c\" is not a valid name"},
        {RECORD("a..b", ""), "not a valid name"},
        {RECORD("int", ""), "primitive"},
        {RECORD("A", "{'name':'b'}"), "A.b: \"type\" is missing"},
        {RECORD("A", FIELD("b", "'int','default':'1'")), "A.b: invalid default"},
        {RECORD("A", FIELD("b", "'int','default':2147483648")), "A.b: invalid default"},
        {RECORD("A", FIELD("b", "'A','default':{}")), "nested too deeply"},
        {RECORD("A", FIELD("b", "'int','order':'up'")), "order"},
        {ENUM("E", "['A','A']"), "E: the symbol \"A\" appears twice"},
        {ENUM("E", "['A'],'default':'B'"), "one of the symbols"},
        {ENUM("E", "[1]"), "array of strings"},
        {"{'type':'fixed','name':'F','size':-1}", "size"},
        {"['int',['long']]", "another union"},
        {"[" ARRAY("'int'") "," ARRAY("'long'") "]", "appears twice"},
        {"{'type':{'type':'int'}}", "a type must be"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++)
        ASSERT_FAILS(try_parse(cases[i][0], NULL), VB_INVALID_INPUT, cases[i][1]);
}

static void a_misapplied_logical_type_counts_as_none(void **state)
{
    (void)state;
    assert_int_equal(schema_of(DECIMAL(9, 2))->scale, 2);
    assert_int_equal(schema_of(LOGICAL("int", "date"))->logical, VB_AVRO_DATE);
    const char *plain[] = {
        DECIMAL(2, 3), LOGICAL("long", "date"), LOGICAL("int", "unheard-of"),
        "{'type':'fixed','name':'F','size':4,'logicalType':'decimal','precision':10}"};
    for (size_t i = 0; i < VB_COUNT(plain); i++)
        assert_int_equal(schema_of(plain[i])->logical, VB_AVRO_LOGICAL_NONE);
}

static void references_lend_their_named_types(void **state)
{
    (void)state;
    vb_bytes reference = json_of(ENUM("a.E", "['S']"));
    ASSERT_OK(try_parse(ARRAY("'a.E'"), &(vb_avro_parse_options){&reference, 1, false}));
}

static void the_schema_of_existing_data_may_break_the_rules_for_names(void **state)
{
    (void)state;
    ASSERT_OK(try_parse(RECORD("1-é", FIELD("a b", "'int','default':null")),
                        &(vb_avro_parse_options){.lenient = true}));
}

static void what_would_exhaust_the_machine_is_refused(void **state)
{
    (void)state;
    char *text = vb_arena_zeroed(&test_arena, VB_AVRO_MAX_SCHEMA_SIZE + 2, 1);
    memset(text, '[', 100000);
    ASSERT_FAILS(try_parse(text, NULL), VB_INVALID_INPUT, "nested too deeply");
    memset(text, ' ', VB_AVRO_MAX_SCHEMA_SIZE + 1);
    ASSERT_FAILS(try_parse(text, NULL), VB_INVALID_INPUT, "larger than the limit");
    ASSERT_FAILS(try_parse(doubling_schema("'null','default':null", ",'default':{}", 50), NULL),
                 VB_INVALID_INPUT, "too many steps");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(names_take_the_nearest_namespace),
        TEST(errors_name_the_place_and_the_cause),
        TEST(a_misapplied_logical_type_counts_as_none),
        TEST(references_lend_their_named_types),
        TEST(the_schema_of_existing_data_may_break_the_rules_for_names),
        TEST(what_would_exhaust_the_machine_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
