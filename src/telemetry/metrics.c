/* Families and series are only ever added, each by one atomic exchange, and last as long as the
 * process. So measuring takes no lock, and a fork can leave none held. */
#include <stdatomic.h>
#include <stdlib.h>

#include <vecberg/telemetry.h>

#include "base/buffer.h"
#include "base/checksum.h"
#include "column/utf8.h"

enum {
    CHAINS = 128,
    MAX_LABEL_SIZE = 200, /* a longer value counts as "other" */
};

static const double bounds[] = {
    25e-6, 50e-6, 1e-4, 25e-5, 5e-4, 1e-3, 25e-4, 5e-3, 0.01, 0.025, 0.05,
    0.1,   0.25,  0.5,  1,     2.5,  5,    10,    25,   50,   100,
};

typedef struct series {
    struct series *next;
    _Atomic(double) value; /* a histogram's sum */
    atomic_uint_least64_t counts[VB_COUNT(bounds) + 1];
    char labels[]; /* as they are printed between the braces */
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

static void write_label_value(vb_buffer *out, const char *value)
{
    vb_bytes text = vb_bytes_of_text(value);
    if (text.size > MAX_LABEL_SIZE || !vb_utf8_is_valid(text))
        value = "other";
    for (; *value; value++) {
        if (*value == '\\' || *value == '"' || *value == '\n')
            vb_buffer_append_u8(out, '\\');
        vb_buffer_append_u8(out, *value == '\n' ? 'n' : (uint8_t)*value);
    }
}

static const char *write_labels(vb_buffer *out, const vb_instrument *instrument,
                                const char *const *values)
{
    out->size = 0;
    for (size_t i = 0; i < VB_MAX_LABELS && instrument->labels[i]; i++) {
        vb_buffer_append_text(out, i ? "," : "");
        vb_buffer_append_text(out, instrument->labels[i]);
        vb_buffer_append_text(out, "=\"");
        write_label_value(out, values[i] ? values[i] : "");
        vb_buffer_append_u8(out, '"');
    }
    return vb_buffer_text(out);
}

/* NULL if the series is new and the family already has `limit`. */
static series *series_of(family *owner, const char *labels, size_t limit)
{
    if (!labels)
        return NULL;
    size_t size = strlen(labels);
    _Atomic(series *) *chain = &owner->chains[vb_hash(vb_bytes_of(labels, size)) % CHAINS];
    for (;;) {
        series *head = *chain;
        for (series *known = head; known; known = known->next) {
            if (strcmp(known->labels, labels) == 0)
                return known;
        }
        series *made = owner->series_count < limit ? calloc(1, sizeof *made + size + 1) : NULL;
        if (!made)
            return NULL;
        made->next = head;
        memcpy(made->labels, labels, size + 1);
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
        while (bucket < VB_COUNT(bounds) && value > bounds[bucket])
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
    vb_buffer text = {0};
    series *target = series_of(owner, write_labels(&text, instrument, labels), VB_MAX_SERIES);
    if (!target)
        target = series_of(owner, write_labels(&text, instrument, others), SIZE_MAX);
    if (target)
        record(target, instrument->kind, value);
    vb_buffer_release(&text);
}

static void write_sample(vb_buffer *out, const char *name, const char *suffix, const char *labels,
                         double value)
{
    vb_buffer_format(out, "%s%s%s%s%s %.15g\n", name, suffix, *labels ? "{" : "", labels,
                     *labels ? "}" : "", value);
}

static void write_histogram(vb_buffer *out, const char *name, const series *item)
{
    double count = 0;
    for (size_t i = 0; i <= VB_COUNT(bounds); i++) {
        count += (double)item->counts[i];
        vb_buffer_format(out, "%s_bucket{%s%sle=\"", name, item->labels, *item->labels ? "," : "");
        if (i < VB_COUNT(bounds))
            vb_buffer_format(out, "%g\"} %.0f\n", bounds[i], count);
        else
            vb_buffer_format(out, "+Inf\"} %.0f\n", count);
    }
    write_sample(out, name, "_sum", item->labels, item->value);
    write_sample(out, name, "_count", item->labels, count);
}

static void write_family(vb_buffer *out, const family *owner)
{
    static const char *const kinds[] = {"counter", "gauge", "histogram"};
    const vb_instrument *instrument = owner->instrument;
    vb_buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", instrument->name, instrument->help,
                     instrument->name, kinds[instrument->kind]);
    for (size_t i = 0; i < CHAINS; i++) {
        for (const series *item = owner->chains[i]; item; item = item->next) {
            if (instrument->kind == VB_HISTOGRAM)
                write_histogram(out, instrument->name, item);
            else
                write_sample(out, instrument->name, "", item->labels, item->value);
        }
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
