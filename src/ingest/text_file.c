#include "ingest/text_file.h"

#include "base/arithmetic.h"

enum {
    FIRST_READ_SIZE = 1 << 15,
};

size_t vb_count_lines(const uint8_t *text, size_t size)
{
    size_t count = 0;
    for (size_t done = 0; done < size;) {
        size_t end = VB_MIN(size, done + UINT8_MAX - 31);
        uint8_t in_block = 0; /* narrow, so that the loop is done in wide vectors */
        for (; done < end; done++)
            in_block +=
                (uint8_t)((text[done] == '\n') | ((text[done] == '\r') & (text[done + 1] != '\n')));
        count += in_block;
    }
    return count;
}

void vb_text_pad(vb_buffer *text)
{
    if (vb_buffer_reserve(text, VB_TEXT_PADDING))
        memset(text->data + text->size, 0, VB_TEXT_PADDING);
}

static void release_text_file(void *file)
{
    vb_buffer_release(&((vb_text_file *)file)->ahead);
}

vb_status vb_text_file_open(vb_text_file **out, vb_arena *arena, vb_input *input,
                            const char *encoding, vb_error *error)
{
    vb_text_file *file = *out = VB_NEW(arena, vb_text_file);
    VB_TRY_ALLOC(file && vb_arena_defer(arena, release_text_file, file), error);
    file->name = input->name;
    file->line = 1;
    VB_TRY(vb_decoder_open(&file->decoder, arena, input, encoding, error));
    return vb_text_file_read(file, FIRST_READ_SIZE, error);
}

vb_status vb_text_file_read(vb_text_file *file, size_t size, vb_error *error)
{
    size_t held = file->ahead.size;
    if (held > VB_MAX_RECORD_SIZE)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s: a record on or after line %zu is longer than %d MiB; is a quote or a "
                       "bracket left open?",
                       file->name, file->line, VB_MAX_RECORD_SIZE >> 20);
    if (!file->ended)
        VB_TRY(vb_decoder_read(&file->ahead, file->decoder, size, error));
    file->ended = file->ahead.size == held;
    vb_text_pad(&file->ahead);
    return vb_buffer_check(&file->ahead, error);
}

void vb_text_file_skip(vb_text_file *file, size_t size)
{
    file->line += vb_count_lines(file->ahead.data, size);
    file->ahead.size -= size;
    memmove(file->ahead.data, file->ahead.data + size, file->ahead.size + VB_TEXT_PADDING);
}
