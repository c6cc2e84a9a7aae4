/* The server's own use of jansson, with too little memory at any point. */
#include <stdlib.h>

#include "body.h"
#include "faults/trial.h"
#include "json_guard.h"

/* A character that went missing from either would delete other rows. */
static char body[] = "{\"row_filter\": \"id = 1234567890 AND tenant = :tenant AND units > 100\","
                     " \"params\": {\"tenant\": \"a name that is longer than all before it, and"
                     " so makes the parser's buffer grow\"}}";

static vb_status echo(server_request *request)
{
    vb_filter filter;
    const server_member members[] = {
        {"row_filter", SERVER_TEXT, &filter.text}, {"params", SERVER_PARAMS, &filter.params}, {0}};
    VB_TRY(server_read_body(request, members, &test_error));
    VB_TRY(server_reply_json(request, json_pack("{ss}", filter.text, filter.params.items[0].data),
                             &test_error));
    trial_answer(request->reply.body.data);
    return VB_OK;
}

static vb_status answer(void)
{
    server_request request = {.body = {body, .size = sizeof body - 1}};
    vb_status status = echo(&request);
    request.body = (server_text){0};
    server_request_shed(&request);
    server_text_release(&request.reply.body);
    return status;
}

static void a_request_and_its_reply_are_whole_or_an_error(void **state)
{
    (void)state;
    server_json_guard_install();
    trial_run((trial){.call = answer, .fails_every_call = true});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_request_and_its_reply_are_whole_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
