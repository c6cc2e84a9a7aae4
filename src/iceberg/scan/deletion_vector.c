/* A 64-bit bitmap is a count, then 32-bit bitmaps after their high halves. One of those is a
 * directory of containers, then the containers: each holds the low 16 bits of its positions as a
 * sorted array, as 65,536 bits, or as runs. */
#include "iceberg/scan/deletion_vector.h"

#include "base/arithmetic.h"
#include "base/checksum.h"
#include "base/cursor.h"

enum {
    MAGIC = 0x6439d3d1,
    COOKIE_WITHOUT_RUNS = 12346,
    COOKIE_WITH_RUNS = 12347,
    FEWEST_WITH_OFFSETS = 4, /* containers; without runs, there are always offsets */
    CONTAINER_ROWS = 1 << 16,
    MOST_CONTAINERS = 1 << 16,
    LONGEST_ARRAY = 4096,
    BITS_SIZE = CONTAINER_ROWS / 8,
};

/* ---- Reading ---- */

/* The rows of a file that one container covers. */
typedef struct window {
    uint8_t *bits;
    size_t row_count;
} window;

static void mark(window rows, size_t first, size_t count)
{
    if (first < rows.row_count)
        vb_bits_fill(rows.bits, first, VB_MIN(count, rows.row_count - first), true);
}

static void read_container(window rows, vb_cursor *cursor, size_t cardinality, bool has_runs)
{
    if (has_runs) {
        for (size_t left = vb_cursor_u16(cursor); left && !cursor->failed; left--) {
            size_t first = vb_cursor_u16(cursor);
            size_t count = (size_t)vb_cursor_u16(cursor) + 1;
            if (first + count > CONTAINER_ROWS)
                vb_cursor_fail(cursor);
            mark(rows, first, count);
        }
    } else if (cardinality <= LONGEST_ARRAY) {
        for (size_t i = 0; i < cardinality && !cursor->failed; i++)
            mark(rows, vb_cursor_u16(cursor), 1);
    } else {
        vb_bytes bits = vb_cursor_take(cursor, BITS_SIZE);
        size_t count = VB_MIN(bits.size * 8, rows.row_count);
        for (size_t i = 0; i < count / 8; i++)
            rows.bits[i] |= bits.data[i];
        for (size_t i = count / 8 * 8; i < count; i++)
            mark(rows, i, vb_bit_get(bits.data, i));
    }
}

static void read_bitmap(uint8_t *deleted, size_t row_count, vb_cursor *cursor)
{
    uint64_t high = vb_cursor_u32(cursor);
    uint32_t cookie = vb_cursor_u32(cursor);
    bool has_runs = (uint16_t)cookie == COOKIE_WITH_RUNS;
    size_t count = has_runs ? (cookie >> 16) + 1 : vb_cursor_u32(cursor);
    if (count > MOST_CONTAINERS || (!has_runs && cookie != COOKIE_WITHOUT_RUNS))
        vb_cursor_fail(cursor);
    vb_bytes run_flags = vb_cursor_take(cursor, has_runs ? vb_bits_size(count) : 0);
    vb_cursor directory = vb_cursor_over(vb_cursor_take(cursor, count * 2 * sizeof(uint16_t)));
    if (!has_runs || count >= FEWEST_WITH_OFFSETS)
        vb_cursor_take(cursor, count * sizeof(uint32_t));
    for (size_t i = 0; i < count && !cursor->failed; i++) {
        uint64_t first = high << 32 | (uint64_t)vb_cursor_u16(&directory) << 16;
        size_t cardinality = (size_t)vb_cursor_u16(&directory) + 1;
        window rows = {0};
        if (first < row_count) {
            rows.bits = deleted + first / 8;
            rows.row_count = VB_MIN(row_count - first, CONTAINER_ROWS);
        }
        read_container(rows, cursor, cardinality, has_runs && vb_bit_get(run_flags.data, i));
    }
}

vb_status vb_deletion_vector_read(uint8_t *deleted, size_t row_count, vb_bytes blob,
                                  vb_error *error)
{
    vb_cursor frame = vb_cursor_over(blob);
    vb_bytes body = vb_cursor_take(&frame, __builtin_bswap32(vb_cursor_u32(&frame)));
    uint32_t checksum = __builtin_bswap32(vb_cursor_u32(&frame));
    vb_cursor cursor = vb_cursor_over(body);
    if (frame.failed || frame.left || vb_cursor_u32(&cursor) != MAGIC)
        return VB_FAIL(error, VB_CORRUPT, "no deletion vector lies where the manifest says");
    if (vb_crc32(0, body) != checksum)
        return VB_FAIL(error, VB_CORRUPT, "a deletion vector fails its checksum");
    for (uint64_t left = vb_cursor_u64(&cursor); left && !cursor.failed; left--)
        read_bitmap(deleted, row_count, &cursor);
    if (cursor.failed || cursor.left)
        return VB_FAIL(error, VB_CORRUPT, "a deletion vector is not a Roaring bitmap");
    return VB_OK;
}

/* ---- Writing ---- */

