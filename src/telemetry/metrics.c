/* Families and series are only ever added, each by one atomic exchange, and last as long as the
 * process. So measuring takes no lock, and a fork can leave none held. */
#include <stdatomic.h>
#include <stdlib.h>

#include <vecberg/telemetry.h>

#include "base/buffer.h"
#include "base/checksum.h"
#include "column/utf8.h"
#include "telemetry/number.h"

enum {
    CHAINS = 128,
    MAX_LABEL_SIZE = 200, /* a longer value counts as "other" */
};

static const double bounds[] = {
    25e-6, 50e-6, 1e-4, 25e-5, 5e-4, 1e-3, 25e-4, 5e-3, 0.01, 0.025, 0.05,
    0.1,   0.25,  0.5,  1,     2.5,  5,    10,    25,   50,   100,   INFINITY,
};

typedef struct series {
    struct series *next;
    _Atomic(double) value; /* a histogram's sum */
    atomic_uint_least64_t counts[VB_COUNT(bounds)];
    char labels[]; /* their values, each terminated */
} series;

typedef struct family {
    const struct family *next;
    const vb_instrument *instrument;
    atomic_size_t series_count;
    _Atomic(series *) chains[CHAINS];
} family;

static _Atomic(const family *) families;

static family *family_of(vb_instrument *instrument)
{
    void *known = __atomic_load_n(&instrument->state, __ATOMIC_ACQUIRE);
    family *made = known ? NULL : calloc(1, sizeof *made);
    if (!made)
        return known;
    made->instrument = instrument;
    if (!__atomic_compare_exchange_n(&instrument->state, &known, made, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        free(made);
        return known;
    }
    while (!atomic_compare_exchange_weak(&families, &made->next, made))
        ;
    return made;
}

typedef struct label_values {
    vb_bytes items[VB_MAX_LABELS]; /* each with its terminator */
    size_t count;
    size_t size;
    uint64_t hash;
} label_values;

static label_values read_labels(const vb_instrument *instrument, const char *const *values)
{
    label_values labels = {0};
    for (; labels.count < VB_MAX_LABELS && instrument->labels[labels.count]; labels.count++) {
        vb_bytes text = vb_bytes_of_text(values[labels.count] ? values[labels.count] : "");
        if (text.size > MAX_LABEL_SIZE || !vb_utf8_is_valid(text))
            text = vb_bytes_of_text("other");
        labels.items[labels.count] = vb_bytes_of(text.data, text.size + 1);
        labels.size += text.size + 1;
        labels.hash = labels.hash * 31 + vb_hash(text);
    }
    return labels;
}

static bool has_labels(const series *known, const label_values *labels)
{
    const char *value = known->labels;
    for (size_t i = 0; i < labels->count; value += labels->items[i++].size) {
        if (strcmp(value, (const char *)labels->items[i].data) != 0)
            return false;
    }
    return true;
}

/* NULL if the series is new and the family already has `limit`. */
static series *series_of(family *owner, const char *const *values, size_t limit)
{
    const label_values labels = read_labels(owner->instrument, values);
    _Atomic(series *) *chain = &owner->chains[labels.hash % CHAINS];
    for (;;) {
        series *head = *chain;
        for (series *known = head; known; known = known->next) {
            if (has_labels(known, &labels))
                return known;
        }
        series *made = owner->series_count < limit ? calloc(1, sizeof *made + labels.size) : NULL;
        if (!made)
            return NULL;
        made->next = head;
        char *end = made->labels;
        for (size_t i = 0; i < labels.count; i++)
            end = mempcpy(end, labels.items[i].data, labels.items[i].size);
        if (atomic_compare_exchange_strong(chain, &head, made)) {
            owner->series_count++;
            return made;
        }
        free(made);
    }
}

static void record(series *target, vb_instrument_kind kind, double value)
{
    if (kind == VB_GAUGE) {
        target->value = value;
        return;
    }
    double sum = target->value;
    while (!atomic_compare_exchange_weak(&target->value, &sum, sum + value))
        ;
    if (kind == VB_HISTOGRAM) {
        size_t bucket = 0;
        while (value > bounds[bucket])
            bucket++;
        target->counts[bucket]++;
    }
}

void vb_measure(vb_instrument *instrument, double value, const char *const *labels)
{
    static const char *const others[VB_MAX_LABELS] = {"other", "other", "other", "other"};
    family *owner = family_of(instrument);
    if (!owner)
        return;
    series *target = series_of(owner, labels, VB_MAX_SERIES);
    if (!target)
        target = series_of(owner, others, SIZE_MAX);
    if (target)
        record(target, instrument->kind, value);
}

/* ---- Prometheus' text format ---- */

static void write_escaped(vb_buffer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        vb_buffer_append(out, "\\", strchr(special, *text) != NULL);
        vb_buffer_append_u8(out, *text == '\n' ? 'n' : (uint8_t)*text);
    }
}

