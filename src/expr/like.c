#include "expr/like.h"

vb_status vb_like_compile(vb_bytes *out, vb_arena *arena, vb_bytes pattern, vb_bytes escape,
                          vb_error *error)
{
    uint8_t *compiled = vb_arena_alloc(arena, pattern.size, 1);
    VB_TRY_ALLOC(compiled, error);
    size_t size = 0;
    for (size_t at = 0; at < pattern.size; at++) {
        uint8_t byte = pattern.data[at];
        if (escape.size &&
            vb_bytes_starts_with(vb_bytes_of(pattern.data + at, pattern.size - at), escape)) {
            at += escape.size;
            if (at == pattern.size)
                return VB_FAIL(error, VB_INVALID_INPUT, "the pattern ends in its escape character");
            byte = pattern.data[at];
        } else if (byte == '%' || byte == '_') {
            byte = byte == '%' ? VB_LIKE_ANY : VB_LIKE_ONE;
        }
        if (byte != VB_LIKE_ANY || size == 0 || compiled[size - 1] != VB_LIKE_ANY)
            compiled[size++] = byte;
    }
    *out = vb_bytes_of(compiled, size);
    return VB_OK;
}

vb_bytes vb_like_prefix(vb_bytes pattern)
{
    size_t size = 0;
    while (size < pattern.size && pattern.data[size] < VB_LIKE_ONE)
        size++;
    return vb_bytes_of(pattern.data, size);
}

static size_t next_character(vb_bytes text, size_t at)
{
    for (at++; at < text.size && (text.data[at] & 0xc0) == 0x80;)
        at++;
    return at;
}

/* The first place from `at` where what begins with the pattern's byte `first` could match. */
static size_t next_candidate(vb_bytes text, size_t at, uint8_t first)
{
    if (first == VB_LIKE_ONE)
        return at;
    const uint8_t *found = memchr(text.data + at, first, text.size - at);
    return found ? (size_t)(found - text.data) : text.size;
}

/* On a mismatch only the latest run wildcard needs to take more, so nothing is tried twice. */
bool vb_like_matches(vb_bytes pattern, vb_bytes text)
{
    size_t next = 0;
    size_t after_run = 0; /* in the pattern; 0 before the first run wildcard */
    size_t run_end = 0;   /* in the text */
    for (size_t at = 0; at < text.size;) {
        int wanted = next < pattern.size ? pattern.data[next] : -1;
        if (wanted == VB_LIKE_ANY) {
            after_run = ++next;
            if (next == pattern.size)
                return true;
            at = run_end = next_candidate(text, at, pattern.data[next]);
        } else if (wanted == VB_LIKE_ONE || wanted == text.data[at]) {
            at = wanted == VB_LIKE_ONE ? next_character(text, at) : at + 1;
            next++;
        } else if (after_run) {
            next = after_run;
            at = run_end = next_candidate(text, next_character(text, run_end), pattern.data[next]);
        } else {
            return false;
        }
    }
    return next == pattern.size || (next + 1 == pattern.size && pattern.data[next] == VB_LIKE_ANY);
}
