#include "ingest/csv_record.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/arithmetic.h"
#include "ingest/form.h"

static bool is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static bool opens_cell(const vb_csv_dialect *dialect, const uint8_t *start, const uint8_t *quote)
{
    while (dialect->is_spaced && quote > start && quote[-1] == ' ')
        quote--;
    return quote == start || quote[-1] == dialect->separator || is_line_end(quote[-1]);
}

/* NULL if there is none before `end`. */
static const uint8_t *closing_quote(const uint8_t *next, const uint8_t *end)
{
    while ((next = memchr(next, '"', (size_t)(end - next))) && next + 1 < end && next[1] == '"')
        next += 2;
    return next;
}

size_t vb_csv_cut(const vb_csv_dialect *dialect, vb_bytes text, size_t least)
{
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *next = text.data; next < end && least < text.size; next++) {
        const uint8_t *quote = dialect->has_quotes ? memchr(next, '"', (size_t)(end - next)) : NULL;
        const uint8_t *stop = quote ? quote : end;
        for (const uint8_t *at = VB_MAX(next, text.data + least); at < stop; at++)
            if (*at == '\n' || (*at == '\r' && at + 1 < end && at[1] != '\n'))
                return (size_t)(at + 1 - text.data);
        next =
            quote && opens_cell(dialect, text.data, quote) ? closing_quote(quote + 1, end) : quote;
        if (!next)
            break;
    }
    return 0;
}

/* A bit for each separator in a block, and for each control code up to CR. */
static inline uint64_t find_stops(const uint8_t *block, uint8_t separator)
{
    uint64_t stops = 0;
#ifdef __SSE2__
    for (size_t i = 0; i < VB_CSV_BLOCK_SIZE; i += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const void *)(block + i));
        __m128i controls = _mm_cmpeq_epi8(bytes, _mm_min_epu8(bytes, _mm_set1_epi8('\r')));
        __m128i separators = _mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)separator));
        stops |= (uint64_t)_mm_movemask_epi8(_mm_or_si128(controls, separators)) << i;
    }
#else
    for (size_t i = 0; i < VB_CSV_BLOCK_SIZE; i++)
        stops |= (uint64_t)(block[i] <= '\r' || block[i] == separator) << i;
#endif
    return stops;
}

static inline void add_cell(vb_csv_record *record, vb_bytes cell)
{
    if (record->count < record->capacity)
        record->cells[record->count] = cell;
    else if (vb_trim(cell).size)
        record->used = record->count + 1;
    record->count++;
}

/* Adds cells up to the end of the record, or until one may be quoted or spaced. Returns where the
 * last of them ends. */
static uint8_t *split_bare(vb_csv_record *out, uint8_t separator, bool is_spaced, uint8_t *start,
                           const uint8_t *end)
{
    vb_csv_record record = *out;
    for (uint8_t *block = start;; block += VB_CSV_BLOCK_SIZE) {
        for (uint64_t stops = find_stops(block, separator); stops; stops &= stops - 1) {
            uint8_t *stop = block + __builtin_ctzll(stops);
            bool is_last = *stop != separator;
            if (is_last && !is_line_end(*stop) && stop != end)
                continue;
            add_cell(&record,
                     stop > start ? vb_bytes_of(start, (size_t)(stop - start)) : (vb_bytes){0});
            start = stop + 1;
            if (is_last || *start == '"' || is_spaced) {
                *out = record;
                return stop;
            }
        }
    }
}

/* The room that is freed is blanked, so that the record keeps its number of line ends. */
static vb_bytes undouble_quotes(uint8_t *start, const uint8_t *end)
{
    uint8_t *kept = start;
    for (const uint8_t *next = start; next < end; next += 1 + (*next == '"'))
        *kept++ = *next;
    memset(kept, ' ', (size_t)(end - kept));
    return vb_bytes_of(start, (size_t)(kept - start));
}

static vb_status split_quoted(vb_bytes *out, uint8_t separator, uint8_t **next, const uint8_t *end,
                              vb_error *error)
{
    uint8_t *start = *next + 1;
    const uint8_t *first = memchr(start, '"', (size_t)(end - start));
    const uint8_t *last = first && first[1] == '"' ? closing_quote(first, end) : first;
    if (!last)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "a quote is never closed; the file is cut short, or does not use quotes");
    for (*next = start + (last + 1 - start); **next == ' ' && separator != ' ';)
        ++*next;
    if (*next < end && **next != separator && !is_line_end(**next))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "text follows a closing quote; double each quote within a cell, or say that "
                       "the file does not use quotes");
    *out =
        last == first ? vb_bytes_of(start, (size_t)(last - start)) : undouble_quotes(start, last);
    return VB_OK;
}

vb_status vb_csv_split(vb_csv_record *out, const vb_csv_dialect *dialect, uint8_t **next,
                       const uint8_t *end, vb_error *error)
{
    uint8_t *at = *next;
    out->count = out->used = 0;
    do {
        while (dialect->is_spaced && *at == ' ')
            at++;
        if (*at == '"' && dialect->has_quotes) {
            vb_bytes cell;
            VB_TRY(split_quoted(&cell, dialect->separator, &at, end, error));
            add_cell(out, cell);
        } else {
            at = split_bare(out, dialect->separator, dialect->is_spaced, at, end);
        }
    } while (at < end && *at++ == dialect->separator);
    *next = at + (at < end && at[-1] == '\r' && *at == '\n');
    for (size_t i = VB_MIN(out->count, out->capacity); i > 0 && out->used == 0; i--)
        out->used = vb_trim(out->cells[i - 1]).size ? i : 0;
    return VB_OK;
}
