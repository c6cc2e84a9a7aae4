#include "body.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "json_guard.h"

#define SPACES " \t\r\n"

/* Each of these skips one thing in terminated text, and gives NULL if that ends too soon. */
static const char *skip_string(const char *at)
{
    for (at++;; at += 2) {
        at += strcspn(at, "\"\\");
        if (*at == '"')
            return at + 1;
        if (!at[0] || !at[1])
            return NULL;
    }
}

/* Whoever reads the value checks what lies between the brackets. */
static const char *skip_value(const char *at)
{
    if (!strchr("\"[{", *at))
        return at + strcspn(at, SPACES ",}");
    for (size_t depth = 0;; at += strcspn(at, "\"[]{}")) {
        if (!*at)
            return NULL;
        if (*at == '"')
            at = skip_string(at);
        else if (*at == '[' || *at == '{')
            at++, depth++;
        else
            at++, depth--;
        if (!at || depth == 0)
            return at;
    }
}

static bool take(const char **at, char mark)
{
    *at += strspn(*at, SPACES);
    if (**at != mark)
        return false;
    *at += 1 + strspn(*at + 1, SPACES);
    return true;
}

static vb_status expect(bool is_so, const char *what, vb_error *error)
{
    return is_so ? VB_OK : SERVER_FAIL(error, VB_INVALID_INPUT, "must be %s", what);
}

vb_status server_names_of(vb_names *out, const json_t *json, vb_error *error)
{
    const char **names = calloc(json_array_size(json) + 1, sizeof *names);
    *out = (vb_names){names, json_array_size(json)};
    if (!names)
        return SERVER_FAIL_MEMORY(error);
    bool is_valid = out->count > 0;
    for (size_t i = 0; i < out->count; i++) {
        names[i] = json_string_value(json_array_get(json, i));
        is_valid &= names[i] != NULL;
    }
    return expect(is_valid, "an array of one or more strings", error);
}

static vb_status pairs_of(vb_pairs *out, json_t *json, vb_error *error)
{
    vb_pair *pairs = calloc(json_object_size(json) + 1, sizeof *pairs);
    *out = (vb_pairs){pairs, 0};
    if (!pairs)
        return SERVER_FAIL_MEMORY(error);
    bool is_valid = json_is_object(json);
    const char *key;
    json_t *value;
    json_object_foreach(json, key, value)
    {
        pairs[out->count++] = (vb_pair){key, json_string_value(value)};
        is_valid &= json_is_string(value);
    }
    return expect(is_valid, "an object of strings", error);
}

static bool scalar_of(vb_param *out, const json_t *json)
{
    if (json_is_string(json))
        *out = (vb_param){.type = VB_PARAM_TEXT,
                          .data = json_string_value(json),
                          .size = json_string_length(json)};
    else if (json_is_integer(json))
        *out = (vb_param){.type = VB_PARAM_INTEGER, .integer = json_integer_value(json)};
    else if (json_is_real(json))
        *out = (vb_param){.type = VB_PARAM_REAL, .real = json_real_value(json)};
    else if (json_is_boolean(json))
        *out = (vb_param){.type = VB_PARAM_BOOLEAN, .integer = json_is_true(json)};
    return !json_is_array(json) && !json_is_object(json);
}

vb_status server_params_of(vb_params *out, json_t *json, vb_error *error)
{
    const char *name;
    json_t *value;
    size_t total = json_object_size(json);
    json_object_foreach(json, name, value)
    {
        total += json_array_size(value);
    }
    vb_param *params = calloc(total + 1, sizeof *params);
    *out = (vb_params){params, 0};
    if (!params)
        return SERVER_FAIL_MEMORY(error);
    vb_param *items = params + json_object_size(json);
    bool is_valid = json_is_object(json);
    json_object_foreach(json, name, value)
    {
        vb_param *param = &params[out->count++];
        if (json_is_array(value))
            *param =
                (vb_param){.type = VB_PARAM_LIST, .items = items, .size = json_array_size(value)};
        else
            is_valid &= scalar_of(param, value);
        param->name = name;
        for (size_t i = 0; i < json_array_size(value); i++)
            is_valid &= scalar_of(items++, json_array_get(value, i));
    }
    return expect(is_valid, "an object of single values and arrays of them", error);
}

