/* The loop of an ingest: read, commit when it is due, and look after the table. */
#include <vecberg/telemetry.h>

#include "api/ingest/ingester.h"
#include "api/times.h"
#include "base/clock.h"
#include "base/run.h"

enum {
    DEFAULT_INTERVAL_MS = 5000,
    DEFAULT_COMMIT_SIZE = 64 << 20,
    MAX_COMMIT_SIZE = 1 << 30,
    POLL_MS = 50,
    LOOK_AROUND_MS = 5000,
    MAX_FAILED_COMMITS = 10, /* in a row, while no one else moves the offsets */
    COMMITS_PER_UPKEEP = 32,
};

typedef struct schedule {
    int64_t interval_ms;
    size_t commit_size;
    int64_t committed_ms;
    int64_t looked_ms;
    int failures;
} schedule;

static int64_t now_ms(void)
{
    return vb_clock_steady_ns() / 1000000;
}

/* ---- Options ---- */

static vb_status read_position(int64_t *out, const char *text, const char *option, vb_error *error)
{
    if (strcmp(text, "earliest") == 0)
        *out = VB_KAFKA_EARLIEST;
    else if (strcmp(text, "latest") == 0)
        *out = VB_KAFKA_LATEST;
    else if (vb_parse_time(out, text, error) != VB_OK || *out < 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s is \"%s\", which is not earliest, latest or a time such as "
                       "2026-12-22T09:00Z",
                       option, text);
    return VB_OK;
}

static vb_status check_topics(vb_names topics, vb_error *error)
{
    if (topics.count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "name a topic to read");
    for (size_t i = 0; i < topics.count; i++) {
        if (!topics.items[i] || !*topics.items[i])
            return VB_FAIL(error, VB_INVALID_INPUT, "a topic's name is missing");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(topics.items[earlier], topics.items[i]) == 0)
                return VB_FAIL(error, VB_INVALID_INPUT, "the topic %s is named twice",
                               topics.items[i]);
    }
    return VB_OK;
}

static vb_status read_feed_options(vb_feed *feed, vb_error *error)
{
    const vb_kafka_options *kafka = feed->options;
    VB_TRY(check_topics(kafka->topics, error));
    if (kafka->start)
        VB_TRY(read_position(&feed->start_ms, kafka->start, "start", error));
    if (kafka->recover && strcmp(kafka->recover, "last-commit") == 0)
        feed->recover_ms = VB_RECOVER_LAST_COMMIT;
    else if (kafka->recover)
        VB_TRY(read_position(&feed->recover_ms, kafka->recover, "recover", error));
    return VB_OK;
}

static vb_status read_options(schedule *out, const vb_ingester *self, vb_error *error)
{
    const vb_ingest_options *options = self->options;
    if (options->dead_letters && strcmp(options->dead_letters, self->name) == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "dead letters need a table of their own");
    if (options->commit_size > MAX_COMMIT_SIZE)
        return VB_FAIL(error, VB_INVALID_INPUT, "the commit size is over the limit of 1 GiB");
    /* The messages, their rows and librdkafka's queue are in memory together. */
    const uint64_t fitting =
        VB_MIN(DEFAULT_COMMIT_SIZE, vb_run_memory_limit(&options->run) / 8 + 1);
    *out = (schedule){DEFAULT_INTERVAL_MS,
                      .commit_size = options->commit_size ? options->commit_size : fitting};
    if (options->commit_interval)
        VB_TRY_AT(vb_parse_age(&out->interval_ms, options->commit_interval, error), error,
                  "the commit interval");
    int64_t age;
    if (options->expire)
        VB_TRY_AT(vb_parse_age(&age, options->expire, error), error, "expire");
    vb_metric metric;
    return options->index ? vb_metric_parse(&metric, options->index, error) : VB_OK;
}

/* ---- Between commits ---- */

static vb_status tidy(vb_table *table, const vb_ingest_options *options, vb_error *error)
{
    char *report;
    VB_TRY(vb_table_optimize(&report, table, &(vb_optimize_options){.run = options->run}, error));
    vb_free(report);
    if (!options->expire)
        return VB_OK;
    const vb_expire_options expiry = {.older_than = options->expire, .run = options->run};
    VB_TRY(vb_table_expire(&report, table, &expiry, error));
    vb_free(report);
    return VB_OK;
}

/* The rows are in by now, so a failure is only logged. */
static void keep_up(const vb_ingester *self)
{
    vb_table *const tables[] = {self->table, self->dead_letters};
    for (size_t i = 0; i < VB_COUNT(tables); i++) {
        vb_error error;
        if (tables[i] && tidy(tables[i], self->options, &error) != VB_OK)
            VB_LOG(VB_LOG_WARNING, "ingest_upkeep_failed",
                   VB_LOG_TEXT("table", vb_table_name(tables[i])),
                   VB_LOG_TEXT("reason", error.message));
    }
}

