#include <stdio.h>
#include <sys/stat.h>

#include "base/random.h"
#include "io/range_cache.h"
#include "io/s3_support.h"
#include "io/wave.h"

enum {
    MEBIBYTE = 1 << 20,
    OBJECT_SIZE = 10 * MEBIBYTE,
};

static uint8_t object[OBJECT_SIZE];

static scripted_server *serve_object(const char *first_reply, const char *second_reply)
{
    return scripted_server_start((const char *[]){first_reply, second_reply, NULL},
                                 vb_bytes_of(object, sizeof object));
}

static vb_file *open_object(vb_io *io)
{
    vb_file *file;
    ASSERT_OK(vb_io_open_in(&file, &test_arena, io, "s3://bucket/key", &test_error));
    return file;
}

static void assert_reads(vb_file *file, uint64_t offset, size_t size)
{
    vb_bytes bytes;
    ASSERT_OK(vb_file_load(&bytes, &test_arena, file, offset, size, &test_error));
    assert_true(vb_bytes_equal(bytes, vb_bytes_of(object + offset, size)));
}

static void opening_brings_the_footer_and_long_reads_are_split(void **state)
{
    (void)state;
    scripted_server *server = serve_object(NULL, NULL);
    vb_file *file = open_object(store_at(server, NO_PAIRS));
    assert_int_equal(file->size, OBJECT_SIZE);
    assert_reads(file, OBJECT_SIZE - 1000, 1000);
    assert_int_equal(scripted_server_count(server), 1);
    assert_reads(file, 0, OBJECT_SIZE);
    assert_int_equal(scripted_server_count(server), 1 + 3);
    ASSERT_REQUEST(server, 1, "if-match: \"v1\"");
}

static void near_ranges_share_a_request_in_any_order(void **state)
{
    (void)state;
    scripted_server *server = serve_object(NULL, NULL);
    vb_file *file = open_object(store_at(server, NO_PAIRS));
    vb_random random = {1};
    vb_read reads[300];
    for (size_t i = 0; i < VB_COUNT(reads); i++) {
        size_t size = vb_random_below(&random, 2000);
        reads[i] = (vb_read){file, i % 3 * MEBIBYTE + vb_random_below(&random, 50000), size,
                             vb_arena_alloc(&test_arena, size, 1)};
    }
    ASSERT_OK(vb_file_read_many(reads, VB_COUNT(reads), &test_error));
    for (size_t i = 0; i < VB_COUNT(reads); i++)
        assert_int_equal(memcmp(reads[i].out, object + reads[i].offset, reads[i].size), 0);
    assert_int_equal(scripted_server_count(server), 1 + 3);
}

static void a_wave_serves_what_it_fetched_and_passes_on_the_rest(void **state)
{
    (void)state;
    scripted_server *server = serve_object(NULL, NULL);
    vb_file *file = open_object(store_at(server, NO_PAIRS));
    vb_wave wave = {.arena = &test_arena};
    const uint64_t offsets[] = {MEBIBYTE, 50, 0, 50};
    for (size_t i = 0; i < VB_COUNT(offsets); i++)
        ASSERT_OK(vb_wave_add(&wave, file, offsets[i], 100, &test_error));
    ASSERT_FAILS(vb_wave_add(&wave, file, OBJECT_SIZE, 1, &test_error), VB_CORRUPT, "cut short");
    ASSERT_OK(vb_wave_fetch(&wave, &test_error));
    ASSERT_OK(vb_wave_view(&file, &wave, file, &test_error));
    assert_reads(file, 10, 140);
    assert_reads(file, MEBIBYTE, 100);
    assert_int_equal(scripted_server_count(server), 1 + 2);
    assert_reads(file, 140, 100);
    assert_reads(file, 5000, 100);
}

static vb_status read_sized(const char *reply)
{
    vb_file *file;
    char bytes[3];
    ASSERT_OK(
        vb_io_open_sized(&file, store_at(SERVE(reply), NO_PAIRS), "s3a://b/k", 9, &test_error));
    vb_status status = vb_file_read(bytes, file, 2, sizeof bytes, &test_error);
    vb_file_close(file);
    return status;
}

static void only_the_range_that_was_asked_for_is_accepted(void **state)
{
    (void)state;
    ASSERT_OK(read_sized(test_reply(206, "Content-Range: bytes 2-4/9\r\n", "abc")));
    ASSERT_FAILS(read_sized(test_reply(206, "Content-Range: bytes 1-3/9\r\n", "abc")), VB_IO,
                 "another range");
    ASSERT_FAILS(read_sized(test_reply(206, "Content-Range: bytes 2-3/9\r\n", "ab")), VB_IO,
                 "another range");
    ASSERT_FAILS(read_sized(test_reply(200, "", "abc")), VB_IO, "another range");
    ASSERT_FAILS(read_sized(test_reply(206, "Content-Range: bytes 2-4/8\r\n", "abc")), VB_CORRUPT,
                 "replaced");
    ASSERT_FAILS(read_sized(s3_error(412, "PreconditionFailed")), VB_CORRUPT, "replaced");
}

