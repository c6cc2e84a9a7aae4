/* JSON for tests, written with single quotes. */
#ifndef TEST_ICEBERG_SPEC_QUOTED_H
#define TEST_ICEBERG_SPEC_QUOTED_H

#include "base/json.h"
#include "support/test.h"

static inline const char *quoted(const char *text)
{
    char *copy = vb_arena_strdup(&test_arena, text);
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return copy;
}

static inline json_t *quoted_json(const char *text)
{
    json_t *json = NULL;
    ASSERT_OK(vb_json_parse(&json, &test_arena, vb_bytes_of_text(quoted(text)), &test_error));
    return json;
}

#endif
