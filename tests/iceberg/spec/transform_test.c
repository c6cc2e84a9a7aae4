#include "column/literal.h"
#include "iceberg/spec/partition.h"
#include "support/rows.h"

static vb_field field_of(const char *type)
{
    vb_field field = {.name = "c", .id = 1};
    assert_true(vb_field_parse_type(&field, type));
    return field;
}

static vb_value apply(vb_transform transform, const vb_field *source, const char *text)
{
    vb_value value;
    ASSERT_OK(vb_literal_parse(&value, &test_arena, source, vb_bytes_of_text(text), &test_error));
    assert_true(vb_transform_accepts(transform, source));
    return vb_transform_apply(transform, source, value);
}

/* The hashes are those of the table specification's appendix B. */
static void buckets_follow_the_specified_hashes(void **state)
{
    (void)state;
    static const struct {
        const char *type;
        const char *value;
        int32_t hash;
    } cases[] = {
        {"int", "34", 2017239379},
        {"long", "34", 2017239379},
        {"decimal(9, 2)", "14.20", -500754589},
        {"date", "2017-11-16", -653330422},
        {"time", "22:31:08", -662762989},
        {"timestamp", "2017-11-16T22:31:08", -2047944441},
        {"timestamp", "2017-11-16T22:31:08.000001", -1207196810},
        {"timestamptz", "2017-11-16T14:31:08-08:00", -2047944441},
        {"timestamp_ns", "2017-11-16T22:31:08.000001001", -1207196810},
        {"timestamptz_ns", "2017-11-16T14:31:08.000001001-08:00", -1207196810},
        {"string", "iceberg", 1210000089},
        {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
        {"fixed[4]", "00010203", -188683207},
        {"binary", "00010203", -188683207},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_field source = field_of(cases[i].type);
        assert_int_equal(
            apply(vb_transform_parse("bucket[2147483647]"), &source, cases[i].value).integer,
            cases[i].hash & INT32_MAX);
    }
}

static void transforms_round_down_and_read_as_people_write_them(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"truncate[10]", "int", "1", "0"},
        {"truncate[10]", "long", "-1", "-10"},
        {"truncate[50]", "decimal(9, 2)", "10.65", "10.50"},
        {"truncate[50]", "decimal(9, 2)", "-0.01", "-0.50"},
        {"truncate[3]", "string", "żó🧊łć", "żó🧊"},
        {"truncate[3]", "string", "żó", "żó"},
        {"truncate[3]", "binary", "0102030405", "010203"},
        {"year", "date", "1969-12-31", "1969"},
        {"month", "date", "1969-01-01", "1969-01"},
        {"month", "timestamptz", "2026-03-01T00:30+01:00", "2026-02"},
        {"day", "timestamp", "1969-12-31T23:59:59.999999", "1969-12-31"},
        {"day", "date", "2026-03-01", "2026-03-01"},
        {"hour", "timestamp_ns", "1969-12-31T23:59:59.999999999", "1969-12-31-23"},
        {"void", "int", "7", "null"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_transform transform = vb_transform_parse(cases[i][0]);
        vb_field source = field_of(cases[i][1]);
        vb_field result = vb_transform_result(transform, &source);
        vb_buffer *text = vb_buffer_new(&test_arena);
        vb_transform_write(text, transform, &result, apply(transform, &source, cases[i][2]));
        assert_string_equal(vb_buffer_text(text), cases[i][3]);
    }
}

static void a_misspelled_transform_is_unknown(void **state)
{
    (void)state;
    static const char *const texts[] = {"",           "bucket", "bucket[0]",          "bucket[-1]",
                                        "bucket[4]x", "day[1]", "bucket[2147483648]", "zorder"};
    for (size_t i = 0; i < VB_COUNT(texts); i++)
        assert_int_equal(vb_transform_parse(texts[i]).kind, VB_TRANSFORM_UNKNOWN);
}

static vb_status spec_of(vb_partition_spec *out, vb_schema *schema, const char *first,
                         const char *second)
{
    const vb_field *root =
        test_schema("id: long, ts: timestamptz, ts_year: double, home: struct<city: string>");
    ASSERT_OK(vb_schema_new(schema, &test_arena, root, NULL, 0, &test_error));
    return vb_partition_spec_new(out, &test_arena, (const char *[]){first, second}, second ? 2 : 1,
                                 schema, &test_error);
}

static void typed_partition_fields_get_their_usual_names(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"ID", "id", "id"},
        {"Days( ts )", "ts_day", "day(ts)"},
        {"bucket(id, 16)", "id_bucket_16", "bucket(16, id)"},
        {"truncate(3,home.city)", "home.city_trunc_3", "truncate(3, home.city)"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_schema schema;
        vb_partition_spec spec;
        ASSERT_OK(spec_of(&spec, &schema, cases[i][0], NULL));
        assert_string_equal(spec.fields[0].name, cases[i][1]);
        vb_buffer *text = vb_buffer_new(&test_arena);
        vb_partition_field_write(text, &spec.fields[0], &schema);
        assert_string_equal(vb_buffer_text(text), cases[i][2]);
    }
}

static void a_spec_that_other_engines_would_refuse_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"week(ts)", NULL, "give a column"},  {"()", NULL, "give a column"},
        {"day(id)", NULL, "of type long"},    {"home", NULL, "of type struct"},
        {"day(tz)", NULL, "did you mean"},    {"day(ts)", "hour(ts)", "repeats ts_day"},
        {"id", "identity(id)", "repeats id"}, {"year(ts)", NULL, "both be named"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_schema schema;
        vb_partition_spec spec;
        ASSERT_FAILS(spec_of(&spec, &schema, cases[i][0], cases[i][1]), VB_INVALID_INPUT,
                     cases[i][2]);
    }
}

static void a_value_stays_one_short_folder(void **state)
{
    (void)state;
    vb_schema schema;
    vb_partition_spec spec;
    ASSERT_OK(spec_of(&spec, &schema, "home.city", "id"));
    vb_value values[] = {{.bytes = vb_bytes_of_text("../é")}, VB_NULL_VALUE};
    vb_buffer *path = vb_buffer_new(&test_arena);
    vb_partition_write_path(path, &spec, values);
    assert_string_equal(vb_buffer_text(path), "home.city=..%2F%C3%A9/id=null");
    path->size = 0;
    values[0].bytes = vb_bytes_of(VB_NEW_ARRAY(&test_arena, char, 1000), 1000);
    vb_partition_write_path(path, &spec, values);
    assert_in_range(path->size, 100, 255);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(buckets_follow_the_specified_hashes),
        TEST(transforms_round_down_and_read_as_people_write_them),
        TEST(a_misspelled_transform_is_unknown),
        TEST(typed_partition_fields_get_their_usual_names),
        TEST(a_spec_that_other_engines_would_refuse_is_refused),
        TEST(a_value_stays_one_short_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