static void only_a_missing_key_is_a_missing_file(void **state)
{
    (void)state;
    ASSERT_FAILS(read_sized(s3_error(404, "NoSuchKey")), VB_NOT_FOUND, "s3a://b/k");
    ASSERT_FAILS(read_sized(s3_error(404, "NoSuchBucket")), VB_IO, "NoSuchBucket");
    ASSERT_FAILS(read_sized(s3_error(403, "AccessDenied")), VB_IO, "check the credentials");
}

static void a_buckets_region_is_learned_once(void **state)
{
    (void)state;
    scripted_server *server =
        serve_object(test_reply(301, "x-amz-bucket-region: there\r\n", ""), NULL);
    assert_reads(open_object(store_at(server, NO_PAIRS)), 0, 1);
    ASSERT_REQUEST(server, 0, "/here/s3/");
    ASSERT_REQUEST(server, 1, "/there/s3/");
    ASSERT_REQUEST(server, 2, "/there/s3/");
}

static vb_status vend_keys(vb_pairs *out, vb_arena *arena, void *context, vb_error *error)
{
    const char *id = vb_arena_format(arena, "vended%d", ++*(int *)context);
    return vb_pairs_copy(out, arena,
                         VB_PAIRS({"s3.access-key-id", id}, {"s3.secret-access-key", "s"}), error);
}

static void vended_keys_are_renewed_when_they_expire_or_are_refused(void **state)
{
    (void)state;
    scripted_server *server = serve_object(s3_error(400, "ExpiredToken"), NULL);
    int renewals = 0;
    vb_io *io;
    vb_pairs properties = s3_properties(server, VB_PAIRS({"s3.session-token-expires-at-ms", "1"}));
    ASSERT_OK(vb_store_new(&io, &test_arena, properties, vend_keys, &renewals, &test_error));
    assert_reads(open_object(io), 0, 1);
    ASSERT_REQUEST(server, 0, "Credential=vended1/");
    ASSERT_REQUEST(server, 2, "Credential=vended2/");
}

static vb_io *cached_store(const scripted_server *server)
{
    return store_at(
        server, VB_PAIRS({"cache.directory", test_path("cache")}, {"cache.max-bytes", "1048576"}));
}

static void the_cache_serves_later_stores_and_stays_within_its_size(void **state)
{
    (void)state;
    scripted_server *server = serve_object(NULL, NULL);
    assert_reads(open_object(cached_store(server)), 0, 100000);
    vb_file *file = open_object(cached_store(server));
    assert_reads(file, 0, 100000);
    assert_int_equal(scripted_server_count(server), 3);
    for (uint64_t offset = 1; offset <= 12; offset++)
        assert_reads(file, offset, 100000);
    assert_reads(file, 12, 100000);
    assert_int_equal(scripted_server_count(server), 3 + 12);
    assert_reads(file, 0, 100000);
    assert_int_equal(scripted_server_count(server), 3 + 13);
    struct stat info;
    assert_int_equal(stat(test_path("cache/ranges-v1"), &info), 0);
    assert_true(info.st_size == MEBIBYTE && (info.st_mode & 077) == 0);
}

static void a_cache_that_others_can_reach_is_refused(void **state)
{
    (void)state;
    vb_range_cache *cache;
    ASSERT_OK(vb_range_cache_open(&cache, &test_arena, test_path("cache"), MEBIBYTE, &test_error));
    assert_int_equal(chmod(test_path("cache/ranges-v1"), 0644), 0);
    ASSERT_FAILS(
        vb_range_cache_open(&cache, &test_arena, test_path("cache"), MEBIBYTE, &test_error), VB_IO,
        "not yours alone");
}

static void the_cache_never_serves_damaged_bytes_or_another_version(void **state)
{
    (void)state;
    scripted_server *server = serve_object(
        test_reply(206, "ETag: \"v0\"\r\nContent-Range: bytes 10485759-10485759/10485760\r\n", "z"),
        test_reply(206, "Content-Range: bytes 0-2/10485760\r\n", "old"));
    char old[3];
    ASSERT_OK(vb_file_read(old, open_object(cached_store(server)), 0, sizeof old, &test_error));
    vb_file *file = open_object(cached_store(server));
    assert_reads(file, 0, sizeof old);
    assert_reads(file, 0, 100000);
    FILE *cache = fopen(test_path("cache/ranges-v1"), "r+");
    assert_true(cache && fseek(cache, 50000, SEEK_SET) == 0 && fputs("damage", cache) >= 0);
    fclose(cache);
    assert_reads(file, 0, 100000);
    assert_int_equal(scripted_server_count(server), 6);
}

int main(void)
{
    vb_random random = {0};
    for (size_t i = 0; i < sizeof object; i++)
        object[i] = (uint8_t)vb_random_next(&random);
    const struct CMUnitTest tests[] = {
        TEST(opening_brings_the_footer_and_long_reads_are_split),
        TEST(near_ranges_share_a_request_in_any_order),
        TEST(a_wave_serves_what_it_fetched_and_passes_on_the_rest),
        TEST(only_the_range_that_was_asked_for_is_accepted),
        TEST(only_a_missing_key_is_a_missing_file),
        TEST(a_buckets_region_is_learned_once),
        TEST(vended_keys_are_renewed_when_they_expire_or_are_refused),
        TEST(a_cache_that_others_can_reach_is_refused),
        TEST(the_cache_serves_later_stores_and_stays_within_its_size),
        TEST(the_cache_never_serves_damaged_bytes_or_another_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
