#include "iceberg/commit/backoff.h"

#include <inttypes.h>
#include <math.h>

#include "base/checksum.h"
#include "base/clock.h"
#include "base/random.h"

enum {
    UNSET = -1,
    NS_PER_MS = 1000 * 1000,
    DEFAULT_TIMEOUT_MS = 30 * 60 * 1000,
    DEFAULT_MAX_WAIT_MS = 60 * 1000,
    MAX_ATTEMPTS_TO_WAIT = 8,
    MAX_REFUSALS = 20,
    LONGEST_SLEEP_MS = 50, /* between chances to cancel */
};

vb_backoff vb_backoff_start(void)
{
    int64_t now = vb_clock_steady_ns();
    return (vb_backoff){.started_ns = now, .attempt_started_ns = now};
}

vb_status vb_backoff_count(vb_backoff *backoff, const vb_iceberg_table *table, vb_error *error)
{
    const vb_properties *properties = &table->metadata->properties;
    int64_t limit;
    int64_t timeout_ms;
    VB_TRY(vb_properties_integer(&limit, properties, "commit.retry.num-retries", INT64_MAX, error));
    VB_TRY(vb_properties_integer(&timeout_ms, properties, "commit.retry.total-timeout-ms",
                                 DEFAULT_TIMEOUT_MS, error));
    bool is_late = (vb_clock_steady_ns() - backoff->started_ns) / NS_PER_MS > timeout_ms;
    if (backoff->retries >= limit || is_late)
        return VB_FAIL(error, VB_COMMIT_FAILED,
                       "another writer changed %s first, and commit.retry.%s allows no more than "
                       "the %" PRId64 " retries made; nothing has changed, so it is safe to retry",
                       table->name.full, is_late ? "total-timeout-ms" : "num-retries",
                       backoff->retries);
    backoff->retries++;
    return VB_OK;
}

/* A set minimum doubles with each retry, as in Java. Otherwise the wait is a random part of a few
 * times what the attempt took, which suits a local disk and an object store alike. */
static vb_status choose_wait(double *wait_ms, const vb_backoff *backoff,
                             const vb_properties *properties, vb_error *error)
{
    int64_t min_ms;
    int64_t max_ms;
    VB_TRY(vb_properties_integer(&min_ms, properties, "commit.retry.min-wait-ms", UNSET, error));
    VB_TRY(vb_properties_integer(&max_ms, properties, "commit.retry.max-wait-ms",
                                 DEFAULT_MAX_WAIT_MS, error));
    vb_random random;
    VB_TRY(vb_random_bytes(&random, sizeof random, error));
    double attempt_ms = (double)(vb_clock_steady_ns() - backoff->attempt_started_ns) / NS_PER_MS;
    double chosen = min_ms >= 0 ? ldexp((double)min_ms, (int)VB_MIN(backoff->retries - 1, 32)) *
                                      (1 + vb_random_unit(&random) / 10)
                                : attempt_ms * vb_random_unit(&random) *
                                      (double)VB_MIN(backoff->retries, MAX_ATTEMPTS_TO_WAIT);
    *wait_ms = fmin(chosen, (double)max_ms);
    return VB_OK;
}

vb_status vb_backoff_wait(vb_backoff *backoff, const vb_iceberg_table *table, const vb_run *run,
                          vb_error *error)
{
    uint64_t version = vb_hash(vb_bytes_of_text(table->metadata->file));
    backoff->refusals = version == backoff->version ? backoff->refusals + 1 : 1;
    backoff->version = version;
    if (backoff->refusals == MAX_REFUSALS)
        return VB_FAIL_AT(error, "the catalog refused %d attempts, though %s stayed the same",
                          MAX_REFUSALS, table->name.full);
    VB_TRY(vb_backoff_count(backoff, table, error));
    double left_ms;
    VB_TRY(choose_wait(&left_ms, backoff, &table->metadata->properties, error));
    do {
        VB_TRY(vb_run_report(run, "waiting to commit", backoff->retries, 0, error));
        vb_clock_sleep_ns((int64_t)(fmax(0, fmin(left_ms, LONGEST_SLEEP_MS)) * NS_PER_MS));
        left_ms -= LONGEST_SLEEP_MS;
    } while (left_ms > 0);
    backoff->attempt_started_ns = vb_clock_steady_ns();
    return VB_OK;
}
