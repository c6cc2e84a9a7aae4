#include "registry/exchange.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/pairs.h"
#include "base/spelling.h"
#include "column/utf8.h"
#include "registry/routes.h"

typedef enum access {
    OPEN, /* needs no store */
    READS,
    WRITES,    /* in transactions of its own making */
    TRANSACTS, /* writes, all in one transaction */
} access;

static const struct route {
    const char *method;
    const char *path;
    access access;
    vb_handler *answer;
} routes[] = {
#define ROUTE(method, path, access, name) {method, path, access, vb_answer_##name},
#include "registry/routes.def"
};

bool vb_registry_route(vb_registry_request *out, size_t index)
{
    if (index >= VB_COUNT(routes))
        return false;
    out->method = routes[index].method;
    out->route = routes[index].path;
    return true;
}

vb_status vb_status_of_code(int code)
{
    switch (code < 1000 ? code : code / 100) {
    case 400:
    case 413:
    case 422:
        return VB_INVALID_INPUT;
    case 404:
        return code == VB_CODE_NO_ROUTE ? VB_IO : VB_NOT_FOUND;
    case 409:
        return VB_CONFLICT;
    default:
        return VB_IO;
    }
}

const char *vb_exchange_parameter(const vb_exchange *exchange, const char *name)
{
    return vb_pairs_get(exchange->request->parameters, name);
}

bool vb_exchange_flag(const vb_exchange *exchange, const char *name)
{
    const char *value = vb_exchange_parameter(exchange, name);
    return value && vb_name_matches(vb_bytes_of_text(value), vb_bytes_of_text("true"));
}

bool vb_exchange_allows(const vb_exchange *exchange, const char *subject, bool write)
{
    const vb_registry_request *request = exchange->request;
    /* The gate must see the subject's versions also for a caller who may only write it. */
    if (!write && exchange->is_admitted && subject && exchange->subject &&
        strcmp(subject, exchange->subject) == 0)
        return true;
    return !request->allows || request->allows(request->context, subject, write);
}

vb_status vb_exchange_text(const char **out, vb_exchange *exchange, const char *member,
                           vb_error *error)
{
    const json_t *value = json_object_get(exchange->body, member);
    *out = json_string_value(value);
    if (value && !json_is_null(value) && !*out)
        return VB_REFUSE(exchange, VB_CODE_BAD_REQUEST, error, "\"%s\" must be a string", member);
    if (json_string_length(value) > VB_MAX_REGISTERED_SIZE)
        return VB_REFUSE(exchange, VB_CODE_TOO_LARGE, error, "\"%s\" is over the limit of %d bytes",
                         member, VB_MAX_REGISTERED_SIZE);
    return VB_OK;
}

vb_status vb_exchange_refuse_members(vb_exchange *exchange, const char *const *members,
                                     vb_error *error)
{
    for (; *members; members++) {
        const json_t *value = json_object_get(exchange->body, *members);
        const bool is_unset = !value || json_is_null(value) || json_is_false(value) ||
                              (json_is_array(value) && json_array_size(value) == 0);
        if (!is_unset)
            return VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error, "\"%s\" is not supported",
                             *members);
    }
    return VB_OK;
}

vb_status vb_exchange_check_name(vb_exchange *exchange, const char *name, vb_error *error)
{
    vb_bytes text = vb_bytes_of_text(name);
    bool fits = text.size && text.size <= VB_MAX_SUBJECT_SIZE;
    uint32_t character = 0;
    for (size_t at = 0, size = 0; fits && at < text.size; at += size) {
        size = vb_utf8_decode(&character, vb_bytes_of(text.data + at, text.size - at));
        fits = size && !vb_character_is_control(character);
    }
    if (!fits)
        return VB_REFUSE(exchange, VB_CODE_BAD_SUBJECT, error,
                         "a name must be 1 to %d bytes of UTF-8, with no control character",
                         VB_MAX_SUBJECT_SIZE);
    if (vb_bytes_starts_with(text, vb_bytes_of_text(":.")))
        return VB_REFUSE(exchange, VB_CODE_BAD_SUBJECT, error, "contexts are not supported");
    return VB_OK;
}

