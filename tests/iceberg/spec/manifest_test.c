#include <math.h>

#include "iceberg/spec/manifest.h"
#include "io/local.h"
#include "support/test.h"

#define TEXT(literal)                                                                              \
    {                                                                                              \
        (const uint8_t *)(literal), sizeof(literal) - 1                                            \
    }

enum {
    SNAPSHOT = 77,
};

static vb_field columns[] = {
    {.name = "a b", .id = 1000, .kind = VB_KIND_STRING},
    {.name = "f", .id = 1001, .kind = VB_KIND_FLOAT},
    {.name = "d", .id = 1002, .kind = VB_KIND_DECIMAL, .precision = 9, .scale = 2},
    {.name = "u", .id = 1003, .kind = VB_KIND_UUID},
    {.name = "t", .id = 1004, .kind = VB_KIND_TIMESTAMPTZ},
    {.name = "b", .id = 1005, .kind = VB_KIND_BOOLEAN},
};
static const vb_field partition_type = {
    .kind = VB_KIND_STRUCT, .children = columns, .child_count = VB_COUNT(columns)};
static const vb_value partitions[2][VB_COUNT(columns)] = {
    {{.bytes = TEXT("x")},
     {.real = 1.5},
     {.decimal = -129},
     {.bytes = TEXT("0123456789abcdef")},
     {.integer = -5},
     {.integer = 1}},
    {{.bytes = TEXT("")},
     {.real = NAN},
     {.decimal = 7},
     {.is_null = true},
     {.integer = 9},
     {.is_null = true}},
};
static const vb_column_metrics metrics[] = {
    {9, 100, 10, 0, VB_ABSENT, TEXT(""), TEXT("z")},
    {4, VB_ABSENT, VB_ABSENT, VB_ABSENT, 3, {0}, TEXT("abcd")},
    {2, 50, 10, 1, VB_ABSENT, TEXT("a"), {0}},
};

static const char *new_path(void)
{
    static int count;
    return test_path(vb_arena_format(&test_arena, "%d.avro", count++));
}

static vb_manifest_entry entry_of(vb_entry_status status, size_t partition)
{
    int64_t sequence_number = status == VB_ENTRY_ADDED ? VB_ABSENT : 3;
    vb_manifest_entry entry = {status, 11, sequence_number, sequence_number, VB_EMPTY_DATA_FILE};
    entry.file.path = "data/a.parquet";
    entry.file.spec_id = 2;
    entry.file.partition = partitions[partition];
    entry.file.record_count = 10;
    entry.file.size = 1234;
    entry.file.metrics = metrics;
    entry.file.metric_count = VB_COUNT(metrics);
    return entry;
}

static vb_manifest_writer *new_writer(int version, vb_manifest_content content)
{
    vb_manifest_header header = {version, content, SNAPSHOT, 0, "{}", 2, "[]", &partition_type};
    vb_manifest_writer *writer;
    ASSERT_OK(vb_manifest_writer_new(&writer, &test_arena, &header, &test_error));
    return writer;
}

static vb_manifest write_manifest(int version, const vb_manifest_entry *entries, size_t count)
{
    vb_manifest_writer *writer = new_writer(
        version, entries->file.content == VB_CONTENT_DATA ? VB_MANIFEST_DATA : VB_MANIFEST_DELETES);
    for (size_t i = 0; i < count; i++)
        ASSERT_OK(vb_manifest_writer_add(writer, &entries[i], &test_error));
    vb_manifest manifest;
    ASSERT_OK(vb_manifest_writer_finish(&manifest, &test_arena, writer, vb_local_io(), new_path(),
                                        &test_error));
    return manifest;
}

/* Passes a manifest through a list of sequence number 8, whose rows start at 100. */
static vb_manifest commit(int64_t *assigned_rows, int version, vb_manifest manifest)
{
    const char *path = new_path();
    vb_manifest_list_header header = {version, SNAPSHOT, VB_ABSENT, 8, 100};
    ASSERT_OK(vb_manifest_list_write(assigned_rows, vb_local_io(), path, &header, &manifest, 1,
                                     &test_error));
    vb_manifests list = {0};
    ASSERT_OK(vb_manifest_list_read(&list, &test_arena, vb_local_io(), path, &test_error));
    assert_int_equal(list.count, 1);
    return list.items[0];
}

static vb_status try_read(vb_manifest_entries *out, const vb_manifest *manifest,
                          vb_manifest_read_options options)
{
    *out = (vb_manifest_entries){0};
    options.partition_type = options.partition_type ? options.partition_type : &partition_type;
    return vb_manifest_read(out, &test_arena, vb_local_io(), manifest, &options, &test_error);
}

static vb_manifest_entries read_all(const vb_manifest *manifest)
{
    vb_manifest_entries entries;
    ASSERT_OK(try_read(&entries, manifest, (vb_manifest_read_options){0}));
    return entries;
}

static void assert_same_bytes(vb_bytes a, vb_bytes b)
{
    assert_true(!a.data == !b.data && vb_bytes_equal(a, b));
}

