/* Avro events from Kafka into a table, exactly once: offsets are stored in the commit that adds
 * their rows. It needs librdkafka at run time. docs/ingest.md says the rest. */
#ifndef VECBERG_INGEST_H
#define VECBERG_INGEST_H

#include <vecberg/catalog.h>
#include <vecberg/registry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vb_kafka_options {
    const char *brokers; /* HOST:PORT, separated by commas */
    vb_names topics;
    vb_pairs settings;         /* librdkafka's, such as those of SASL and TLS */
    const char *settings_file; /* more of them, a KEY=VALUE on each line; `settings` win */
    /* Where partitions with no recorded offset begin: "earliest" (or NULL), "latest", or a time in
     * ISO 8601 with a zone. Those that appear during the call begin at their earliest. */
    const char *start;
    /* Where partitions go on whose offsets are lost when the call begins: as `start`, or
     * "last-commit" after expiry has cut the table's history. NULL: that is VB_CONFLICT. */
    const char *recover;
    bool until_end; /* returns at the offsets that were last when the call began */
} vb_kafka_options;

typedef enum vb_ingest_mode {
    VB_INGEST_BY_KEY, /* upserts if the table has a key, else appends */
    VB_INGEST_APPEND,
    VB_INGEST_UPSERT, /* the latest message of a key wins, and a tombstone deletes its row */
} vb_ingest_mode;

typedef struct vb_ingest_options {
    vb_kafka_options kafka;
    vb_ingest_mode mode;
    /* For a table that does not exist yet. The events give `schema`, and `rows` is not used. */
    vb_create_options create;
    const char *index;   /* a metric: vector columns that have no index get one */
    const char *subject; /* that the table consumes; NULL: `<topic>-value` of each topic */
    /* A table for messages that cannot be stored. NULL: the first of them is VB_INVALID_INPUT, once
     * those before it have been committed. */
    const char *dead_letters;
    const char *commit_interval; /* an age, such as `200ms`; NULL: `5s` */
    uint64_t commit_size;        /* bytes of messages that are committed sooner; 0: 64 MiB */
    const char *expire;          /* an age: upkeep expires older snapshots. NULL: it keeps all */
    vb_run run;
} vb_ingest_options;

/* What one call has committed. */
typedef struct vb_ingest_result {
    int64_t messages;
    int64_t added_rows;
    int64_t deleted_rows;
    int64_t dead_letters;
    int64_t commits;
    int64_t snapshot_id; /* of the last commit, or 0 */
} vb_ingest_result;

/* Runs until the end, if that is asked for, or until `run.progress` stops it with VB_CANCELLED.
 * After any failure, or a crash, another call goes on from the last commit. `out` is always set. */
VB_API vb_status vb_catalog_ingest(vb_ingest_result *out, vb_catalog *catalog, const char *table,
                                   vb_registry *registry, const vb_ingest_options *options,
                                   vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
