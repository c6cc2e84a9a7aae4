#include "column/calendar.h"

#include <stdlib.h>

#include "base/cursor.h"
#include "column/literal.h"

#define MICROSECOND INT64_C(1000)
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Years are counted from March, so that a leap day is the last of its year. */
enum {
    DAYS_IN_400_YEARS = 146097,
    DAYS_FROM_YEAR_0_TO_1970 = 719468,
    MAX_ZONE_HOURS = 18,
};

static int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

/* Counted from whole cycles earlier, as unsigned numbers divide faster. */
static int64_t days_before_year(int64_t year)
{
    const int64_t cycles = INT64_C(1) << 40;
    uint64_t years = (uint64_t)(year + cycles * 400);
    uint64_t centuries = years / 100;
    return (int64_t)(years * 365 + years / 4 - centuries + centuries / 4) -
           cycles * DAYS_IN_400_YEARS;
}

/* From March, the lengths of months repeat every five, which last 153 days. */
static int64_t days_before_month(int64_t months_since_march)
{
    return (int64_t)((153 * (uint64_t)months_since_march + 2) / 5);
}

int64_t vb_date_to_days(vb_date date)
{
    return days_before_year((int64_t)date.year - (date.month <= 2)) +
           days_before_month(date.month + (date.month <= 2 ? 9 : -3)) + date.day - 1 -
           DAYS_FROM_YEAR_0_TO_1970;
}

vb_date vb_date_from_days(int64_t days)
{
    days += DAYS_FROM_YEAR_0_TO_1970;
    int64_t year = floor_divide(days * 400, DAYS_IN_400_YEARS) + 1;
    while (days_before_year(year) > days)
        year--;
    days -= days_before_year(year);
    int64_t months = (5 * days + 2) / 153;
    return (vb_date){.year = (int32_t)(year + (months >= 10)),
                     .month = (int32_t)((months + 2) % 12 + 1),
                     .day = (int32_t)(days - days_before_month(months) + 1)};
}

int64_t vb_temporal_unit(vb_kind kind)
{
    if (kind == VB_KIND_DATE)
        return DAY;
    return kind == VB_KIND_TIMESTAMP_NS || kind == VB_KIND_TIMESTAMPTZ_NS ? 1 : MICROSECOND;
}

const char *vb_temporal_from_nanoseconds(int64_t *out, vb_kind kind, vb_int128 nanoseconds)
{
    int64_t unit = vb_temporal_unit(kind);
    /* Dividing 64 bits by a constant is a multiplication; dividing 128 bits is a call. */
    vb_int128 value = unit == MICROSECOND && nanoseconds == (int64_t)nanoseconds
                          ? (int64_t)nanoseconds / MICROSECOND
                          : nanoseconds / unit;
    if (value * unit != nanoseconds)
        return kind == VB_KIND_DATE ? "has a time of day" : "is finer than a microsecond";
    if (kind == VB_KIND_TIME && (nanoseconds < 0 || nanoseconds >= DAY))
        return "is not within a day";
    *out = (int64_t)value;
    return value == (kind == VB_KIND_DATE ? (int32_t)value : *out) ? NULL : "is out of range";
}

/* Takes the next byte if it is one of `choices`, and returns it, or 0. */
static inline int take_one_of(vb_cursor *text, const char *choices)
{
    for (; text->left && *choices; choices++)
        if (*text->next == (uint8_t)*choices)
            return vb_cursor_u8(text);
    return 0;
}

static bool at_digit(const vb_cursor *text)
{
    return text->left && *text->next >= '0' && *text->next <= '9';
}

static void expect(vb_cursor *text, bool condition)
{
    if (!condition)
        vb_cursor_fail(text);
}

static inline int32_t read_number(vb_cursor *text, int least_digits, int most_digits,
                                  int32_t largest)
{
    int32_t number = 0;
    int count = 0;
    for (; count < most_digits && at_digit(text); count++)
        number = number * 10 + (vb_cursor_u8(text) - '0');
    expect(text, count >= least_digits && number <= largest);
    return number;
}