static void append_u16(vb_buffer *out, size_t value)
{
    vb_buffer_append(out, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
}

/* Finds the next run of set bits from `*end` on. */
static bool next_run(size_t *first, size_t *end, const uint8_t *bits, size_t count)
{
    *first = vb_bits_next(bits, *end, count);
    for (*end = *first; *end < count && vb_bit_get(bits, *end);)
        *end += *end % 8 == 0 && *end + 8 <= count && bits[*end / 8] == UINT8_MAX ? 8 : 1;
    return *first < count;
}

typedef struct container {
    const uint8_t *bits;
    size_t row_count;
    size_t cardinality;
    size_t run_count;
    bool has_runs; /* as they are its smallest form */
} container;

static container container_at(const uint8_t *bits, size_t row_count, size_t first_row)
{
    container made = {bits + first_row / 8,
                      .row_count = VB_MIN(row_count - first_row, CONTAINER_ROWS)};
    for (size_t first, end = 0; next_run(&first, &end, made.bits, made.row_count);) {
        made.cardinality += end - first;
        made.run_count++;
    }
    made.has_runs = 1 + 2 * made.run_count < VB_MIN(made.cardinality, LONGEST_ARRAY);
    return made;
}

static void write_container(vb_buffer *out, const container *self)
{
    const uint8_t *bits = self->bits;
    size_t count = self->row_count;
    if (self->has_runs) {
        append_u16(out, self->run_count);
        for (size_t first, end = 0; next_run(&first, &end, bits, count);) {
            append_u16(out, first);
            append_u16(out, end - first - 1);
        }
    } else if (self->cardinality <= LONGEST_ARRAY) {
        for (size_t row = 0; (row = vb_bits_next(bits, row, count)) < count; row++)
            append_u16(out, row);
    } else {
        vb_buffer_append_zeros(out, BITS_SIZE);
        if (!out->failed)
            vb_bits_copy(out->data + out->size - BITS_SIZE, 0, bits, 0, count);
    }
}

/* `bits` are the up to 2^32 rows that share a high half, and some are set. The header must be the
 * one for runs only if there are some: Java works out a bitmap's size from its contents. */
static void write_bitmap(vb_buffer *out, const uint8_t *bits, size_t row_count)
{
    uint32_t count = 0;
    bool has_runs = false;
    for (size_t first = 0; first < row_count; first += CONTAINER_ROWS) {
        container next = container_at(bits, row_count, first);
        count += next.cardinality > 0;
        has_runs |= next.has_runs;
    }
    size_t start = out->size;
    vb_buffer_append_u32(out,
                         has_runs ? COOKIE_WITH_RUNS | (count - 1) << 16 : COOKIE_WITHOUT_RUNS);
    size_t flags = out->size;
    if (has_runs)
        vb_buffer_append_zeros(out, vb_bits_size(count));
    else
        vb_buffer_append_u32(out, count);
    size_t directory = out->size;
    size_t offsets = directory + count * sizeof(uint32_t);
    bool has_offsets = !has_runs || count >= FEWEST_WITH_OFFSETS;
    vb_buffer_append_zeros(out, count * sizeof(uint32_t) * (has_offsets ? 2 : 1));
    for (size_t first = 0, index = 0; first < row_count && !out->failed; first += CONTAINER_ROWS) {
        container next = container_at(bits, row_count, first);
        if (next.cardinality == 0)
            continue;
        uint16_t entry[] = {(uint16_t)(first / CONTAINER_ROWS), (uint16_t)(next.cardinality - 1)};
        uint32_t offset = (uint32_t)(out->size - start);
        memcpy(out->data + directory + index * sizeof entry, entry, sizeof entry);
        if (has_offsets)
            memcpy(out->data + offsets + index * sizeof offset, &offset, sizeof offset);
        if (next.has_runs)
            vb_bit_set(out->data + flags, index);
        write_container(out, &next);
        index++;
    }
}

void vb_deletion_vector_write(vb_buffer *out, const uint8_t *deleted, size_t row_count)
{
    size_t start = out->size;
    size_t body = start + sizeof(uint32_t);
    uint64_t count = 0;
    vb_buffer_append_u32(out, 0);
    vb_buffer_append_u32(out, MAGIC);
    vb_buffer_append_u64(out, count);
    for (size_t first = 0; first < row_count; first += UINT64_C(1) << 32) {
        size_t rows = VB_MIN(row_count - first, UINT64_C(1) << 32);
        if (vb_bits_next(deleted, first, first + rows) == first + rows)
            continue;
        vb_buffer_append_u32(out, (uint32_t)(first >> 32));
        write_bitmap(out, deleted + first / 8, rows);
        count++;
    }
    if (out->failed)
        return;
    uint32_t size = __builtin_bswap32((uint32_t)(out->size - body));
    memcpy(out->data + start, &size, sizeof size);
    memcpy(out->data + body + sizeof(uint32_t), &count, sizeof count);
    uint32_t checksum = vb_crc32(0, vb_bytes_of(out->data + body, out->size - body));
    vb_buffer_append_u32(out, __builtin_bswap32(checksum));
}
