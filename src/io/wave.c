#include "io/wave.h"

#include <stdlib.h>

#include "base/arithmetic.h"

typedef struct wave_view {
    vb_file base;
    const vb_wave *wave;
    vb_file *file;
} wave_view;

vb_status vb_wave_add(vb_wave *wave, vb_file *file, uint64_t offset, uint64_t size, vb_error *error)
{
    VB_TRY(vb_file_check_range(file, offset, size, error));
    if (file->is_remote && size)
        VB_TRY_ALLOC(VB_PUSH(wave->arena, &wave->reads, (vb_read){file, offset, size, NULL}),
                     error);
    return VB_OK;
}

static void join_touching(vb_wave *wave)
{
    vb_read *reads = wave->reads.items;
    qsort(reads, wave->reads.count, sizeof *reads, vb_read_compare);
    vb_read *last = reads;
    for (const vb_read *next = reads + 1; next < reads + wave->reads.count; next++) {
        if (next->file == last->file && next->offset <= last->offset + last->size)
            last->size = VB_MAX(last->size, next->offset + next->size - last->offset);
        else
            *++last = *next;
    }
    wave->reads.count = (size_t)(last - reads) + 1;
}

vb_status vb_wave_fetch(vb_wave *wave, vb_error *error)
{
    if (!wave->reads.count)
        return VB_OK;
    join_touching(wave);
    vb_read *reads = wave->reads.items;
    size_t count = wave->reads.count;
    wave->reads.count = 0;
    for (size_t i = 0; i < count; i++)
        VB_TRY_ALLOC(reads[i].out = vb_arena_alloc(wave->arena, reads[i].size, 1), error);
    VB_TRY(vb_file_read_many(reads, count, error));
    wave->reads.count = count;
    return VB_OK;
}

/* 0 if the fetched range holds the first byte of the wanted one. */
static int locate(const void *wanted_read, const void *fetched_read)
{
    const vb_read *wanted = wanted_read;
    const vb_read *fetched = fetched_read;
    bool holds = wanted->file == fetched->file && wanted->offset - fetched->offset < fetched->size;
    return holds ? 0 : vb_read_compare(wanted, fetched);
}

static vb_status read_view(void *out, vb_file *base, uint64_t offset, size_t size, vb_error *error)
{
    const wave_view *view = (wave_view *)base;
    const vb_wave *wave = view->wave;
    const vb_read *fetched =
        !wave->reads.count ? NULL
                           : bsearch(&(vb_read){.file = view->file, .offset = offset},
                                     wave->reads.items, wave->reads.count, sizeof *fetched, locate);
    size_t held = fetched ? VB_MIN(size, fetched->offset + fetched->size - offset) : 0;
    if (held)
        memcpy(out, (const uint8_t *)fetched->out + (offset - fetched->offset), held);
    if (held == size)
        return VB_OK;
    return vb_file_read((uint8_t *)out + held, view->file, offset + held, size - held, error);
}

static void close_view(vb_file *base)
{
    (void)base;
}

vb_status vb_wave_view(vb_file **out, const vb_wave *wave, vb_file *file, vb_error *error)
{
    static vb_io io = {.read = read_view, .close = close_view};
    wave_view *view = VB_NEW(wave->arena, wave_view);
    VB_TRY_ALLOC(view, error);
    *view = (wave_view){*file, wave, file};
    view->base.io = &io;
    *out = &view->base;
    return VB_OK;
}