bool server_parse_snapshot_id(int64_t *out, const char *text)
{
    if (!text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *out = strtoll(text, NULL, 10);
    return errno == 0 && *out > 0;
}

static bool size_of(size_t *out, const json_t *json, double least)
{
    const double number = json_number_value(json);
    if (!json_is_number(json) || number < least || number > 0x1p53)
        return false;
    *out = (size_t)number;
    return (double)*out == number;
}

/* The request takes `items`, whatever the status. */
static vb_status keep(server_request *request, const void *items, vb_status status, vb_error *error)
{
    SERVER_TRY(server_own(request, free, (void *)items, error));
    return status;
}

static vb_status convert(server_request *request, const server_member *member, json_t *json,
                         vb_error *error)
{
    void *out = member->out;
    const double number = json_number_value(json);
    vb_status status;
    switch (member->kind) {
    case SERVER_TEXT:
        *(const char **)out = json_string_value(json);
        return expect(json_is_string(json), "a string", error);
    case SERVER_FLAG:
        *(bool *)out = json_is_true(json);
        return expect(json_is_boolean(json), "true or false", error);
    case SERVER_SIZE:
        return expect(size_of(out, json, 0), "a whole number, 0 or more", error);
    case SERVER_POSITIVE:
        return expect(size_of(out, json, 1), "a whole number, 1 or more", error);
    case SERVER_NUMBER:
        *(double *)out = number;
        return expect(json_is_number(json), "a number", error);
    case SERVER_SHARE:
        *(double *)out = number;
        return expect(number > 0 && number <= 1, "a number above 0 and at most 1", error);
    case SERVER_SNAPSHOT:
        return expect(server_parse_snapshot_id(out, json_string_value(json)),
                      "a snapshot id, as a string", error);
    case SERVER_NAMES:
        status = server_names_of(out, json, error);
        return keep(request, ((vb_names *)out)->items, status, error);
    case SERVER_PAIRS:
        status = pairs_of(out, json, error);
        return keep(request, ((vb_pairs *)out)->items, status, error);
    default:
        status = server_params_of(out, json, error);
        return keep(request, ((vb_params *)out)->items, status, error);
    }
}

static bool is_spelled(server_span span, const char *text)
{
    return strlen(text) == span.size && memcmp(span.data, text, span.size) == 0;
}

static vb_status read_value(server_request *request, const server_member *member, server_span value,
                            vb_error *error)
{
    if (is_spelled(value, "null"))
        return VB_OK;
    if (member->kind == SERVER_RAW) {
        *(server_span *)member->out = value;
        return VB_OK;
    }
    server_json_guard_begin();
    json_t *json =
        json_loadb(value.data, value.size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
    if (!server_json_guard_end()) {
        json_decref(json);
        return SERVER_FAIL_MEMORY(error);
    }
    SERVER_TRY(expect(json != NULL, "valid JSON, with numbers of at most 64 bits", error));
    SERVER_TRY(server_own_json(request, json, error));
    return convert(request, member, json, error);
}

static vb_status read_member(server_request *request, const server_member *members, uint64_t *seen,
                             server_span name, server_span value, vb_error *error)
{
    const server_member *member = members;
    while (member->name && !is_spelled(name, member->name))
        member++;
    if (!member->name)
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "this request has no member \"%.*s\"; see /openapi.json",
                           (int)(name.size < 64 ? name.size : 64), name.data);
    const uint64_t bit = UINT64_C(1) << (member - members);
    if (*seen & bit)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "\"%s\" is given twice", member->name);
    *seen |= bit;
    vb_error fault;
    vb_status status = read_value(request, member, value, &fault);
    if (status != VB_OK)
        server_error_set(error, status, "\"%s\" %s", member->name, fault.message);
    return status;
}

static vb_status refuse_at(const server_request *request, const char *at, vb_error *error)
{
    return SERVER_FAIL(error, VB_INVALID_INPUT, "the body is not a JSON object: see byte %td",
                       at - request->body.data + 1);
}

vb_status server_read_body(server_request *request, const server_member *members, vb_error *error)
{
    if (request->argument_count)
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "this request takes its options in the body, and none in the URL");
    const char *at = request->body.data;
    if (!at)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "the body is empty; send a JSON object");
    if (!take(&at, '{'))
        return refuse_at(request, at, error);
    uint64_t seen = 0;
    for (bool has_more = *at != '}'; has_more; has_more = take(&at, ',')) {
        const char *value = *at == '"' ? skip_string(at) : NULL;
        if (!value)
            return refuse_at(request, at, error);
        const server_span name = {at + 1, (size_t)(value - at) - 2};
        at = take(&value, ':') ? skip_value(value) : NULL;
        if (!at || at == value)
            return refuse_at(request, value, error);
        SERVER_TRY(read_member(request, members, &seen, name,
                               (server_span){value, (size_t)(at - value)}, error));
    }
    if (!take(&at, '}') || at != request->body.data + request->body.size)
        return refuse_at(request, at, error);
    return VB_OK;
}
