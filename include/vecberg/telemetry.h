/* Logs and metrics. Both belong to the whole process, and any thread may use them. Neither ever
 * holds a payload, a vector or a secret. */
#ifndef VECBERG_TELEMETRY_H
#define VECBERG_TELEMETRY_H

#include <vecberg/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum vb_log_level {
    VB_LOG_ERROR,
    VB_LOG_WARNING,
    VB_LOG_INFO,
    VB_LOG_DEBUG,
} vb_log_level;

/* `line` is one JSON object with time, level and event first, and no line break. */
typedef void (*vb_log_fn)(vb_log_level level, const char *line);

/* Sends events of `level` and graver ones to `sink`. At first, or with NULL, nothing is logged. */
VB_API void vb_log_to(vb_log_fn sink, vb_log_level level);

typedef struct vb_log_field {
    const char *key;
    const char *text; /* NULL leaves the field out, unless it is a number */
    double number;
    int is_number;
} vb_log_field;

VB_API void vb_log(vb_log_level level, const char *event, const vb_log_field *fields, size_t count);

/* VB_LOG(VB_LOG_INFO, "commit", VB_LOG_TEXT("table", name), VB_LOG_NUMBER("rows", rows)); */
#define VB_LOG_TEXT(key, text) ((vb_log_field){key, text, 0, 0})
#define VB_LOG_NUMBER(key, number) ((vb_log_field){key, NULL, (double)(number), 1})
#define VB_LOG(level, event, ...)                                                                  \
    vb_log(level, event, (const vb_log_field[]){__VA_ARGS__},                                      \
           sizeof((const vb_log_field[]){__VA_ARGS__}) / sizeof(vb_log_field))

enum {
    VB_MAX_LABELS = 4,
    /* Of one instrument. Further sets of labels are counted together, with each as "other". */
    VB_MAX_SERIES = 2000,
};

typedef enum vb_instrument_kind {
    VB_COUNTER,
    VB_GAUGE,
    VB_HISTOGRAM, /* of seconds, from 25 microseconds to 100 seconds */
} vb_instrument_kind;

/* A Prometheus metric. Define it as a static variable; it is listed from its first use. */
typedef struct vb_instrument {
    const char *name;
    const char *help;
    vb_instrument_kind kind;
    const char *labels[VB_MAX_LABELS];
    void *state; /* the library's */
} vb_instrument;

/* Adds `value` to a counter, sets a gauge to it, or counts it in a histogram. `labels` has a value
 * for each of the instrument's, where NULL is empty. A gauge that is set to NaN is left out until
 * it is set again. It takes no lock. */
VB_API void vb_measure(vb_instrument *instrument, double value, const char *const *labels);

/* VB_MEASURE(&requests, 1, route, "200"); an instrument with no labels takes NULL. */
#define VB_MEASURE(instrument, value, ...)                                                         \
    vb_measure(instrument, (double)(value), (const char *const[VB_MAX_LABELS]){__VA_ARGS__})

/* All metrics in Prometheus' text format; free it with vb_free. */
VB_API vb_status vb_metrics_text(char **text, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