static void assert_same_file(const vb_data_file *a, const vb_data_file *b)
{
    assert_string_equal(a->path, b->path);
    assert_true(a->content == b->content && a->format == b->format && a->spec_id == b->spec_id);
    assert_true(a->record_count == b->record_count && a->size == b->size);
    assert_true(a->sort_order_id == b->sort_order_id && a->content_offset == b->content_offset &&
                a->content_size == b->content_size);
    assert_same_bytes(a->key_metadata, b->key_metadata);
    for (size_t i = 0; i < VB_COUNT(columns); i++)
        assert_int_equal(vb_value_compare(columns[i].kind, a->partition[i], b->partition[i]), 0);
    assert_int_equal(a->metric_count, b->metric_count);
    for (const vb_column_metrics *x = a->metrics; x < a->metrics + a->metric_count; x++) {
        const vb_column_metrics *y = vb_data_file_metrics(b, x->field_id);
        assert_true(x->size == y->size && x->value_count == y->value_count &&
                    x->null_count == y->null_count && x->nan_count == y->nan_count);
        assert_same_bytes(x->lower, y->lower);
        assert_same_bytes(x->upper, y->upper);
    }
}

static void entries_survive_each_version_and_inherit_from_the_list(void **state)
{
    (void)state;
    vb_manifest_entry written[] = {entry_of(VB_ENTRY_ADDED, 0), entry_of(VB_ENTRY_DELETED, 0),
                                   entry_of(VB_ENTRY_EXISTING, 1)};
    written[0].file.split_offsets = (int64_t[]){4, 900};
    written[0].file.split_offset_count = 2;
    written[0].file.sort_order_id = 0;
    written[2].file.key_metadata = vb_bytes_of_text("key");
    for (int version = 1; version <= 3; version++) {
        int64_t rows;
        vb_manifest manifest = commit(&rows, version, write_manifest(version, written, 3));
        assert_int_equal(manifest.sequence_number, version == 1 ? 0 : 8);
        assert_int_equal(manifest.min_sequence_number, version == 1 ? 0 : 3);
        assert_true(manifest.added_files == 1 && manifest.deleted_rows == 10);
        assert_int_equal(rows, version == 3 ? 20 : 0);

        vb_manifest_entries read = read_all(&manifest);
        assert_int_equal(read.count, 3);
        for (size_t i = 0; i < 3; i++) {
            assert_int_equal(read.items[i].status, written[i].status);
            assert_int_equal(read.items[i].snapshot_id, i == 2 ? 11 : SNAPSHOT);
            assert_same_file(&read.items[i].file, &written[i].file);
        }
        assert_int_equal(read.items[0].file.split_offsets[1], 900);
        assert_int_equal(read.items[0].file_sequence_number, version == 1 ? 0 : 8);
        assert_int_equal(read.items[2].sequence_number, version == 1 ? 0 : 3);
        assert_int_equal(read.items[1].file.first_row_id, VB_ABSENT);
        assert_int_equal(read.items[2].file.first_row_id, version == 3 ? 110 : VB_ABSENT);
    }
}

static void a_rewritten_entry_keeps_what_it_inherited(void **state)
{
    (void)state;
    vb_manifest_entry added[] = {entry_of(VB_ENTRY_ADDED, 0), entry_of(VB_ENTRY_ADDED, 1)};
    vb_manifest first = commit(NULL, 3, write_manifest(3, added, 2));
    vb_manifest_entry kept = read_all(&first).items[1];
    kept.status = VB_ENTRY_EXISTING;
    vb_manifest second = write_manifest(3, &kept, 1);
    second.sequence_number = 9;
    second.first_row_id = 500;
    kept = read_all(&second).items[0];
    assert_true(kept.sequence_number == 8 && kept.file.first_row_id == 110);
}

static void delete_files_keep_their_own_fields(void **state)
{
    (void)state;
    vb_manifest_entry written[] = {entry_of(VB_ENTRY_ADDED, 0), entry_of(VB_ENTRY_ADDED, 0)};
    written[0].file.content = VB_CONTENT_EQUALITY_DELETES;
    written[0].file.equality_ids = (int32_t[]){2, 9};
    written[0].file.equality_id_count = 2;
    written[1].file.content = VB_CONTENT_POSITION_DELETES;
    written[1].file.format = VB_FILE_PUFFIN;
    written[1].file.referenced_data_file = "data/b.parquet";
    written[1].file.content_offset = 4;
    written[1].file.content_size = 40;
    vb_manifest manifest = commit(NULL, 3, write_manifest(3, written, 2));
    assert_true(manifest.content == VB_MANIFEST_DELETES && manifest.first_row_id == VB_ABSENT);
    vb_manifest_entries read = read_all(&manifest);
    assert_int_equal(read.items[0].file.equality_ids[1], 9);
    assert_same_file(&read.items[1].file, &written[1].file);
    assert_string_equal(read.items[1].file.referenced_data_file, "data/b.parquet");
    ASSERT_FAILS(
        vb_manifest_writer_add(new_writer(2, VB_MANIFEST_DELETES), &written[1], &test_error),
        VB_INVALID_INPUT, "format version 3");
    ASSERT_FAILS(vb_manifest_writer_add(new_writer(3, VB_MANIFEST_DATA), &written[0], &test_error),
                 VB_INVALID_INPUT, "either data or deletes");
}

