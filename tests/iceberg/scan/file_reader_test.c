#include "iceberg/scan/file_reader.h"

#include <math.h>

#include "api/handle.h"
#include "api/support.h"
#include "parquet/support.h"

#define SHOPS "id: long, shop: string, at: struct<zip: int, town: string>"
#define MAPPING "[{\"field-id\": 1, \"names\": [\"id\"]}, {\"field-id\": 2, \"names\": [\"shop\"]}]"

static const vb_plan *plan_of(const char *schema, const char *rows, vb_names partition_by)
{
    vb_table *table = NULL;
    const vb_plan *plan;
    ASSERT_OK(try_create(
        &table, (vb_create_options){.rows = arrow_rows(schema, rows),
                                    .partition_by = partition_by,
                                    .properties = PAIR("schema.name-mapping.default", MAPPING)}));
    ASSERT_OK(vb_table_plan_at(&plan, &test_arena, table, NULL, NULL, &test_error));
    return plan;
}

/* Reads a file of one row and no field ids in the place of one of the plan's. */
static const char *read_imported(const vb_plan *plan, size_t place, const char *row)
{
    vb_field *schema = test_schema("id: long, shop: string");
    schema->children[0].id = schema->children[1].id = VB_NO_FIELD_ID;
    vb_data_file data = *plan->files[place].data;
    data.size = write_file("a", &test_batch(schema, row)->rows, NULL).file_size;
    data.path = test_path("a");
    const vb_planned_file planned = {.data = &data, .spec = plan->files[place].spec};
    vb_file_reader reader;
    vb_column rows;
    ASSERT_OK(vb_file_reader_open(&reader, &test_arena, plan, &planned, &test_error));
    ASSERT_OK(
        vb_file_reader_copy(&rows, &test_arena, &reader, &plan->schema->root, 0, 1, &test_error));
    return test_render(&rows);
}

static void an_identity_partition_comes_before_the_name_mapping(void **state)
{
    (void)state;
    const vb_plan *plan = plan_of(SHOPS, "[1, 'a', null], [2, null, null]", NAMES("shop"));
    const size_t named = plan->files[0].data->partition->is_null;
    assert_string_equal(read_imported(plan, named, "[7, 'stale']"), "[7, 'a', null]");
    assert_string_equal(read_imported(plan, 1 - named, "[7, 'b']"), "[7, 'b', null]");
}

static void a_missing_struct_holds_its_identity_partition(void **state)
{
    (void)state;
    const vb_plan *plan = plan_of(SHOPS, "[1, 'a', [12, 'x']]", NAMES("at.zip"));
    assert_string_equal(read_imported(plan, 0, "[7, 'b']"), "[7, 'b', [12, null]]");
}

static void the_two_zeros_are_different_partitions(void **state)
{
    (void)state;
    const char *rows = "[0.0], [-0.0], [0.0], ['NaN'], ['-NaN']";
    const vb_plan *plan = plan_of("x: double", rows, NAMES("x"));
    assert_int_equal(plan->file_count, 3);
    vb_manifests manifests = {0};
    ASSERT_OK(
        vb_snapshot_manifests(&manifests, &test_arena, plan->io, plan->snapshot, &test_error));
    vb_bounds bounds =
        vb_manifest_partition_bounds(manifests.items, 0, plan->files->spec->type.children);
    assert_true(signbit(bounds.lower.real) && !signbit(bounds.upper.real));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_identity_partition_comes_before_the_name_mapping),
        TEST(a_missing_struct_holds_its_identity_partition),
        TEST(the_two_zeros_are_different_partitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