static bool exists(vb_date date)
{
    static const int32_t lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > lengths[date.month - 1])
        return false;
    bool is_leap_day = date.month * 100 + date.day == 229;
    return !is_leap_day || (date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0));
}

static int64_t read_days(vb_cursor *text)
{
    int sign = take_one_of(text, "+-");
    vb_date date = {.year = read_number(text, 4, sign ? 7 : 4, INT32_MAX)};
    date.year *= sign == '-' ? -1 : 1;
    expect(text, take_one_of(text, "-"));
    date.month = read_number(text, 1, 2, 12);
    expect(text, take_one_of(text, "-"));
    date.day = read_number(text, 1, 2, 31);
    expect(text, exists(date));
    return vb_date_to_days(date);
}

static int64_t read_fraction(vb_cursor *text)
{
    int64_t time = 0;
    if (!take_one_of(text, ".,"))
        return time;
    expect(text, at_digit(text));
    for (int64_t unit = SECOND / 10; at_digit(text); unit /= 10) {
        int digit = vb_cursor_u8(text) - '0';
        expect(text, unit || !digit);
        time += digit * unit;
    }
    return time;
}

static int64_t read_time_of_day(vb_cursor *text)
{
    int64_t time = read_number(text, 1, 2, 23) * HOUR;
    expect(text, take_one_of(text, ":"));
    time += read_number(text, 2, 2, 59) * MINUTE;
    if (!take_one_of(text, ":"))
        return time;
    time += read_number(text, 2, 2, 59) * SECOND;
    return time + read_fraction(text);
}

/* Reads eight bytes like `09:30:00` at once. Each byte of the result is the number that the two
 * digits from there make. Sets `bad` unless the marks between them are those of `zeros`. */
static uint64_t read_three_pairs(bool *bad, const uint8_t *text, const char *zeros)
{
    uint64_t word = 0;
    uint64_t pattern = 0;
    memcpy(&word, text, sizeof word);
    memcpy(&pattern, zeros, sizeof pattern);
    word ^= pattern;
    *bad |= ((word | (word + 0x0606000606000606U)) & 0xf0f0fff0f0fff0f0U) != 0;
    return word * 10 + (word >> 8);
}

/* The way that programs write a date and time, without a branch for each character. Takes nothing
 * unless it is that. */
static bool read_usual_timestamp(int64_t *seconds, vb_cursor *text)
{
    const size_t size = strlen("2026-12-22T09:30:00");
    const uint8_t *at = text->next;
    if (text->left < size || (at[10] != 'T' && at[10] != ' '))
        return false;
    bool bad = (unsigned)(at[0] - '0') > 9 || (unsigned)(at[1] - '0') > 9;
    uint64_t day = read_three_pairs(&bad, at + 2, "00-00-00");
    uint64_t time = read_three_pairs(&bad, at + 11, "00:00:00");
    vb_date date = {(at[0] - '0') * 1000 + (at[1] - '0') * 100 + (uint8_t)day, (uint8_t)(day >> 24),
                    (uint8_t)(day >> 48)};
    int64_t hour = (uint8_t)time;
    int64_t minute = (uint8_t)(time >> 24);
    int64_t second = (uint8_t)(time >> 48);
    if (bad || !exists(date) || hour > 23 || minute > 59 || second > 59)
        return false;
    vb_cursor_take(text, size);
    *seconds = ((vb_date_to_days(date) * 24 + hour) * 60 + minute) * 60 + second;
    return true;
}

