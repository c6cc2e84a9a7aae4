/* Tells a log from another of the same name. A topic that is deleted and made anew, or cut by an
 * unclean election, uses its offsets again, but for messages of other times. */
#ifndef VB_INGEST_KAFKA_MARKS_H
#define VB_INGEST_KAFKA_MARKS_H

#include "ingest/kafka/consumer.h"

/* Sets, for each of a topic's first `count` partitions, whether another message now stands at its
 * mark. Marks must lie within their logs. One whose message has been compacted away tells nothing.
 */
vb_status vb_marks_check(bool *is_replaced, const vb_kafka_options *options, size_t topic,
                         const vb_kafka_mark *marks, size_t count, const vb_run *run,
                         vb_error *error);

#endif
