#include "iceberg/spec/update.h"
#include "io/local.h"
#include "quoted.h"

#define SCHEMA "{'type':'struct','fields':[{'id':1,'name':'a','required':false,'type':'int'}]}"
#define VERSION_1                                                                                  \
    "'format-version':1,'location':'/t/','last-updated-ms':1,'last-column-id':1,'schema':" SCHEMA  \
    ",'partition-spec':[{'name':'a','transform':'identity','source-id':1}]"
#define VERSION_2(last)                                                                            \
    "'format-version':2,'table-uuid':'u','location':'/t','last-updated-ms':1,'last-column-id':1,"  \
    "'schemas':[" SCHEMA "],'current-schema-id':0,'partition-specs':[{'spec-id':0,'fields':[]}],"  \
    "'default-spec-id':0,'last-partition-id':999,'sort-orders':[],'last-sequence-number':" #last

/* Snapshot N has the sequence number N, and is made at N00 ms. */
#define SNAPSHOT(id, parent)                                                                       \
    "{'snapshot-id':" #id ",'parent-snapshot-id':" #parent ",'sequence-number':" #id               \
    ",'timestamp-ms':" #id "00,'manifest-list':'m'}"
#define OLD_SNAPSHOT(id, parent)                                                                   \
    "{'snapshot-id':" #id ",'parent-snapshot-id':" #parent ",'timestamp-ms':" #id                  \
    "00,'manifests':['m']}"
#define ENTRY(id, time) "{'snapshot-id':" #id ",'timestamp-ms':" #time "}"
#define HISTORY(current, snapshots, log)                                                           \
    ",'current-snapshot-id':" #current ",'snapshots':[" snapshots "],'snapshot-log':[" log "]"
#define THREE_IN_LINE                                                                              \
    HISTORY(3, SNAPSHOT(1, null) "," SNAPSHOT(2, 1) "," SNAPSHOT(3, 2),                            \
            ENTRY(1, 100) "," ENTRY(2, 200) "," ENTRY(3, 300))

static const vb_metadata *kept(const vb_metadata *metadata)
{
    assert_true(vb_metadata_hold(&test_arena, metadata));
    vb_metadata_release(metadata);
    return metadata;
}

static vb_status parse_text(const vb_metadata **out, vb_bytes json)
{
    vb_buffer text = {0};
    vb_buffer_append_bytes(&text, json);
    VB_TRY(vb_metadata_parse(out, &text, "/t/metadata/v7.metadata.json", NULL, &test_error));
    kept(*out);
    return VB_OK;
}

static vb_status parse(const vb_metadata **out, const char *members)
{
    return parse_text(out, vb_bytes_of_text(quoted(vb_arena_format(&test_arena, "{%s}", members))));
}

static const vb_metadata *metadata_of(const char *members)
{
    const vb_metadata *metadata = NULL;
    ASSERT_OK(parse(&metadata, members));
    return metadata;
}

static const vb_metadata *after(const vb_metadata *base, const char *updates)
{
    const vb_metadata *next = NULL;
    ASSERT_OK(vb_metadata_apply(&next, base, quoted_json(updates), &test_error));
    /* What is written by hand must satisfy a strict parser too. */
    json_t *json = NULL;
    ASSERT_OK(vb_json_parse(&json, &test_arena, vb_metadata_text(next), &test_error));
    return kept(next);
}

static bool holds(const vb_metadata *metadata, const char *text)
{
    return strstr((const char *)vb_metadata_text(metadata).data, quoted(text)) != NULL;
}

static void the_public_files_load_or_are_refused_for_their_fault(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        vb_status status;
        const char *message;
    } files[] = {
        {"PartitionStatisticsFiles", VB_OK, ""},
        {"StatisticsFiles", VB_OK, ""},
        {"V1Valid", VB_OK, ""},
        {"V2Valid", VB_OK, ""},
        {"V2ValidMinimal", VB_OK, ""},
        {"V3ValidMinimal", VB_OK, ""},
        {"UnsupportedVersion", VB_UNSUPPORTED, "format version"},
        {"V1MissingSchemaType", VB_CORRUPT, "type"},
        {"V2CurrentSchemaNotFound", VB_CORRUPT, "current schema"},
        {"V2MissingLastPartitionId", VB_CORRUPT, "last-partition-id"},
        {"V2MissingPartitionSpecs", VB_CORRUPT, "partition-specs"},
        {"V2MissingSchemas", VB_CORRUPT, "schemas"},
        {"V2MissingSortOrder", VB_CORRUPT, "sort-orders"},
    };
    for (size_t i = 0; i < VB_COUNT(files); i++) {
        const char *path = test_shared_path(
            vb_arena_format(&test_arena, "corpus/iceberg/TableMetadata%s.json", files[i].name));
        const vb_metadata *metadata = NULL;
        ASSERT_FAILS(vb_metadata_load(&metadata, vb_local_io(), path, NULL, &test_error),
                     files[i].status, files[i].message);
        if (metadata)
            assert_ptr_equal(after(kept(metadata), "[]")->current, metadata->current);
    }
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    (void)state;
    vb_bytes whole = vb_metadata_text(after(metadata_of(VERSION_2(3) THREE_IN_LINE), "[]"));
    const vb_metadata *metadata = NULL;
    for (size_t size = 0; size < whole.size; size++)
        ASSERT_FAILS(parse_text(&metadata, vb_bytes_of(whole.data, size)), VB_CORRUPT, "v7");
}

