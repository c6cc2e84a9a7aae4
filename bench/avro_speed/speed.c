/* Vecberg's side of bench/registry.py. AvroSpeed.java has the same arguments and the same work.
 *
 *     speed SECONDS parse SCHEMAS                 (one to a line)
 *     speed SECONDS decode WRITER READER MESSAGES (each after its length, in four bytes)
 *
 * It prints the best rate of five rounds, by the thread's CPU time, and a sum of the results. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <vecberg/vecberg.h>

enum {
    MAX_FILE_SIZE = 64 << 20,
    ROUNDS = 5,
};

static char input[MAX_FILE_SIZE];
static size_t input_size;
static vb_error error;
static vb_avsc *writer;
static vb_avro_decoder *decoder;

static void check(vb_status status)
{
    if (status != VB_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static size_t parse_all(uint64_t *sum)
{
    size_t count = 0;
    for (const char *text = input; text < input + input_size; text += strlen(text) + 1, count++) {
        vb_avsc *schema;
        check(vb_avsc_parse(&schema, text, (vb_names){0}, &error));
        *sum += vb_avsc_crc64(schema);
        vb_avsc_release(schema);
    }
    return count;
}

static size_t decode_all(uint64_t *sum)
{
    size_t count = 0;
    for (size_t at = 0; at < input_size; count++) {
        uint32_t size;
        memcpy(&size, input + at, sizeof size);
        const vb_message message = {writer, input + at + sizeof size, size, VB_FRAMING_NONE};
        const vb_datum *record;
        check(vb_avro_decoder_read(&record, decoder, &message, &error));
        *sum += (uint64_t)record->items[0].integer;
        at += sizeof size + size;
    }
    return count;
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int count, char **arguments)
{
    FILE *file = count == 4 || count == 6 ? fopen(arguments[count - 1], "rb") : NULL;
    if (!file)
        return 2;
    input_size = fread(input, 1, sizeof input - 1, file);
    fclose(file);
    bool decodes = strcmp(arguments[2], "decode") == 0;
    if (decodes) {
        vb_avsc *reader;
        check(vb_avsc_parse(&writer, arguments[3], (vb_names){0}, &error));
        check(vb_avsc_parse(&reader, arguments[4], (vb_names){0}, &error));
        check(vb_avro_decoder_new(&decoder, reader, &error));
    }
    for (char *end = input; !decodes && (end = strchr(end, '\n'));)
        *end++ = '\0';

    double best = 0, seconds = strtod(arguments[1], NULL);
    uint64_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = cpu_seconds(), done = 0, elapsed;
        do {
            sum = 0;
            done += (double)(decodes ? decode_all : parse_all)(&sum);
        } while ((elapsed = cpu_seconds() - start) < seconds);
        best = done / elapsed > best ? done / elapsed : best;
    }
    printf("%.0f %llu\n", best, (unsigned long long)sum);
    return 0;
}
