#include "ingest/number_list.h"

/* Whether `text` is a call like `np.array(…)`; if so, narrows it to the arguments. */
static bool enter_call(vb_bytes *text)
{
    size_t size = 0;
    while (size < text->size &&
           (((text->data[size] | 0x20U) - 'a' <= 'z' - 'a') ||
            (size && (text->data[size] == '.' || vb_is_digit(text->data[size])))))
        size++;
    if (size == 0 || size + 2 > text->size || text->data[size] != '(' ||
        text->data[text->size - 1] != ')')
        return false;
    *text = vb_bytes_of(text->data + size + 1, text->size - size - 2);
    return true;
}

static bool starts_with(vb_bytes text, const char *start)
{
    return vb_bytes_starts_with(text, vb_bytes_of_text(start));
}

static vb_bytes without_call(vb_bytes text)
{
    vb_bytes arguments = text;
    if (!(starts_with(text, "array(") || starts_with(text, "np.array(") ||
          starts_with(text, "tensor(")) ||
        !enter_call(&arguments))
        return text;
    const uint8_t *closer = memrchr(arguments.data, ']', arguments.size);
    return closer ? vb_bytes_of(arguments.data, (size_t)(closer + 1 - arguments.data)) : text;
}

static bool is_enclosed(vb_bytes text, const char *pair)
{
    return text.size >= 2 && text.data[0] == (uint8_t)pair[0] &&
           text.data[text.size - 1] == (uint8_t)pair[1];
}

bool vb_number_list_open(vb_number_list *out, vb_bytes text)
{
    vb_bytes list = without_call(text);
    bool enclosed = is_enclosed(list, "[]") || is_enclosed(list, "{}") || is_enclosed(list, "()");
    vb_bytes items = enclosed ? vb_trim(vb_bytes_of(list.data + 1, list.size - 2)) : text;
    *out = (vb_number_list){.next = items.data, .end = items.data + items.size};
    return enclosed;
}

bool vb_number_list_next(vb_bytes *out, vb_number_list *list)
{
    const uint8_t *end = list->next;
    if (end == list->end)
        return false;
    while (!vb_number_list_ends_item(list, end))
        end++;
    *out = vb_bytes_of(list->next, (size_t)(end - list->next));
    if (starts_with(*out, "np."))
        enter_call(out);
    vb_number_list_pass(list, end);
    return true;
}