/* Follows the table if another ingest, or a rollback, has moved its offsets. */
static vb_status catch_up(bool *moved, vb_ingester *self, bool is_forced, vb_error *error)
{
    bool is_current;
    VB_TRY(vb_ingester_refresh(self, error));
    VB_TRY(vb_feed_is_current(&is_current, &self->feed, vb_ingester_metadata(self), error));
    *moved = !is_current;
    if (*moved)
        VB_LOG(VB_LOG_INFO, "ingest_offsets_moved", VB_LOG_TEXT("table", self->name));
    if (!*moved && !is_forced)
        return VB_OK;
    for (;;) {
        const vb_status status = vb_feed_follow(&self->feed, vb_ingester_metadata(self), error);
        if (status != VB_IO)
            return status;
        VB_LOG(VB_LOG_WARNING, "ingest_waiting", VB_LOG_TEXT("table", self->name),
               VB_LOG_TEXT("reason", error->message));
        VB_TRY(vb_run_report(&self->options->run, "waiting for the brokers", 0, 0, error));
        vb_clock_sleep_ns((int64_t)POLL_MS * 1000000);
    }
}

static vb_status look_around(vb_ingester *self, vb_error *error)
{
    bool moved;
    VB_TRY(catch_up(&moved, self, false, error));
    vb_ingester_announce(self);
    vb_feed_measure_lag(&self->feed);
    /* librdkafka reconnects by itself, so brokers that are down are waited for. */
    const vb_status status = vb_feed_discover(&self->feed, error);
    return status == VB_IO ? VB_OK : status;
}

/* Even after an unknown outcome it is safe to go on: the offsets in the table tell. */
static bool is_worth_retrying(vb_status status)
{
    return status == VB_CONFLICT || status == VB_COMMIT_FAILED || status == VB_COMMIT_UNKNOWN;
}

static vb_status commit(vb_ingester *self, schedule *times, vb_error *error)
{
    const size_t count = vb_kafka_count(&self->feed.pending);
    const int64_t started_ms = now_ms();
    const vb_status status = vb_ingester_commit(self, error);
    if (status == VB_OK) {
        times->committed_ms = started_ms;
        times->failures = 0;
        vb_ingester_announce(self);
        vb_feed_measure_lag(&self->feed);
        if (self->table && self->feed.commits % COMMITS_PER_UPKEEP == 0)
            keep_up(self);
        return VB_OK;
    }
    if (!is_worth_retrying(status) || ++times->failures > MAX_FAILED_COMMITS)
        return status;
    bool moved;
    const bool was_cut = vb_kafka_count(&self->feed.pending) != count;
    VB_TRY(catch_up(&moved, self, was_cut, error));
    if (moved)
        times->failures = 0;
    return VB_OK;
}

static vb_status step(bool *is_done, vb_ingester *self, schedule *times, vb_error *error)
{
    vb_feed *feed = &self->feed;
    const bool is_at_end = vb_feed_is_at_end(feed);
    const bool has_work = vb_kafka_count(&feed->pending) || (feed->is_unrecorded && self->table);
    const int64_t left_ms = times->interval_ms - (now_ms() - times->committed_ms);
    *is_done = is_at_end && !has_work;
    if (*is_done)
        return VB_OK;
    VB_TRY(vb_run_report(&self->options->run, "reading messages", self->result.messages, 0, error));
    /* Until a start other than the earliest is recorded, a restart would choose a later one. */
    const bool is_urgent =
        feed->is_unrecorded && self->table &&
        (feed->start_ms != VB_KAFKA_EARLIEST || feed->recover_ms != VB_RECOVER_NEVER);
    if (has_work && (is_at_end || is_urgent || left_ms <= 0 ||
                     vb_kafka_size(&feed->pending) >= times->commit_size))
        return commit(self, times, error);
    if (!feed->options->until_end && now_ms() - times->looked_ms >= LOOK_AROUND_MS) {
        VB_TRY(look_around(self, error));
        times->looked_ms = now_ms();
    }
    return vb_feed_poll(feed, times->commit_size,
                        has_work ? (int)VB_MIN(left_ms, POLL_MS) : POLL_MS, error);
}

static vb_status ingest(vb_ingester *self, vb_error *error)
{
    const vb_ingest_options *options = self->options;
    schedule times;
    VB_TRY(read_feed_options(&self->feed, error));
    VB_TRY(read_options(&times, self, error));
    VB_TRY(vb_ingester_refresh(self, error));
    if (!self->table && options->mode == VB_INGEST_UPSERT && options->create.key.count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "name the key of %s to upsert by", self->name);
    VB_TRY(vb_feed_follow(&self->feed, vb_ingester_metadata(self), error));
    vb_ingester_announce(self);
    VB_LOG(VB_LOG_INFO, "ingest_started", VB_LOG_TEXT("table", self->name));
    times.committed_ms = times.looked_ms = now_ms();
    for (bool is_done = false; !is_done;)
        VB_TRY(step(&is_done, self, &times, error));
    return VB_OK;
}

vb_status vb_catalog_ingest(vb_ingest_result *out, vb_catalog *catalog, const char *table,
                            vb_registry *registry, const vb_ingest_options *options,
                            vb_error *error)
{
    *out = (vb_ingest_result){0};
    if (!table || !registry || !options)
        return VB_FAIL(error, VB_INVALID_INPUT, "an ingest needs a table, a registry and options");
    vb_ingester self = {
        .catalog = catalog,
        .registry = registry,
        .name = table,
        .options = options,
        .feed = {&options->kafka, table, &options->run, VB_KAFKA_EARLIEST,
                 .recover_ms = VB_RECOVER_NEVER},
        .announced_schema_id = -1,
    };
    const vb_status status = ingest(&self, error);
    vb_feed_release(&self.feed);
    vb_table_close(self.dead_letters);
    vb_table_close(self.table);
    *out = self.result;
    return status;
}
