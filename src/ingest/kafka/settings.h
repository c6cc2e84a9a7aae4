/* librdkafka's settings for an ingest. */
#ifndef VB_INGEST_KAFKA_SETTINGS_H
#define VB_INGEST_KAFKA_SETTINGS_H

#include <vecberg/ingest.h>

#include "base/pairs.h"

/* Ours and the user's, to be set in order. Those that exactly-once rests on cannot be changed. */
vb_status vb_kafka_settings(vb_pair_list *out, vb_arena *arena, const vb_kafka_options *options,
                            vb_error *error);

#endif