static void summaries_enclose_every_partition(void **state)
{
    (void)state;
    vb_manifest_entry written[] = {entry_of(VB_ENTRY_ADDED, 0), entry_of(VB_ENTRY_DELETED, 1)};
    vb_manifest manifest = commit(NULL, 2, write_manifest(2, written, 2));
    vb_bounds text = vb_manifest_partition_bounds(&manifest, 0, &columns[0]);
    assert_true(!text.lower.is_null && text.lower.bytes.size == 0 && text.null_count == 0);
    vb_bounds real = vb_manifest_partition_bounds(&manifest, 1, &columns[1]);
    assert_true(real.upper.real == 1.5 && real.nan_count != 0);
    vb_bounds decimal = vb_manifest_partition_bounds(&manifest, 2, &columns[2]);
    assert_true(decimal.lower.decimal == -129 && decimal.upper.decimal == 7);
    assert_true(manifest.partitions[3].contains_null);
}

static void a_reader_gets_what_it_selects_in_promoted_types(void **state)
{
    (void)state;
    vb_manifest_entry written[] = {entry_of(VB_ENTRY_DELETED, 1), entry_of(VB_ENTRY_ADDED, 0)};
    vb_manifest manifest = write_manifest(2, written, 2);
    vb_field promoted = {.name = "f", .id = 1001, .kind = VB_KIND_DOUBLE};
    vb_field type = {.children = &promoted, .child_count = 1};
    vb_manifest_entries read;
    ASSERT_OK(try_read(&read, &manifest,
                       (vb_manifest_read_options){&type, true, true, (int32_t[]){4}, 1}));
    assert_true(read.count == 1 && read.items[0].file.partition[0].real == 1.5);
    assert_true(read.items[0].file.metric_count == 1 && read.items[0].file.metrics->nan_count == 3);
    promoted.id = 2000;
    ASSERT_FAILS(try_read(&read, &manifest, (vb_manifest_read_options){.partition_type = &type}),
                 VB_CORRUPT, "partition field \"f\"");
}

static void a_manifest_without_a_list_is_counted_before_it_joins_one(void **state)
{
    (void)state;
    vb_manifest_entry entry = entry_of(VB_ENTRY_ADDED, 0);
    vb_manifest manifest;
    ASSERT_OK(vb_manifest_describe(&manifest, &test_arena, vb_local_io(),
                                   write_manifest(1, &entry, 1).path, SNAPSHOT, &test_error));
    assert_int_equal(manifest.spec_id, 2);
    assert_int_equal(commit(NULL, 1, manifest).added_files, VB_ABSENT);
    ASSERT_FAILS(vb_manifest_list_write(NULL, vb_local_io(), new_path(),
                                        &(vb_manifest_list_header){.format_version = 2}, &manifest,
                                        1, &test_error),
                 VB_INVALID_INPUT, "counts");
    ASSERT_OK(vb_manifest_count(&manifest, vb_local_io(), &test_error));
    manifest = commit(NULL, 2, manifest);
    assert_true(manifest.added_rows == 10 && manifest.sequence_number == 0);
}

static void a_manifest_cut_anywhere_is_an_error(void **state)
{
    (void)state;
    vb_manifest_entry entry = entry_of(VB_ENTRY_ADDED, 0);
    vb_manifest manifest = write_manifest(2, &entry, 1);
    vb_bytes bytes;
    ASSERT_OK(vb_io_load(&bytes, &test_arena, vb_local_io(), manifest.path, &test_error));
    /* The header ends with the same marker as the file. */
    const uint8_t *marker = memmem(bytes.data, bytes.size, bytes.data + bytes.size - 16, 16);
    size_t header_size = (size_t)(marker - bytes.data) + 16;
    size_t sizes[] = {0, 100, header_size, header_size + 1, bytes.size - 1};
    for (size_t i = 0; i < VB_COUNT(sizes); i++) {
        manifest.path = new_path();
        ASSERT_OK(vb_io_store(vb_local_io(), manifest.path, vb_bytes_of(bytes.data, sizes[i]),
                              &test_error));
        vb_manifest_entries read;
        ASSERT_FAILS(try_read(&read, &manifest, (vb_manifest_read_options){0}), VB_CORRUPT,
                     manifest.path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(entries_survive_each_version_and_inherit_from_the_list),
        TEST(a_rewritten_entry_keeps_what_it_inherited),
        TEST(delete_files_keep_their_own_fields),
        TEST(summaries_enclose_every_partition),
        TEST(a_reader_gets_what_it_selects_in_promoted_types),
        TEST(a_manifest_without_a_list_is_counted_before_it_joins_one),
        TEST(a_manifest_cut_anywhere_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
