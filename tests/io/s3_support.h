#ifndef TEST_IO_S3_SUPPORT_H
#define TEST_IO_S3_SUPPORT_H

#include "io/store.h"
#include "support/scripted_server.h"

#define NO_PAIRS ((vb_pairs){0})

static inline vb_pairs s3_properties(const scripted_server *server, vb_pairs more)
{
    vb_pair_list all = {0};
    vb_pairs usual = VB_PAIRS({"s3.endpoint", scripted_server_url(server)}, {"s3.region", "here"},
                              {"s3.access-key-id", "id"}, {"s3.secret-access-key", "secret"});
    assert_true(vb_pair_list_add(&all, &test_arena, usual) &&
                vb_pair_list_add(&all, &test_arena, more));
    return vb_pair_list_view(&all);
}

static inline vb_io *store_at(const scripted_server *server, vb_pairs more)
{
    vb_io *io;
    ASSERT_OK(vb_store_new(&io, &test_arena, s3_properties(server, more), NULL, NULL, &test_error));
    return io;
}

static inline const char *s3_error(int status, const char *code)
{
    return test_reply(status, "",
                      vb_arena_format(&test_arena, "<Error><Code>%s</Code></Error>", code));
}

#endif