int32_t vb_positive_number(const char *text)
{
    if (!text || text[strspn(text, "0123456789")])
        return 0;
    long long number = strtoll(text, NULL, 10);
    return number <= INT32_MAX ? (int32_t)number : 0;
}

vb_digits *vb_digits_of(vb_digits *out, int64_t number)
{
    snprintf(out->text, sizeof out->text, "%" PRId64, number);
    return out;
}

vb_status vb_member_set(json_t *object, const char *key, json_t *value, vb_error *error)
{
    VB_TRY_ALLOC(json_object_set_new(object, key, value) == 0, error);
    return VB_OK;
}

static vb_status read_body(vb_exchange *exchange, vb_error *error)
{
    const char *text = exchange->request->body;
    if (!text)
        return VB_OK;
    if (strlen(text) > VB_MAX_REGISTRY_BODY)
        return VB_REFUSE(exchange, VB_CODE_TOO_LARGE, error,
                         "the request is over the limit of %d bytes", VB_MAX_REGISTRY_BODY);
    json_t *body;
    vb_error fault;
    vb_status status =
        vb_json_parse_without_nul(&body, exchange->arena, vb_bytes_of_text(text), &fault);
    VB_TRY_ALLOC(status != VB_NO_MEMORY, error);
    if (status != VB_OK)
        return VB_REFUSE(exchange, VB_CODE_BAD_REQUEST, error, "the request is %s", fault.message);
    exchange->body = body;
    if (!json_is_object(body))
        return VB_REFUSE(exchange, VB_CODE_BAD_REQUEST, error, "the request is not a JSON object");
    return VB_OK;
}

/* So that handlers may take each of the route's parameters as given, and any as text. */
static vb_status check_parameters(vb_exchange *exchange, const char *path, vb_error *error)
{
    for (const char *at = path; (at = strchr(at, '{')); at++) {
        char name[16];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at + 1, "}"), at + 1);
        if (!vb_exchange_parameter(exchange, name))
            return VB_REFUSE(exchange, VB_CODE_BAD_REQUEST, error, "%s needs a %s", path, name);
    }
    /* In a query it picks a context, where the same id would be another schema. */
    const char *subject = vb_exchange_parameter(exchange, "subject");
    if (strstr(path, "{subject}"))
        exchange->subject = subject;
    else if (!subject || !*subject)
        return VB_OK;
    return vb_exchange_check_name(exchange, subject, error);
}

static vb_status answer(vb_exchange *exchange, const struct route *route, vb_error *error)
{
    bool writes = route->access >= WRITES;
    VB_TRY(check_parameters(exchange, route->path, error));
    if ((writes || exchange->subject) && !vb_exchange_allows(exchange, exchange->subject, writes))
        return VB_REFUSE(exchange, VB_CODE_FORBIDDEN, error, "you may not %s %s",
                         writes ? "change" : "read",
                         exchange->subject ? "this subject" : "the registry's settings");
    exchange->is_admitted = true;
    VB_TRY(read_body(exchange, error));
    if (route->access != OPEN)
        VB_TRY(vb_store_connect(exchange, error));
    if (route->access == TRANSACTS)
        return vb_store_transact(exchange, route->answer, error);
    return route->answer(exchange, error);
}

vb_status vb_exchange_run(vb_exchange *exchange, vb_error *error)
{
    const vb_registry_request *request = exchange->request;
    for (const struct route *route = routes; route < routes + VB_COUNT(routes); route++) {
        if (strcmp(route->path, request->route) != 0 || strcmp(route->method, request->method) != 0)
            continue;
        vb_status status = answer(exchange, route, error);
        if (status != VB_OK && !exchange->code)
            exchange->code = status == VB_INVALID_INPUT || status == VB_UNSUPPORTED
                                 ? VB_CODE_BAD_SCHEMA
                                 : VB_CODE_STORE_FAILED;
        return status;
    }
    exchange->code = VB_CODE_NO_ROUTE;
    return VB_FAIL(error, VB_INVALID_INPUT, "the registry has no route %s %s", request->method,
                   request->route);
}
