/* Vectors as programs print them: `[1.5, 2]`, NumPy's `[1.5 2. ]` and `[np.float32(1.5), ...]`,
 * `array([1.5, 2.], dtype=float32)`, `tensor([1.5, 2.])`, PostgreSQL's `{1.5,2}`, `(1.5, 2)`. */
#ifndef VB_INGEST_NUMBER_LIST_H
#define VB_INGEST_NUMBER_LIST_H

#include "ingest/form.h"

typedef struct vb_number_list {
    const uint8_t *next; /* an item, or `end` */
    const uint8_t *end;
    size_t count; /* of the items passed */
    size_t commas;
} vb_number_list;

/* Starts at the items of trimmed `text`. False if no brackets enclose them; the list is then over
 * all of `text`. */
bool vb_number_list_open(vb_number_list *out, vb_bytes text);

/* Passes the item that ends at `item_end`, and what separates it from the next. */
static inline void vb_number_list_pass(vb_number_list *list, const uint8_t *item_end)
{
    const uint8_t *next = item_end;
    while (next < list->end && vb_is_space(*next))
        next++;
    if (next < list->end && *next == ',') {
        for (next++; next < list->end && vb_is_space(*next);)
            next++;
        list->commas += next < list->end;
    }
    list->next = next;
    list->count++;
}

static inline bool vb_number_list_ends_item(const vb_number_list *list, const uint8_t *at)
{
    return at == list->end || *at == ',' || vb_is_space(*at);
}

/* Takes the next item, which may be empty. False at the end. */
bool vb_number_list_next(vb_bytes *out, vb_number_list *list);

/* Whether commas separate all items or none. `0,5 0,25` is not four numbers. */
static inline bool vb_number_list_is_even(const vb_number_list *list)
{
    return list->commas == 0 || list->commas + 1 == list->count;
}

/* What NumPy and PyTorch print in place of the middle of a long array. */
static inline bool vb_is_ellipsis(vb_bytes item)
{
    return vb_bytes_equal(item, vb_bytes_of_text("..."));
}

#endif
