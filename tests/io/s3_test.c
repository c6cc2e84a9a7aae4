#include "io/batch.h"
#include "io/s3/service.h"
#include "io/s3_support.h"

#define DONE test_reply(200, "ETag: \"t\"\r\n", "")
#define BEGUN test_reply(200, "", "<R><UploadId>u/1</UploadId></R>")
#define SMALL_PARTS VB_PAIRS({"s3.multipart.part-size-bytes", "5242880"})

static vb_status store_bytes(vb_io *io, size_t size)
{
    vb_bytes bytes = vb_bytes_of(vb_arena_zeroed(&test_arena, size, 1), size);
    return vb_io_store(io, "s3://bucket/day=1/a b", bytes, &test_error);
}

static void a_small_file_is_one_put_that_replaces_nothing(void **state)
{
    (void)state;
    scripted_server *server = SERVE(DONE, s3_error(412, "PreconditionFailed"),
                                    test_reply(200, "x-amz-meta-vecberg-upload: other\r\n", ""));
    ASSERT_OK(store_bytes(store_at(server, NO_PAIRS), 10));
    ASSERT_REQUEST(server, 0, "PUT /bucket/day%3D1/a%20b HTTP");
    ASSERT_REQUEST(server, 0, "if-none-match: *");
    ASSERT_FAILS(store_bytes(store_at(server, NO_PAIRS), 10), VB_IO, "exists already");
    assert_int_equal(scripted_server_count(server), 3);
}

static void a_large_file_goes_in_parts_and_an_error_under_200_is_seen(void **state)
{
    (void)state;
    scripted_server *server = SERVE(BEGUN, DONE, DONE, DONE, s3_error(200, "InternalError"),
                                    test_reply(200, "", "<CompleteMultipartUploadResult/>"));
    ASSERT_OK(store_bytes(store_at(server, SMALL_PARTS), 11 << 20));
    ASSERT_REQUEST(server, 3, "uploadId=u%2F1&partNumber=3");
    ASSERT_REQUEST(server, 5, "<PartNumber>3</PartNumber><ETag>\"t\"</ETag></Part></Complete");
}

static void a_failed_upload_is_aborted(void **state)
{
    (void)state;
    scripted_server *server = SERVE(BEGUN, DONE, s3_error(403, "AccessDenied"));
    ASSERT_FAILS(store_bytes(store_at(server, SMALL_PARTS), 10 << 20), VB_IO, "AccessDenied");
    ASSERT_REQUEST(server, 3, "DELETE /bucket/day%3D1/a%20b?uploadId=u%2F1");
    server = SERVE(BEGUN, DONE, DONE, s3_error(200, "InvalidPart"), test_reply(404, "", ""));
    ASSERT_FAILS(store_bytes(store_at(server, SMALL_PARTS), 10 << 20), VB_IO, "could not join");
    ASSERT_REQUEST(server, 5, "DELETE ");
}

static void files_finished_together_stand_or_fall_together(void **state)
{
    (void)state;
    scripted_server *server = SERVE(DONE, s3_error(403, "AccessDenied"), test_reply(404, "", ""));
    vb_io_batch batch;
    vb_io_batch_init(&batch, store_at(server, NO_PAIRS));
    ASSERT_OK(vb_io_store(&batch.io, "s3://bucket/a", vb_bytes_of_text("a"), &test_error));
    ASSERT_OK(vb_io_store(&batch.io, "s3://bucket/b", vb_bytes_of_text("b"), &test_error));
    ASSERT_FAILS(vb_io_batch_sync(&batch, &test_error), VB_IO, "AccessDenied");
    bool is_a_first = strstr(scripted_server_request(server, 0), "PUT /bucket/a ");
    ASSERT_REQUEST(server, 3, is_a_first ? "DELETE /bucket/a " : "DELETE /bucket/b ");
}

static void encryption_settings_become_headers(void **state)
{
    (void)state;
    scripted_server *server = SERVE(DONE);
    ASSERT_OK(store_bytes(store_at(server, VB_PAIRS({"s3.sse-kms-key-id", "k"})), 1));
    ASSERT_REQUEST(server, 0, "x-amz-server-side-encryption: aws:kms\r\n");
    ASSERT_REQUEST(server, 0, "x-amz-server-side-encryption-aws-kms-key-id: k\r\n");
    ASSERT_OK(store_bytes(store_at(server, VB_PAIRS({"s3.sse.type", "s3"})), 1));
    ASSERT_REQUEST(server, 1, "x-amz-server-side-encryption: AES256\r\n");
    vb_io *io = store_at(
        server, VB_PAIRS({"s3.sse.type", "custom"}, {"s3.sse.key", "K"}, {"s3.sse.md5", "M"}));
    vb_bytes bytes;
    ASSERT_OK(store_bytes(io, 1));
    ASSERT_OK(vb_io_load(&bytes, &test_arena, io, "s3://bucket/a", &test_error));
    ASSERT_REQUEST(server, 2, "-customer-key: K\r\n");
    ASSERT_REQUEST(server, 3, "-customer-key-md5: M\r\n");
}

static vb_status note_file(void *context, const vb_file_info *file, vb_error *error)
{
    vb_buffer_format(context, "%s %d %d;", file->path, (int)file->size, (int)file->modified_ms);
    return vb_buffer_check(context, error);
}

