#include "http/client.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <vecberg/telemetry.h>

#include "base/clock.h"
#include "base/random.h"
#include "http/session.h"
#include "http/url.h"

enum {
    MAX_IDLE_SESSIONS = 32,
    FIRST_WAIT_MS = 25,
    LONGEST_WAIT_MS = 3000,
    LONGEST_ASKED_WAIT_SECONDS = 20,
    POLL_MS = 1000,
};

static vb_instrument attempts_total = {
    .name = "vecberg_client_requests_total",
    .help = "Attempts at requests to object stores and other services; status 0 is no reply.",
    .labels = {"method", "status"},
};
static vb_instrument received_total = {
    .name = "vecberg_client_received_bytes_total",
    .help = "Bytes in the bodies of their replies.",
};

struct vb_http_client {
    vb_http_options options;
    /* Taken and put back with no lock, which a fork could leave held. */
    vb_http_session *_Atomic idle[MAX_IDLE_SESSIONS];
};

/* One request, through all its attempts. */
typedef struct exchange {
    vb_http_attempt attempt; /* first, so that it leads here; its request is NULL when free */
    int64_t attempts;
    int64_t started_ms;
    int64_t due_ms; /* of the next attempt, when none is under way */
} exchange;

typedef struct sending {
    const vb_http_options *options;
    vb_http_session *session;
    vb_arena *arena;
    const vb_http_request *requests;
    vb_http_response *responses;
    size_t count;
    size_t started;
    size_t finished;
    exchange *exchanges;
    size_t width;
} sending;

static void release(void *resource)
{
    vb_http_client *client = resource;
    for (size_t i = 0; i < MAX_IDLE_SESSIONS; i++)
        vb_http_session_close(client->idle[i]);
}

static bool keep_text(const char **text, vb_arena *arena)
{
    return !*text || (*text = vb_arena_strdup(arena, *text));
}

static void set_default(int64_t *number, int64_t fallback)
{
    *number = *number > 0 ? *number : fallback;
}

vb_status vb_http_client_new(vb_http_client **out, vb_arena *arena, const vb_http_options *options,
                             vb_error *error)
{
    vb_http_client *client = VB_NEW(arena, vb_http_client);
    VB_TRY_ALLOC(client && vb_arena_defer(arena, release, client), error);
    vb_http_options *own = &client->options;
    if (options)
        *own = *options;
    set_default(&own->connect_timeout_ms, 10000);
    set_default(&own->stall_timeout_ms, 60000);
    set_default(&own->retry_timeout_ms, 60000);
    set_default(&own->attempts, 10);
    VB_TRY_ALLOC(keep_text(&own->proxy, arena) && keep_text(&own->ca_file, arena) &&
                     keep_text(&own->certificate_file, arena) && keep_text(&own->key_file, arena),
                 error);
    *out = client;
    return VB_OK;
}

static vb_status take_session(vb_http_session **out, vb_http_client *client, vb_error *error)
{
    for (size_t i = 0; i < MAX_IDLE_SESSIONS; i++) {
        *out = atomic_exchange(&client->idle[i], NULL);
        if (*out && !vb_http_session_is_inherited(*out))
            return VB_OK;
        vb_http_session_close(*out);
    }
    return vb_http_session_open(out, error);
}

static void put_session(vb_http_client *client, vb_http_session *session)
{
    for (size_t i = 0; i < MAX_IDLE_SESSIONS && session; i++)
        session = atomic_exchange(&client->idle[i], session);
    vb_http_session_close(session);
}

static int64_t now_ms(void)
{
    return vb_clock_steady_ns() / 1000000;
}

static vb_status start_attempt(sending *all, exchange *one, vb_error *error)
{
    const vb_http_request *request = one->attempt.request;
    vb_pair_list headers = {0};
    VB_TRY_ALLOC(vb_pair_list_add(&headers, all->arena, request->headers), error);
    if (request->authorize)
        VB_TRY(
            request->authorize(&headers, all->arena, request, request->authorize_context, error));
    one->attempt = (vb_http_attempt){
        .request = request, .response = one->attempt.response, .arena = all->arena};
    one->attempts++;
    return vb_http_session_start(all->session, &one->attempt, vb_pair_list_view(&headers),
                                 all->options, error);
}