static void a_summary_that_is_not_utf8_is_damage(void **state)
{
    (void)state;
    const vb_metadata *metadata = NULL;
    const char *text = VERSION_2(1) HISTORY(
        1, "{'snapshot-id':1,'timestamp-ms':1,'manifest-list':'a','summary':{'k':'\x88'}}", "");
    ASSERT_FAILS(parse(&metadata, text), VB_CORRUPT, "malformed");
}

static void impossible_histories_are_refused(void **state)
{
    (void)state;
    const vb_metadata *metadata = NULL;
    ASSERT_FAILS(parse(&metadata, VERSION_2(2) HISTORY(2, SNAPSHOT(1, 2) "," SNAPSHOT(2, 1), "")),
                 VB_CORRUPT, "its own ancestor");
    ASSERT_FAILS(parse(&metadata, VERSION_2(2) HISTORY(1, SNAPSHOT(1, 5) "," SNAPSHOT(1, 5), "")),
                 VB_CORRUPT, "two snapshots");
    ASSERT_FAILS(parse(&metadata, VERSION_2(2) HISTORY(2, SNAPSHOT(1, null), "")), VB_CORRUPT,
                 "missing snapshot 2");
}

static void what_is_not_known_survives_as_it_was_written(void **state)
{
    (void)state;
    const vb_metadata *base = metadata_of(VERSION_2(1) ",'future':{ 'x' : 1.10 }" HISTORY(
        1,
        "{ 'snapshot-id':1, 'timestamp-ms':1, 'manifest-list':'a\\/b', 'extra':[{'\\'':']'}],"
        " 'summary':{'operation':'append', 'k\\u00e9':'\\\\', 'total-records':7} }",
        "{'snapshot-id':1,'timestamp-ms':1,'by':'me'}"));
    const vb_metadata *next = after(base, "[{'action':'set-properties','updates':{'k':'v'}}]");
    assert_true(holds(next, "'future':{ 'x' : 1.10 }") && holds(next, "'by':'me'") &&
                holds(next, "'extra':[{'\\'':']'}]"));
    assert_ptr_equal(next->current, base->current);
    assert_string_equal(next->current->manifest_list, "a/b");
    assert_string_equal(vb_properties_get(&next->current->summary, "ké"), "\\");
    assert_int_equal(vb_snapshot_count(next->current, "total-records"), 7);
    assert_non_null(strstr(next->file, "/t/metadata/00008-"));
}

static void an_early_table_gains_what_later_versions_need(void **state)
{
    (void)state;
    const vb_metadata *base = metadata_of(VERSION_1 HISTORY(1, OLD_SNAPSHOT(1, null), ""));
    assert_string_equal(base->current->manifests[0], "m");
    assert_true(holds(after(base, "[]"), "'partition-spec':"));
    const vb_metadata *next =
        after(base, "[{'action':'upgrade-format-version','format-version':3}]");
    assert_true(holds(next, "'field-id':1000") && holds(next, "'main':") && *next->uuid);
    assert_false(holds(next, "'partition-spec':"));
    assert_int_equal(next->last_partition_id, 1000);
    ASSERT_FAILS(
        vb_metadata_apply(&next, next,
                          quoted_json("[{'action':'upgrade-format-version','format-version':2}]"),
                          &test_error),
        VB_INVALID_INPUT, "can only rise");
}

static void log_times_never_go_backwards(void **state)
{
    (void)state;
    const vb_metadata *base =
        metadata_of(VERSION_2(1) HISTORY(1, SNAPSHOT(1, null), ENTRY(1, 9000000000000)));
    const vb_metadata *next = after(
        base,
        "[{'action':'add-snapshot','snapshot':" SNAPSHOT(
            2,
            1) "},"
               "{'action':'set-snapshot-ref','ref-name':'main','type':'branch','snapshot-id':2}]");
    assert_int_equal(next->last_sequence_number, 2);
    assert_int_equal(next->snapshot_log.items[1].timestamp_ms, 9000000000000);
    assert_int_equal(next->last_updated_ms, 9000000000000);
}

