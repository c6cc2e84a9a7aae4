/* An input takes the place of one file of a table, which is then read in every way. That reaches
 * the parser of the file, and all that trusts what it has parsed. */
#include "api/support.h"
#include "fuzz/frames.h"
#include "fuzz/fuzz.h"
#include "fuzz/lake.h"

typedef struct replaceable {
    const fuzz_lake *lake;
    vb_bytes *bytes;
} replaceable;

static const fuzz_frame *frame; /* NULL: an input is the whole file */
static fuzz_lake lakes[2];
static VB_LIST(replaceable) files;

/* Seeds the files that hold `mark`, and of the metadata only the current file. */
static void seed_files_with(const char *mark)
{
    for (size_t i = 0; i < VB_COUNT(lakes); i++) {
        lakes[i] = fuzz_lake_new(i ? "3" : "2");
        const vb_map *stored = &lakes[i].store->files;
        for (size_t at = 0; at < stored->entries.count; at++) {
            const char *path = (const char *)stored->entries.items[at].key.data;
            vb_bytes *bytes = stored->entries.items[at].pointer;
            if (!bytes || !memmem(bytes->data, bytes->size, mark, strlen(mark)) ||
                (strstr(path, ".json") && strcmp(path, lakes[i].metadata_file) != 0))
                continue;
            fuzz_seed_choice(files.count, frame ? frame->content_of(*bytes) : *bytes);
            assert_true(VB_PUSH(&test_arena, &files, (replaceable){&lakes[i], bytes}));
        }
    }
    assert_true(files.count >= VB_COUNT(lakes));
}

static vb_status report(vb_table *table, vb_error *error)
{
    vb_status (*const reports[])(char **, vb_table *,
                                 vb_error *) = {vb_table_describe, vb_table_history, vb_table_refs};
    char *json;
    for (size_t i = 0; i < VB_COUNT(reports); i++) {
        VB_TRY(reports[i](&json, table, error));
        vb_free(json);
    }
    VB_TRY(vb_table_index_status(&json, table, NULL, error));
    vb_free(json);
    return VB_OK;
}

static vb_status scan_filtered(vb_table *table, vb_error *error)
{
    const vb_scan_options options = {.row_filter.text = "s > 'a' AND id < 9 OR price = 2"};
    struct ArrowArrayStream rows;
    VB_TRY(vb_table_scan(&rows, table, &options, error));
    return fuzz_drain_arrow(&rows, error);
}

static vb_status search_at(vb_table *table, const char *ref, vb_error *error)
{
    const vb_search_options options = {(const float[]){0, 1}, 1, 2, .k = 2, .explain = true,
                                       .at.ref = ref};
    vb_hits *hits;
    VB_TRY(vb_table_search(&hits, table, &options, error));
    struct ArrowArrayStream rows;
    vb_status status = vb_hits_export(&rows, hits, error);
    vb_hits_release(hits);
    return status == VB_OK ? fuzz_drain_arrow(&rows, error) : status;
}

static vb_status read_table(vb_arena *arena, const fuzz_lake *lake, vb_error *error)
{
    vb_table *table;
    VB_TRY(vb_catalog_open_metadata(&table, lake->catalog, lake->metadata_file, error));
    assert_true(vb_arena_defer(arena, close_table, table));
    bool has_failed = report(table, error) != VB_OK;
    has_failed |= scan_filtered(table, error) != VB_OK;
    has_failed |= search_at(table, NULL, error) != VB_OK;
    has_failed |= search_at(table, "v1", error) != VB_OK;
    return has_failed ? vb_failure(error) : VB_OK;
}

static vb_status replace_and_read(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    const replaceable *file = &files.items[vb_cursor_u8(&cursor) % files.count];
    const vb_bytes original = *file->bytes;
    *file->bytes = vb_cursor_take(&cursor, cursor.left);
    if (frame) {
        vb_buffer *framed = vb_buffer_new(arena);
        frame->replace(framed, original, *file->bytes);
        *file->bytes = vb_buffer_view(framed);
    }
    vb_status status = read_table(arena, file->lake, error);
    *file->bytes = original;
    return status;
}

static void seed_metadata(void)
{
    seed_files_with("\"last-column-id\"");
}

static void seed_manifest_lists(void)
{
    seed_files_with("\"manifest_path\"");
}

static void seed_manifests(void)
{
    seed_files_with("\"manifest_entry\"");
}

static void seed_manifest_list_entries(void)
{
    frame = &fuzz_avro_frame;
    seed_manifest_lists();
}

static void seed_manifest_entries(void)
{
    frame = &fuzz_avro_frame;
    seed_manifests();
}

static void seed_data_files(void)
{
    seed_files_with("PAR1");
}

static void seed_roots(void)
{
    frame = &fuzz_puffin_frame;
    seed_files_with("vecberg-index-root");
}

static void seed_file_lists(void)
{
    seed_files_with("vecberg-index-files");
}

const fuzz_target fuzz_table_targets[] = {
    {"metadata", seed_metadata, replace_and_read},
    {"manifest_list", seed_manifest_lists, replace_and_read},
    {"manifest_list_rows", seed_manifest_list_entries, replace_and_read},
    {"manifest", seed_manifests, replace_and_read},
    {"manifest_rows", seed_manifest_entries, replace_and_read},
    {"data_file", seed_data_files, replace_and_read},
    {"index_root", seed_roots, replace_and_read},
    {"index_files", seed_file_lists, replace_and_read},
    {0},
};
