/* URLs, signatures and XML. Nothing here is sent anywhere. */
#include "http/aws/issuers.h"
#include "http/url.h"
#include "support/test.h"

static const char *signature_of(vb_http_request request, const char *service, const char *token)
{
    vb_pair_list headers = {0};
    assert_true(vb_pair_list_add(&headers, &test_arena, request.headers));
    ASSERT_OK(vb_sigv4_sign(&headers, &test_arena, &request,
                            &(vb_aws_keys){"id", "secret", token, 0},
                            (vb_sigv4_scope){"eu-west-1", service}, 1369353600000, &test_error));
    return strrchr(vb_pairs_get(vb_pair_list_view(&headers), "authorization"), '=') + 1;
}

static void signatures_are_those_that_botocore_computes(void **state)
{
    (void)state;
    vb_http_request upload = {
        .method = "PUT",
        .url = "http://localhost:9000/b/day%3D1/a%20b?uploadId=x%2Fy&partNumber=2&a-b=1&a=",
        .headers = VB_PAIRS({"X-Note", " a   b "}),
        .body = vb_bytes_of_text("body")};
    assert_string_equal(signature_of(upload, "s3", "token"),
                        "1aca926c64cbea32d0f3d42704a844eca21509dfbe97578daf1ced51d30c60d7");
    vb_http_request catalog = {.method = "GET",
                               .url = "https://localhost/v1/a%1Fb",
                               .headers = VB_PAIRS({"Authorization", "Bearer t"})};
    assert_string_equal(signature_of(catalog, "glue", NULL),
                        "8ef60130defcbf33b1a58ff023f5195dca6edf8e1ff510063c86389c68394efb");
}

static void any_text_survives_escaping(void **state)
{
    (void)state;
    vb_buffer *form = vb_buffer_new(&test_arena);
    vb_buffer *plain = vb_buffer_new(&test_arena);
    vb_url_write_form(form, VB_PAIRS({"a", "é +/&=~"}, {"unset", NULL}, {"b", ""}));
    assert_string_equal(vb_buffer_text(form), "a=%C3%A9%20%2B%2F%26%3D~&b=");
    vb_url_unescape(plain, vb_bytes_of_text("%C3%a9+%2B%zz%4"));
    assert_string_equal(vb_buffer_text(plain), "é +%zz%4");
}

static void a_password_is_never_displayed(void **state)
{
    (void)state;
    assert_string_equal(vb_url_display(&test_arena, "https://me:p@ss@host:1/a?b#c"),
                        "https://host:1/a");
    assert_null(strstr(vb_url_display(&test_arena, "https://me:pass/word@host"), "pass"));
}

static void a_containers_token_stays_local_or_encrypted(void **state)
{
    (void)state;
    assert_true(vb_aws_is_container_address("http://127.0.0.1:80/a"));
    assert_true(vb_aws_is_container_address("http://[::1]:80/a"));
    assert_true(vb_aws_is_container_address("https://agent.invalid/a"));
    assert_false(vb_aws_is_container_address("http://127.0.0.1.invalid/a"));
    assert_false(vb_aws_is_container_address("http://localhost@agent.invalid/a"));
}

static void xml_round_trips_and_takes_no_entities(void **state)
{
    (void)state;
    vb_buffer *text = vb_buffer_new(&test_arena);
    vb_buffer_append_text(text, "<A xmlns='x'> <B><C/></B>");
    vb_xml_write(text, "D", " <é>&\r\n");
    vb_buffer_append_text(text, "</A>");
    const vb_xml *root;
    ASSERT_OK(vb_xml_parse(&root, &test_arena, vb_buffer_view(text), &test_error));
    assert_string_equal(vb_xml_text(root, "D"), " <é>&\r\n");
    assert_string_equal(vb_xml_text(vb_xml_child(root, "B"), "C"), "");
    assert_null(vb_xml_text(root, "C"));
    const char *refused[] = {"", "<A>", "<!DOCTYPE A [<!ENTITY e 'x'>]><A>&e;</A>"};
    for (size_t i = 0; i < VB_COUNT(refused); i++)
        ASSERT_FAILS(vb_xml_parse(&root, &test_arena, vb_bytes_of_text(refused[i]), &test_error),
                     VB_IO, "XML");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(signatures_are_those_that_botocore_computes),
        TEST(any_text_survives_escaping),
        TEST(a_password_is_never_displayed),
        TEST(a_containers_token_stays_local_or_encrypted),
        TEST(xml_round_trips_and_takes_no_entities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