static void a_removed_snapshot_takes_its_refs_statistics_and_earlier_log(void **state)
{
    (void)state;
    const vb_metadata *next =
        after(metadata_of(VERSION_2(3) THREE_IN_LINE
                          ",'refs':{'t':{'snapshot-id':2,'type':'tag'}},"
                          "'statistics':[{'snapshot-id':2},{'snapshot-id':3}]"),
              "[{'action':'remove-snapshots','snapshot-ids':[2]}]");
    assert_int_equal(next->snapshot_count, 2);
    assert_int_equal(next->ref_count, 1);
    assert_int_equal(next->snapshot_log.count, 1);
    assert_true(holds(next, "'statistics':[{'snapshot-id':3}]"));
}

static void properties_limit_the_log_and_choose_gzip(void **state)
{
    (void)state;
    const vb_metadata *metadata =
        after(metadata_of(VERSION_2(0)),
              vb_arena_format(&test_arena,
                              "[{'action':'set-properties','updates':{'write.metadata.path':'%s',"
                              "'write.metadata.compression-codec':'GZIP',"
                              "'write.metadata.previous-versions-max':'2'}}]",
                              test_folder()));
    const vb_metadata *next = after(after(metadata, "[]"), "[]");
    assert_int_equal(next->metadata_log.count, 2);
    assert_string_equal(next->metadata_log.items[0].file, metadata->file);
    ASSERT_OK(vb_metadata_store(next, vb_local_io(), &test_error));
    vb_bytes stored;
    ASSERT_OK(vb_io_load(&stored, &test_arena, vb_local_io(), next->file, &test_error));
    assert_int_equal(stored.data[0], 0x1f);
    ASSERT_OK(vb_metadata_load(&metadata, vb_local_io(), next->file, NULL, &test_error));
    assert_true(vb_bytes_equal(vb_metadata_text(kept(metadata)), vb_metadata_text(next)));
}

static void a_time_that_may_fall_in_a_gap_is_refused(void **state)
{
    (void)state;
    static const struct {
        const char *members;
        int64_t time_ms;
        int64_t snapshot_id; /* 0: refused */
    } cases[] = {
#define CUT HISTORY(3, SNAPSHOT(1, null) "," SNAPSHOT(3, null), ENTRY(1, 100) "," ENTRY(3, 300))
        {VERSION_2(0), 100, 0},
        {VERSION_2(3) THREE_IN_LINE, 99, 0},
        {VERSION_2(3) THREE_IN_LINE, 299, 2},
        {VERSION_2(3) THREE_IN_LINE, INT64_MAX, 3},
        {VERSION_2(3) CUT, 100, 1},
        {VERSION_2(3) CUT, 250, 0},
        {VERSION_2(3) CUT, 300, 3},
        /* A rollback is no gap, unless what it undid has expired. */
        {VERSION_2(2) HISTORY(1, SNAPSHOT(1, null) "," SNAPSHOT(2, 1),
                              ENTRY(1, 100) "," ENTRY(2, 200) "," ENTRY(1, 400)),
         350, 2},
        {VERSION_2(3) HISTORY(1, SNAPSHOT(1, null) "," SNAPSHOT(2, 1),
                              ENTRY(1, 100) "," ENTRY(2, 200) "," ENTRY(1, 400)),
         350, 0},
        {VERSION_2(2) HISTORY(1, SNAPSHOT(1, null), ENTRY(1, 100) "," ENTRY(1, 400)), 250, 0},
        /* Nor is a branch's commit between two of main's. */
        {VERSION_2(3)
             HISTORY(3, SNAPSHOT(1, null) "," SNAPSHOT(3, 1), ENTRY(1, 100) "," ENTRY(3, 300)),
         250, 1},
        {VERSION_1 HISTORY(3, OLD_SNAPSHOT(1, null) "," OLD_SNAPSHOT(3, 2),
                           ENTRY(1, 100) "," ENTRY(3, 300)),
         250, 0},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        const vb_snapshot *snapshot = NULL;
        const vb_schema *schema = NULL;
        vb_snapshot_choice choice = {.by_time = true, .as_of_ms = cases[i].time_ms};
        vb_status status = vb_metadata_resolve(&snapshot, &schema, metadata_of(cases[i].members),
                                               &choice, &test_error);
        assert_int_equal(status, cases[i].snapshot_id ? VB_OK : VB_NOT_FOUND);
        assert_int_equal(status == VB_OK ? snapshot->id : 0, cases[i].snapshot_id);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_public_files_load_or_are_refused_for_their_fault),
        TEST(a_file_cut_anywhere_is_refused),
        TEST(a_summary_that_is_not_utf8_is_damage),
        TEST(impossible_histories_are_refused),
        TEST(what_is_not_known_survives_as_it_was_written),
        TEST(an_early_table_gains_what_later_versions_need),
        TEST(log_times_never_go_backwards),
        TEST(a_removed_snapshot_takes_its_refs_statistics_and_earlier_log),
        TEST(properties_limit_the_log_and_choose_gzip),
        TEST(a_time_that_may_fall_in_a_gap_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
