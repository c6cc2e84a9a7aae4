#include "parquet/page_queue.h"

#include "base/arithmetic.h"
#include "base/checksum.h"
#include "base/run.h"
#include "parquet/format.h"
#include "parquet/room.h"
#include "parquet/thrift.h"

enum {
    BLOCK_SIZE = 1 << 20,
    HEADER_ROOM = 64,
    MOST_WAITING = 64,
    BYTES_PER_THREAD = 128 << 10, /* fewer take less time to compress than a thread to start */
};

typedef struct job {
    vb_page_draft draft;
    vb_buffer body;
    vb_buffer compressed;
} job;

void vb_stored_pages_release(vb_stored_pages *pages)
{
    for (size_t i = 0; i < pages->full_blocks.size / sizeof(vb_buffer); i++)
        vb_room_release((vb_buffer *)pages->full_blocks.data + i);
    vb_room_release(&pages->block);
    vb_buffer_release(&pages->full_blocks);
    vb_buffer_release(&pages->extents);
    *pages = (vb_stored_pages){0};
}

vb_status vb_stored_pages_write(vb_output *output, const vb_stored_pages *pages, vb_error *error)
{
    const vb_buffer *blocks = (const vb_buffer *)pages->full_blocks.data;
    for (size_t i = 0; i < pages->full_blocks.size / sizeof *blocks; i++)
        VB_TRY(vb_output_write(output, vb_buffer_view(&blocks[i]), error));
    return vb_output_write(output, vb_buffer_view(&pages->block), error);
}

/* The first block grows from nothing, as most chunks of a wide table stay small. */
static bool make_room(vb_stored_pages *pages, size_t size)
{
    if (pages->block.size && pages->block.size + size > BLOCK_SIZE) {
        vb_buffer_append(&pages->full_blocks, &pages->block, sizeof pages->block);
        if (pages->full_blocks.failed)
            return false;
        pages->block = (vb_buffer){0};
        return vb_room_reserve(&pages->block, VB_MAX(size, BLOCK_SIZE));
    }
    return vb_buffer_reserve(&pages->block, size);
}

/* The checksum has a fixed size so that pages of equal rows have equal sizes. A page map then holds
 * all the vectors of a row group in one entry. */
static void write_header(vb_buffer *out, const vb_page_draft *page, size_t original_size)
{
    const vb_bytes *parts = page->parts;
    vb_thrift_writer header = vb_thrift_begin(out);
    vb_thrift_put_i32(&header, 1, page->type);
    vb_thrift_put_i32(&header, 2, (int64_t)original_size);
    vb_thrift_put_i32(&header, 3, (int64_t)(parts[0].size + parts[1].size));
    vb_thrift_put_padded_i32(&header, 4, (int32_t)vb_crc32(vb_crc32(0, parts[0]), parts[1]));
    vb_thrift_writer details = vb_thrift_put_struct(&header, page->type == VB_PAGE_DATA ? 5 : 7);
    vb_thrift_put_i32(&details, 1, (int64_t)page->entry_count);
    vb_thrift_put_i32(&details, 2, page->encoding);
    if (page->type == VB_PAGE_DATA) {
        vb_thrift_put_i32(&details, 3, VB_ENCODING_RLE);
        vb_thrift_put_i32(&details, 4, VB_ENCODING_RLE);
    }
    vb_thrift_end(&details);
    vb_thrift_end(&header);
}

static void append_parts(vb_buffer *out, const vb_page_draft *page)
{
    for (size_t i = 0; i < VB_COUNT(page->parts); i++)
        vb_buffer_append_bytes(out, page->parts[i]);
}

/* The page's parts are as they are to be stored. */
static vb_status store(const vb_page_draft *page, size_t original_size, vb_error *error)
{
    vb_stored_pages *pages = page->destination;
    VB_TRY_ALLOC(make_room(pages, HEADER_ROOM + page->parts[0].size + page->parts[1].size), error);
    const size_t start = pages->block.size;
    write_header(&pages->block, page, original_size);
    pages->original_size += pages->block.size - start + original_size;
    append_parts(&pages->block, page);
    const vb_page_extent extent = {pages->block.size - start, page->row_count};
    pages->size += extent.size;
    vb_buffer_append(&pages->extents, &extent, sizeof extent);
    return vb_buffer_check(&pages->extents, error);
}

void vb_page_queue_release(vb_page_queue *queue)
{
    job *jobs = (job *)queue->jobs.data;
    for (size_t i = 0; i < queue->jobs.size / sizeof *jobs; i++) {
        vb_buffer_release(&jobs[i].body);
        vb_buffer_release(&jobs[i].compressed);
    }
    vb_buffer_release(&queue->jobs);
    queue->waiting = 0;
}

vb_status vb_page_queue_add(vb_page_queue *queue, const vb_page_draft *draft, vb_error *error)
{
    if (draft->codec == VB_CODEC_NONE)
        return store(draft, draft->parts[0].size + draft->parts[1].size, error);
    if (queue->waiting == queue->jobs.size / sizeof(job))
        vb_buffer_append_zeros(&queue->jobs, sizeof(job));
    VB_TRY(vb_buffer_check(&queue->jobs, error));
    job *added = (job *)queue->jobs.data + queue->waiting++;
    added->draft = *draft;
    added->body.size = 0;
    append_parts(&added->body, draft);
    VB_TRY(vb_buffer_check(&added->body, error));
    bool may_wait =
        queue->threads > 1 && queue->waiting < MOST_WAITING && added->body.size <= BLOCK_SIZE;
    return may_wait ? VB_OK : vb_page_queue_drain(queue, error);
}

static vb_status compress(void *jobs, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    job *self = (job *)jobs + task;
    self->compressed.size = 0;
    return vb_compress(&self->compressed, self->draft.codec, vb_buffer_view(&self->body), error);
}

vb_status vb_page_queue_drain(vb_page_queue *queue, vb_error *error)
{
    job *jobs = (job *)queue->jobs.data;
    const size_t count = queue->waiting;
    queue->waiting = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += jobs[i].body.size;
    const vb_run run = {.threads = (int)VB_MAX(VB_MIN(size / BYTES_PER_THREAD, queue->threads), 1)};
    VB_TRY(vb_run_tasks(&run, "", count, compress, jobs, error));
    for (job *done = jobs; count && done < jobs + count; done++) {
        done->draft.parts[0] = vb_buffer_view(&done->compressed);
        done->draft.parts[1] = (vb_bytes){0};
        VB_TRY(store(&done->draft, done->body.size, error));
        if (done->body.size > BLOCK_SIZE) {
            vb_buffer_release(&done->body);
            vb_buffer_release(&done->compressed);
        }
    }
    return VB_OK;
}
