/* Every value written passes through this table, so it is not a vb_map: numbers are their own
 * hash, and the entries are already the dictionary page. */
#include "parquet/dictionary.h"

#include "base/checksum.h"

enum {
    MAX_SIZE = 64 << 10,
    FEWEST_SLOTS = 64,
};

typedef struct slot {
    uint64_t hash;
    uint32_t offset;
    uint32_t number; /* the entry's index plus one; 0 if the slot is free */
} slot;

void vb_dictionary_release(vb_dictionary *dictionary)
{
    vb_buffer_release(&dictionary->entries);
    vb_buffer_release(&dictionary->slots);
    vb_buffer_release(&dictionary->indices);
    *dictionary = (vb_dictionary){0};
}

static size_t first_probe(uint64_t hash)
{
    return ((hash ^ hash >> 32) * 0x9e3779b97f4a7c15U) >> 40;
}

/* Keeps the table at most a quarter full, where few look-ups need a second probe. */
static bool make_room(vb_dictionary *dictionary)
{
    size_t old_count = dictionary->slots.size / sizeof(slot);
    if (4 * dictionary->count < old_count)
        return true;
    size_t count = VB_MAX(4 * old_count, FEWEST_SLOTS);
    vb_buffer grown = {0};
    vb_buffer_append_zeros(&grown, count * sizeof(slot));
    slot *slots = (slot *)grown.data;
    const slot *old = (const slot *)dictionary->slots.data;
    for (size_t i = 0; slots && i < old_count; i++) {
        size_t at = first_probe(old[i].hash);
        while (slots[at & (count - 1)].number)
            at++;
        slots[at & (count - 1)] = old[i];
    }
    vb_buffer_release(&dictionary->slots);
    dictionary->slots = grown;
    return slots != NULL;
}

/* The slot that holds `value`, or else the free one where it belongs, with its hash set. */
static inline slot *find(const vb_dictionary *dictionary, vb_bytes value, bool is_number)
{
    vb_cursor cursor = vb_cursor_over(value);
    uint64_t hash = !is_number                       ? vb_hash(value)
                    : value.size == sizeof(uint32_t) ? vb_cursor_u32(&cursor)
                                                     : vb_cursor_u64(&cursor);
    size_t mask = dictionary->slots.size / sizeof(slot) - 1;
    for (size_t at = first_probe(hash);; at++) {
        slot *place = (slot *)dictionary->slots.data + (at & mask);
        if (!place->number)
            place->hash = hash;
        if (place->hash == hash &&
            (is_number || !place->number ||
             vb_bytes_starts_with(vb_bytes_of(dictionary->entries.data + place->offset,
                                              dictionary->entries.size - place->offset),
                                  value)))
            return place;
    }
}

/* False once the entries would pass `limit` bytes, or memory has run out. */
static inline bool assign_indices(uint32_t *indices, vb_dictionary *dictionary,
                                  const vb_page_builder *page, size_t width, size_t limit)
{
    vb_cursor values = vb_cursor_over(vb_buffer_view(&page->values));
    for (size_t i = 0; i < page->value_count; i++) {
        const uint8_t *start = values.next;
        vb_plain_value(&values, width);
        vb_bytes value = vb_bytes_of(start, width ? width : (size_t)(values.next - start));
        slot *place = find(dictionary, value, width == 4 || width == 8);
        if (place->number) {
            indices[i] = place->number - 1;
            continue;
        }
        if (dictionary->entries.size + value.size > limit)
            return false;
        indices[i] = (uint32_t)dictionary->count;
        place->offset = (uint32_t)dictionary->entries.size;
        place->number = (uint32_t)++dictionary->count;
        vb_buffer_append_bytes(&dictionary->entries, value);
        if (dictionary->entries.failed || !make_room(dictionary))
            return false;
    }
    return true;
}

static void write_indices(vb_buffer *out, const uint32_t *indices, size_t count, size_t entry_count)
{
    unsigned width = vb_bit_width((uint32_t)(entry_count - 1) | 1);
    vb_buffer_append_u8(out, (uint8_t)width);
    vb_rle_write_all(out, indices, count, width);
}

vb_status vb_dictionary_encode(vb_buffer *out, vb_dictionary *dictionary,
                               const vb_page_builder *page, vb_error *error)
{
    size_t size_before = dictionary->entries.size;
    size_t count_before = dictionary->count;
    /* A page pays if a quarter of it, at least, is known already or repeats. */
    size_t limit = VB_MIN(size_before + page->values.size / 4 * 3, MAX_SIZE);
    VB_TRY_ALLOC(vb_buffer_reserve(&dictionary->indices, page->value_count * sizeof(uint32_t)) &&
                     make_room(dictionary),
                 error);
    uint32_t *indices = (uint32_t *)dictionary->indices.data;
    bool pays = page->width == 4   ? assign_indices(indices, dictionary, page, 4, limit)
                : page->width == 8 ? assign_indices(indices, dictionary, page, 8, limit)
                                   : assign_indices(indices, dictionary, page, page->width, limit);
    VB_TRY_ALLOC(!dictionary->entries.failed && !dictionary->slots.failed, error);
    if (pays) {
        write_indices(out, indices, page->value_count, dictionary->count);
    } else {
        dictionary->is_closed = true;
        dictionary->entries.size = size_before;
        dictionary->count = count_before;
        vb_buffer_release(&dictionary->slots);
    }
    return VB_OK;
}
