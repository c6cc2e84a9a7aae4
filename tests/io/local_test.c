#include "support/test.h"

#include <unistd.h>

#include "io/local.h"

static void store(const char *path, const char *text)
{
    ASSERT_OK(vb_io_store(vb_local_io(), path, vb_bytes_of_text(text), &test_error));
}

static void every_spelling_of_a_local_path_is_understood(void **state)
{
    (void)state;
    const char *spellings[] = {"/p/a=b", "file:/p/a=b", "file:///p/a=b", "file://localhost/p/a=b"};
    for (size_t i = 0; i < VB_COUNT(spellings); i++)
        assert_string_equal(vb_local_path(spellings[i]), "/p/a=b");
    assert_null(vb_local_path("s3://bucket/p"));
}

static void an_existing_file_is_never_overwritten(void **state)
{
    (void)state;
    const char *path = test_path("new/folders/file");
    store(path, "first");
    ASSERT_FAILS(vb_io_store(vb_local_io(), path, vb_bytes_of_text("second"), &test_error), VB_IO,
                 "exists");
    vb_bytes contents;
    ASSERT_OK(vb_io_load(&contents, &test_arena, vb_local_io(), path, &test_error));
    assert_true(vb_bytes_equal(contents, vb_bytes_of_text("first")));
}

static void a_discarded_file_is_gone(void **state)
{
    (void)state;
    vb_output *output;
    ASSERT_OK(vb_io_create(&output, vb_local_io(), test_path("file"), &test_error));
    ASSERT_OK(vb_output_write(output, vb_bytes_of_text("half"), &test_error));
    vb_output_discard(output);
    vb_file *file;
    ASSERT_FAILS(vb_io_open(&file, vb_local_io(), test_path("file"), &test_error), VB_NOT_FOUND,
                 test_path("file"));
    ASSERT_OK(vb_io_remove(vb_local_io(), test_path("file"), &test_error));
}

static void reading_a_truncated_file_is_an_error(void **state)
{
    (void)state;
    store(test_path("file"), "0123456789");
    vb_file *file;
    ASSERT_OK(vb_io_open_in(&file, &test_arena, vb_local_io(), test_path("file"), &test_error));
    vb_bytes range;
    ASSERT_FAILS(vb_file_load(&range, &test_arena, file, 4, UINT64_MAX, &test_error), VB_CORRUPT,
                 "cut short");
    assert_int_equal(truncate(test_path("file"), 5), 0);
    ASSERT_FAILS(vb_file_load(&range, &test_arena, file, 4, 4, &test_error), VB_CORRUPT,
                 "cut short");
}

static vb_status remember_only_path(void *context, const vb_file_info *file, vb_error *error)
{
    (void)error;
    const char **path = context;
    assert_null(*path);
    *path = vb_arena_strdup(&test_arena, file->path);
    return VB_OK;
}

static void a_listing_keeps_the_spelling_and_follows_no_link(void **state)
{
    (void)state;
    store(test_path("table/data/file"), "x");
    store(test_path("elsewhere/file"), "x");
    assert_int_equal(symlink(test_path("elsewhere"), test_path("table/link")), 0);
    const char *folder = vb_arena_format(&test_arena, "file://%s", test_path("table"));
    const char *path = NULL;
    ASSERT_OK(
        vb_io_list(vb_local_io(), test_path("absent"), remember_only_path, &path, &test_error));
    ASSERT_OK(vb_io_list(vb_local_io(), folder, remember_only_path, &path, &test_error));
    assert_string_equal(path, vb_arena_format(&test_arena, "%s/data/file", folder));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_spelling_of_a_local_path_is_understood),
        TEST(an_existing_file_is_never_overwritten),
        TEST(a_discarded_file_is_gone),
        TEST(reading_a_truncated_file_is_an_error),
        TEST(a_listing_keeps_the_spelling_and_follows_no_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
