#include <math.h>
#include <stdatomic.h>
#include <time.h>

#include <vecberg/telemetry.h>

#include "base/clock.h"
#include "column/escape.h"
#include "telemetry/number.h"

enum {
    USUAL_LINE_SIZE = 400,
};

static _Atomic(vb_log_fn) current_sink;
static _Atomic(vb_log_level) current_level;

void vb_log_to(vb_log_fn sink, vb_log_level level)
{
    current_level = level;
    current_sink = sink;
}

static void write_time(vb_buffer *line)
{
    int64_t now = vb_clock_now_ms();
    time_t seconds = now / 1000;
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &parts));
    vb_buffer_format(line, "\"%s.%03dZ\"", text, (int)(now % 1000));
}

static void write_field(vb_buffer *line, const vb_log_field *field)
{
    if (field->is_number ? !isfinite(field->number) : !field->text)
        return;
    vb_buffer_append_u8(line, ',');
    vb_escape_json(line, vb_bytes_of_text(field->key));
    vb_buffer_append_u8(line, ':');
    if (field->is_number)
        vb_number_write(line, field->number);
    else
        vb_escape_json(line, vb_bytes_of_text(field->text));
}

void vb_log(vb_log_level level, const char *event, const vb_log_field *fields, size_t count)
{
    static const char *const level_names[] = {"error", "warning", "info", "debug"};
    vb_log_fn sink = current_sink;
    if (!sink || level > current_level)
        return;
    vb_buffer line = {0};
    vb_buffer_reserve(&line, USUAL_LINE_SIZE);
    vb_buffer_append_text(&line, "{\"time\":");
    write_time(&line);
    write_field(&line, &VB_LOG_TEXT("level", level_names[level]));
    write_field(&line, &VB_LOG_TEXT("event", event));
    for (size_t i = 0; i < count; i++)
        write_field(&line, &fields[i]);
    vb_buffer_append_u8(&line, '}');
    const char *text = vb_buffer_text(&line);
    if (text)
        sink(level, text);
    vb_buffer_release(&line);
}