/* How far the zone is ahead of UTC. */
static int64_t read_zone(vb_cursor *text)
{
    take_one_of(text, " ");
    if (take_one_of(text, "Zz"))
        return 0;
    if (vb_name_matches(vb_bytes_of(text->next, text->left), vb_bytes_of_text("UTC"))) {
        vb_cursor_take(text, text->left);
        return 0;
    }
    int sign = take_one_of(text, "+-");
    expect(text, sign);
    int64_t offset = read_number(text, 2, 2, MAX_ZONE_HOURS) * HOUR;
    if (take_one_of(text, ":") || at_digit(text))
        offset += read_number(text, 2, 2, 59) * MINUTE;
    return sign == '-' ? -offset : offset;
}

/* Flattened, so that the cursor stays in registers: a CSV file may hold little but times. */
__attribute__((flatten)) const char *vb_temporal_parse(int64_t *out, vb_kind kind, vb_bytes text)
{
    vb_cursor cursor = vb_cursor_over(text);
    int64_t seconds = 0;
    bool has_time = kind != VB_KIND_TIME && read_usual_timestamp(&seconds, &cursor);
    bool is_whole = kind == VB_KIND_TIMESTAMPTZ ? cursor.left == 1 && *cursor.next == 'Z'
                                                : kind == VB_KIND_TIMESTAMP && cursor.left == 0;
    if (has_time && is_whole) {
        *out = seconds * (SECOND / MICROSECOND);
        return NULL;
    }
    vb_int128 nanoseconds;
    if (has_time) {
        nanoseconds = (vb_int128)seconds * SECOND + read_fraction(&cursor);
    } else {
        nanoseconds = kind == VB_KIND_TIME ? 0 : (vb_int128)read_days(&cursor) * DAY;
        has_time = kind == VB_KIND_TIME || take_one_of(&cursor, "Tt ");
        nanoseconds += has_time ? read_time_of_day(&cursor) : 0;
    }
    bool has_zone = has_time && cursor.left;
    if (has_zone)
        nanoseconds -= read_zone(&cursor);
    if (cursor.failed || cursor.left) {
        if (kind == VB_KIND_TIME)
            return "is not a time like 09:30:00";
        return kind == VB_KIND_DATE ? "is not a date like 2026-12-22"
                                    : "is not a date and time like 2026-12-22T09:30:00";
    }
    if (has_zone && !vb_kind_has_zone(kind))
        return "has a time zone, which would be lost";
    if (has_time && !has_zone && vb_kind_has_zone(kind))
        return "has no time zone; add one, like Z or +01:00";
    return vb_temporal_from_nanoseconds(out, kind, nanoseconds);
}

static void write_date(vb_buffer *out, int64_t days)
{
    vb_date date = vb_date_from_days(days);
    if (date.year < 0 || date.year > 9999)
        vb_buffer_append_u8(out, date.year < 0 ? '-' : '+');
    vb_buffer_format(out, "%04d-%02d-%02d", abs(date.year), date.month, date.day);
}

static void write_time_of_day(vb_buffer *out, int64_t time)
{
    vb_buffer_format(out, "%02d:%02d:%02d", (int)(time / HOUR), (int)(time % HOUR / MINUTE),
                     (int)(time % MINUTE / SECOND));
    int fraction = (int)(time % SECOND);
    if (fraction % 1000)
        vb_buffer_format(out, ".%09d", fraction);
    else if (fraction)
        vb_buffer_format(out, ".%06d", fraction / 1000);
}

void vb_temporal_write(vb_buffer *out, vb_kind kind, int64_t value)
{
    int64_t unit = vb_temporal_unit(kind);
    int64_t units_in_day = DAY / unit;
    if (kind != VB_KIND_TIME)
        write_date(out, floor_divide(value, units_in_day));
    if (kind == VB_KIND_DATE)
        return;
    vb_buffer_append_text(out, kind == VB_KIND_TIME ? "" : "T");
    write_time_of_day(out, (value % units_in_day + units_in_day) % units_in_day * unit);
    vb_buffer_append_text(out, vb_kind_has_zone(kind) ? "+00:00" : "");
}
