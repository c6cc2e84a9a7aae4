#include "ingest/kafka/settings.h"

#include "base/library.h"
#include "ingest/form.h"
#include "ingest/input.h"

enum {
    MAX_FILE_SIZE = 1 << 20,
};

/* The queue is long enough to keep fetching during a commit. */
static const vb_pair DEFAULTS[] = {
    {"check.crcs", "true"},
    {"client.id", "vecberg"},
    {"fetch.wait.max.ms", "100"},
    {"queued.min.messages", "1000000"},
    {"queued.max.messages.kbytes", "131072"},
};

static const vb_pair FIXED[] = {
    {"isolation.level", "read_committed"}, {"auto.offset.reset", "error"},
    {"enable.partition.eof", "true"},      {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
};

static vb_status add(vb_pair_list *out, vb_arena *arena, vb_pair setting, vb_error *error)
{
    if (!setting.key || !setting.value)
        return VB_FAIL(error, VB_INVALID_INPUT, "a Kafka setting needs both a key and a value");
    const char *fixed = vb_pairs_get((vb_pairs){FIXED, VB_COUNT(FIXED)}, setting.key);
    if (fixed && strcmp(fixed, setting.value) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the Kafka setting %s must stay \"%s\", or events could be lost or doubled",
                       setting.key, fixed);
    VB_TRY_ALLOC(VB_PUSH(arena, out, setting), error);
    return VB_OK;
}

/* Errors never quote the line, which may hold a password. */
static vb_status add_line(vb_pair_list *out, vb_arena *arena, vb_bytes line, vb_error *error)
{
    if (line.size == 0 || line.data[0] == '#')
        return VB_OK;
    const uint8_t *equals = memchr(line.data, '=', line.size);
    if (!equals)
        return VB_FAIL(error, VB_INVALID_INPUT, "expected KEY=VALUE");
    const size_t key_size = (size_t)(equals - line.data);
    const vb_pair setting = {
        vb_arena_text(arena, vb_trim(vb_bytes_of(line.data, key_size))),
        vb_arena_text(arena, vb_trim(vb_bytes_of(equals + 1, line.size - key_size - 1)))};
    VB_TRY_ALLOC(setting.key && setting.value, error);
    return add(out, arena, setting, error);
}

static vb_status add_file(vb_pair_list *out, vb_arena *arena, const char *path, vb_error *error)
{
    vb_input *input;
    size_t size = MAX_FILE_SIZE + 1;
    uint8_t *text = vb_arena_alloc(arena, size, 1);
    VB_TRY_ALLOC(text, error);
    VB_TRY(vb_input_new(&input, arena, path, error));
    VB_TRY(vb_input_read(text, &size, input, 0, error));
    if (size > MAX_FILE_SIZE)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s is over the %d MiB that Kafka settings may take", path,
                       MAX_FILE_SIZE >> 20);
    for (size_t start = 0, number = 1; start < size; number++) {
        const uint8_t *end = memchr(text + start, '\n', size - start);
        const size_t length = end ? (size_t)(end - text) - start : size - start;
        VB_TRY_AT(add_line(out, arena, vb_trim(vb_bytes_of(text + start, length)), error), error,
                  "%s, line %zu", path, number);
        start += length + 1;
    }
    return VB_OK;
}

/* librdkafka would ignore these, and read the events in the clear. */
static vb_status check_protocol(vb_pairs settings, vb_error *error)
{
    for (size_t i = 0; !vb_pairs_get(settings, "security.protocol") && i < settings.count; i++) {
        const char *key = settings.items[i].key;
        if (strncmp(key, "ssl.", strlen("ssl.")) == 0 ||
            strncmp(key, "sasl.", strlen("sasl.")) == 0)
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "the Kafka setting %s needs security.protocol, such as SSL or SASL_SSL",
                           key);
    }
    return VB_OK;
}

/* librdkafka would trust them beside any that the user has named. */
static vb_status add_authorities(vb_pair_list *out, vb_arena *arena, vb_error *error)
{
    const vb_pairs given = vb_pair_list_view(out);
    const char *file = vb_library_authorities();
    if (!file || vb_pairs_get(given, "ssl.ca.location") || vb_pairs_get(given, "ssl.ca.pem"))
        return VB_OK;
    return add(out, arena, (vb_pair){"ssl.ca.location", file}, error);
}

vb_status vb_kafka_settings(vb_pair_list *out, vb_arena *arena, const vb_kafka_options *options,
                            vb_error *error)
{
    *out = (vb_pair_list){0};
    VB_TRY_ALLOC(vb_pair_list_add(out, arena, (vb_pairs){DEFAULTS, VB_COUNT(DEFAULTS)}), error);
    if (options->settings_file)
        VB_TRY(add_file(out, arena, options->settings_file, error));
    for (size_t i = 0; i < options->settings.count; i++)
        VB_TRY(add(out, arena, options->settings.items[i], error));
    VB_TRY_ALLOC(vb_pair_list_add(out, arena, VB_PAIRS({"bootstrap.servers", options->brokers})) &&
                     vb_pair_list_add(out, arena, (vb_pairs){FIXED, VB_COUNT(FIXED)}),
                 error);
    const vb_pairs all = vb_pair_list_view(out);
    if (!vb_pairs_get(all, "bootstrap.servers") && !vb_pairs_get(all, "metadata.broker.list"))
        return VB_FAIL(error, VB_INVALID_INPUT, "name the Kafka brokers, as in localhost:9092");
    VB_TRY(check_protocol(all, error));
    return add_authorities(out, arena, error);
}