/* Starts what is due, and tells how long it is until more will be. */
static vb_status start_due(int *wait_ms, sending *all, vb_error *error)
{
    int64_t now = now_ms();
    *wait_ms = POLL_MS;
    for (exchange *one = all->exchanges; one < all->exchanges + all->width; one++) {
        if (!one->attempt.request && all->started < all->count) {
            *one = (exchange){.attempt = {.request = &all->requests[all->started],
                                          .response = &all->responses[all->started]},
                              .started_ms = now};
            all->started++;
        }
        if (!one->attempt.request || one->attempt.handle)
            continue;
        if (one->due_ms <= now)
            VB_TRY(start_attempt(all, one, error));
        else
            *wait_ms = (int)VB_MIN(*wait_ms, one->due_ms - now);
    }
    return VB_OK;
}

static bool is_worth_repeating(const vb_http_attempt *attempt)
{
    const vb_http_request *request = attempt->request;
    int status = attempt->response->status;
    if (attempt->is_hopeless)
        return false;
    if (request->at_most_once)
        return !attempt->response->was_sent;
    return !status || status == 408 || status == 429 || status == 500 ||
           (status >= 502 && status <= 504) ||
           (request->is_transient && request->is_transient(attempt->response));
}

/* Doubles with each attempt, and varies so that those who failed together do not return so. */
static int64_t wait_after(const exchange *one)
{
    int64_t longest = VB_MIN(FIRST_WAIT_MS << VB_MIN(one->attempts - 1, 16), LONGEST_WAIT_MS);
    vb_random random = {(uint64_t)vb_clock_steady_ns()};
    int64_t wait = longest - (int64_t)vb_random_below(&random, (uint64_t)longest / 2);
    const char *asked = vb_pairs_get(one->attempt.response->headers, "retry-after");
    int64_t seconds = asked ? strtol(asked, NULL, 10) : 0;
    return VB_MAX(wait, 1000 * VB_CLAMP(seconds, 0, LONGEST_ASKED_WAIT_SECONDS));
}

static void count_attempt(const vb_http_attempt *attempt)
{
    char status[16];
    snprintf(status, sizeof status, "%d", attempt->response->status);
    VB_MEASURE(&attempts_total, 1, attempt->request->method, status);
    VB_MEASURE(&received_total, attempt->response->body.size, NULL);
}

static vb_status settle(sending *all, exchange *one, vb_error *error)
{
    const vb_http_request *request = one->attempt.request;
    count_attempt(&one->attempt);
    if (request->at_most_once && one->attempt.response->status == 429)
        one->attempt.response->was_sent = false;
    if (is_worth_repeating(&one->attempt) && one->attempts < all->options->attempts) {
        one->due_ms = now_ms() + wait_after(one);
        if (one->due_ms - one->started_ms <= all->options->retry_timeout_ms)
            return VB_OK;
    }
    if (one->attempt.problem)
        return VB_FAIL(error, VB_IO, "%s %s: %s (attempt %lld)", request->method,
                       vb_url_display(all->arena, request->url), one->attempt.problem,
                       (long long)one->attempts);
    one->attempt.request = NULL;
    all->finished++;
    return VB_OK;
}

static vb_status run(sending *all, vb_error *error)
{
    while (all->finished < all->count) {
        int wait_ms;
        vb_http_attempt *ended;
        VB_TRY(start_due(&wait_ms, all, error));
        VB_TRY(vb_http_session_poll(&ended, all->session, wait_ms, error));
        if (ended)
            VB_TRY(settle(all, (exchange *)ended, error));
    }
    return VB_OK;
}

vb_status vb_http_send_all(vb_http_response *out, vb_arena *arena, vb_http_client *client,
                           const vb_http_request *requests, size_t count, vb_error *error)
{
    if (!count)
        return VB_OK;
    memset(out, 0, count * sizeof *out);
    sending all = {.options = &client->options,
                   .arena = arena,
                   .requests = requests,
                   .responses = out,
                   .count = count,
                   .width = VB_MIN(count, (size_t)VB_HTTP_MAX_IN_FLIGHT)};
    VB_TRY_ALLOC(all.exchanges = VB_NEW_ARRAY(arena, exchange, all.width), error);
    VB_TRY(take_session(&all.session, client, error));
    vb_status status = run(&all, error);
    for (size_t i = 0; i < all.width; i++)
        vb_http_session_abandon(all.session, &all.exchanges[i].attempt);
    put_session(client, all.session);
    return status;
}

vb_status vb_http_send(vb_http_response *out, vb_arena *arena, vb_http_client *client,
                       const vb_http_request *request, vb_error *error)
{
    return vb_http_send_all(out, arena, client, request, 1, error);
}