static void write_value(vb_buffer *out, double value)
{
    if (isfinite(value))
        vb_number_write(out, value);
    else
        vb_buffer_append_text(out, isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
}

/* `bound` is that of a histogram's bucket, or NULL. */
static void write_sample(vb_buffer *out, const vb_instrument *instrument, const char *suffix,
                         const series *item, const double *bound, double value)
{
    vb_buffer_format(out, "%s%s", instrument->name, suffix);
    const char *label = item->labels;
    size_t count = 0;
    for (; count < VB_MAX_LABELS && instrument->labels[count];
         count++, label += strlen(label) + 1) {
        vb_buffer_format(out, "%c%s=\"", count ? ',' : '{', instrument->labels[count]);
        write_escaped(out, label, "\\\n\"");
        vb_buffer_append_u8(out, '"');
    }
    if (bound) {
        vb_buffer_append_text(out, count ? ",le=\"" : "{le=\"");
        write_value(out, *bound);
        vb_buffer_append_u8(out, '"');
    }
    vb_buffer_append_text(out, count || bound ? "} " : " ");
    write_value(out, value);
    vb_buffer_append_u8(out, '\n');
}

static void write_series(vb_buffer *out, const vb_instrument *instrument, const series *item)
{
    const double value = item->value;
    if (instrument->kind != VB_HISTOGRAM) {
        if (instrument->kind != VB_GAUGE || !isnan(value))
            write_sample(out, instrument, "", item, NULL, value);
        return;
    }
    double count = 0;
    for (size_t i = 0; i < VB_COUNT(bounds); i++) {
        count += (double)item->counts[i];
        write_sample(out, instrument, "_bucket", item, &bounds[i], count);
    }
    write_sample(out, instrument, "_sum", item, NULL, value);
    write_sample(out, instrument, "_count", item, NULL, count);
}

static void write_family(vb_buffer *out, const family *owner)
{
    static const char *const kinds[] = {"counter", "gauge", "histogram"};
    const vb_instrument *instrument = owner->instrument;
    vb_buffer_format(out, "# HELP %s ", instrument->name);
    write_escaped(out, instrument->help ? instrument->help : "", "\\\n");
    vb_buffer_format(out, "\n# TYPE %s %s\n", instrument->name, kinds[instrument->kind]);
    for (size_t i = 0; i < CHAINS; i++) {
        for (const series *item = owner->chains[i]; item; item = item->next)
            write_series(out, instrument, item);
    }
}

vb_status vb_metrics_text(char **text, vb_error *error)
{
    vb_buffer out = {0};
    for (const family *owner = families; owner; owner = owner->next)
        write_family(&out, owner);
    if (!vb_buffer_text(&out)) {
        vb_buffer_release(&out);
        return VB_FAIL_MEMORY(error);
    }
    *text = (char *)out.data;
    return VB_OK;
}
