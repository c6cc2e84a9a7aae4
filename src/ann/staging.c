#include "ann/staging.h"

#include <stdlib.h>

#include "ann/pool.h"

enum {
    WAVE_SIZE = 32 << 20,
    SLOW_READ_AHEAD = 16 << 20,
    READ_AHEAD = 256 << 10,
};

static size_t range_count(const vb_staging *staging)
{
    return staging->ranges.size / sizeof(vb_ann_read);
}

void vb_staging_release(vb_staging *staging)
{
    if (staging->ranges.data || staging->ranges.failed) {
        vb_buffer_release(&staging->ranges);
        vb_buffer_release(&staging->bytes);
        *staging = (vb_staging){0};
    }
}

void vb_staging_clear(vb_staging *staging)
{
    staging->ranges.size = 0;
    staging->ordered = 0;
}

void vb_staging_order(vb_staging *staging, vb_ann_read range)
{
    vb_buffer_append(&staging->ranges, &range, sizeof range);
    staging->ordered += range.size;
}

bool vb_staging_has_room(const vb_staging *staging)
{
    return staging->ordered < WAVE_SIZE;
}

/* A range is equal to one that holds it. */
static int compare_ranges(const void *left, const void *right)
{
    const vb_ann_read *a = left;
    const vb_ann_read *b = right;
    if (a->context != b->context)
        return (uintptr_t)a->context < (uintptr_t)b->context ? -1 : 1;
    return a->offset < b->offset ? -1 : a->offset + a->size > b->offset + b->size;
}

/* Without `read_many`, there is one range. */
static vb_status fetch(vb_staging *staging, const vb_ann_source *source, vb_error *error)
{
    vb_ann_read *ranges = (vb_ann_read *)staging->ranges.data;
    size_t count = range_count(staging);
    uint8_t *next = vb_room(&staging->bytes, staging->ordered, 1);
    VB_TRY_ALLOC(next && !staging->ranges.failed, error);
    if (count == 0)
        return VB_OK;
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    for (size_t at = 0; at < count; next += ranges[at++].size)
        ranges[at].out = next;
    vb_error failure;
    vb_status status = source->read_many ? source->read_many(ranges, count, &failure)
                                         : source->read(ranges->context, ranges->out,
                                                        ranges->offset, ranges->size, &failure);
    staging->given_up = status != VB_OK;
    if (staging->given_up)
        vb_staging_clear(staging);
    return VB_OK;
}

vb_status vb_staging_fetch(vb_staging *staging, vb_ann_read_many_fn read_many, vb_error *error)
{
    return fetch(staging, &(vb_ann_source){.read_many = read_many}, error);
}

static const vb_ann_read *holder_of(const vb_staging *staging, vb_ann_read range)
{
    size_t count = range_count(staging);
    return count ? bsearch(&range, staging->ranges.data, count, sizeof range, compare_ranges)
                 : NULL;
}

bool vb_staging_lacks(const vb_staging *staging, vb_ann_read range)
{
    return !staging->given_up && !holder_of(staging, range);
}

vb_status vb_staging_read(vb_staging *staging, const vb_ann_source *source, vb_ann_read read,
                          vb_error *error)
{
    if (staging->reads_ahead && vb_staging_lacks(staging, read)) {
        size_t most = source->read_many ? SLOW_READ_AHEAD : READ_AHEAD;
        vb_ann_read ahead = read;
        ahead.size =
            (size_t)VB_CLAMP(source->size - read.offset, read.size, VB_MAX(read.size, most));
        vb_staging_clear(staging);
        vb_staging_order(staging, ahead);
        VB_TRY(fetch(staging, source, error));
    }
    const vb_ann_read *holder = holder_of(staging, read);
    if (!holder)
        return source->read(read.context, read.out, read.offset, read.size, error);
    memcpy(read.out, (const uint8_t *)holder->out + (read.offset - holder->offset), read.size);
    return VB_OK;
}