static const char *page_of(const char *key, const char *token)
{
    return test_reply(
        200, "",
        vb_arena_format(
            &test_arena,
            "<L><EncodingType>url</EncodingType><Contents><Key>%s</Key><Size>7</Size>"
            "<LastModified>1970-01-01T00:00:01.500Z</LastModified></Contents>"
            "<IsTruncated>%s</IsTruncated><NextContinuationToken>%s</NextContinuationToken></L>",
            key, *token ? "true" : "false", token));
}

static void a_listing_follows_its_pages_and_stays_in_its_folder(void **state)
{
    (void)state;
    scripted_server *server =
        SERVE(page_of("t/a+b%2B", "1="), page_of("t/folder/", "2"), page_of("t/c/d", ""),
              page_of("t2/a", ""), page_of("t/a", "1"), page_of("t/a", "1"));
    vb_io *io = store_at(server, NO_PAIRS);
    vb_buffer *seen = vb_buffer_new(&test_arena);
    ASSERT_OK(vb_io_list(io, "s3a://bucket/t", note_file, seen, &test_error));
    assert_string_equal(vb_buffer_text(seen),
                        "s3a://bucket/t/a b+ 7 1500;s3a://bucket/t/c/d 7 1500;");
    ASSERT_REQUEST(server, 1, "prefix=t%2F&continuation-token=1%3D ");
    for (int i = 0; i < 2; i++)
        ASSERT_FAILS(vb_io_list(io, "s3://bucket/t/", note_file, seen, &test_error), VB_IO,
                     "no sense");
}

static void removing_goes_in_batches_and_names_what_was_kept(void **state)
{
    (void)state;
    const char *all_gone = test_reply(200, "", "<DeleteResult/>");
    scripted_server *server = SERVE(
        test_reply(
            200, "",
            "<DeleteResult><Error><Key>7</Key><Code>AccessDenied</Code></Error></DeleteResult>"),
        all_gone, all_gone);
    const char *paths[1003] = {[1001] = "s3://other/a&b", [1002] = test_path("local")};
    for (size_t i = 0; i <= 1000; i++)
        paths[i] = vb_arena_format(&test_arena, "s3://bucket/%zu", i);
    ASSERT_FAILS(vb_io_remove_many(store_at(server, NO_PAIRS), paths, VB_COUNT(paths), &test_error),
                 VB_IO, "kept s3://bucket/7 (AccessDenied)");
    ASSERT_REQUEST(server, 1, "</Quiet><Object><Key>1000</Key></Object></Delete>");
    ASSERT_REQUEST(server, 2, "POST /other?delete=");
    ASSERT_REQUEST(server, 2, "a&#38;b");
}

static void bad_paths_and_settings_are_refused_before_any_request(void **state)
{
    (void)state;
    scripted_server *server = SERVE(DONE);
    vb_io *io = store_at(server, NO_PAIRS);
    ASSERT_FAILS(vb_io_remove(io, "s3://bucket/", &test_error), VB_INVALID_INPUT, "is a bucket");
    ASSERT_FAILS(vb_io_remove(io, "s3://a?b/c", &test_error), VB_INVALID_INPUT, "s3://bucket/key");
    ASSERT_FAILS(vb_io_remove(io, "s3://id:word@b/c", &test_error), VB_INVALID_INPUT,
                 "user's name");
    ASSERT_FAILS(vb_io_remove(io, "gs://a/b", &test_error), VB_UNSUPPORTED, "gs://");
    const vb_pair settings[] = {{"s3.connect-timeout", "soon"},
                                {"s3.anonymous", "1"},
                                {"s3.sse.type", "rot13"},
                                {"s3.sse.type", "custom"},
                                {"s3.multipart.part-size-bytes", "1"}};
    for (size_t i = 0; i < VB_COUNT(settings); i++)
        ASSERT_FAILS(store_bytes(store_at(server, (vb_pairs){&settings[i], 1}), 1),
                     VB_INVALID_INPUT, settings[i].key);
    assert_int_equal(scripted_server_count(server), 0);
}

static const char *url_of(const char *path, const char *endpoint, bool prefers_virtual_host)
{
    vb_s3_call call = {0};
    ASSERT_OK(vb_s3_parse(&call.object, path, &test_error));
    vb_s3 s3 = {.endpoint = endpoint, .prefers_virtual_host = prefers_virtual_host};
    return vb_s3_url(&test_arena, &s3, &call, "eu-west-1");
}

static void a_bucket_goes_in_the_host_only_if_it_can(void **state)
{
    (void)state;
    assert_string_equal(url_of("s3://b/k", NULL, true), "https://b.s3.eu-west-1.amazonaws.com/k");
    assert_string_equal(url_of("s3://a.b/k", NULL, true),
                        "https://s3.eu-west-1.amazonaws.com/a.b/k");
    assert_string_equal(url_of("s3://b/k", "http://localhost:1", true), "http://b.localhost:1/k");
    assert_string_equal(url_of("s3://b/k", "http://localhost:1", false), "http://localhost:1/b/k");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_small_file_is_one_put_that_replaces_nothing),
        TEST(a_large_file_goes_in_parts_and_an_error_under_200_is_seen),
        TEST(a_failed_upload_is_aborted),
        TEST(files_finished_together_stand_or_fall_together),
        TEST(encryption_settings_become_headers),
        TEST(a_listing_follows_its_pages_and_stays_in_its_folder),
        TEST(removing_goes_in_batches_and_names_what_was_kept),
        TEST(bad_paths_and_settings_are_refused_before_any_request),
        TEST(a_bucket_goes_in_the_host_only_if_it_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
