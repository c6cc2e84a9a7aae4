/* Opening a file fetches its end, which tells its size and holds a footer or all of a small file.
 * Later reads insist on the version that was opened, so the bytes of two are never mixed. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/s3/service.h"

enum {
    TAIL_SIZE = 64 << 10,
    MAX_GAP = 64 << 10,  /* between ranges that one request fetches */
    MAX_FETCH = 4 << 20, /* one connection is slower than several */
};

typedef struct s3_file {
    vb_file base;
    vb_arena arena;
    vb_s3_object object;
    const char *version;  /* its ETag; NULL if it was opened by size */
    const char *identity; /* in the cache; NULL if it is not cached */
    vb_bytes tail;
} s3_file;

typedef VB_LIST(vb_read) read_list;

/* One request, for consecutive parts of a file. */
typedef struct fetch {
    vb_read whole;
    const vb_read *parts;
    size_t part_count;
} fetch;

static void s3_close(vb_file *base)
{
    vb_arena_release(&((s3_file *)base)->arena);
    free(base);
}

/* The size of the object, if the reply holds exactly the bytes from `offset`, or else from its end
 * if that is NULL. */
static bool parse_reply(uint64_t *total, const vb_http_response *response, const uint64_t *offset)
{
    uint64_t size = *total = response->body.size;
    if (response->status != 206)
        return !offset || !*offset;
    const char *range = vb_pairs_get(response->headers, "content-range");
    const char *slash = range ? strchr(range, '/') : NULL;
    *total = slash ? strtoull(slash + 1, NULL, 10) : 0;
    uint64_t first = offset ? *offset : *total - size;
    char expected[80];
    snprintf(expected, sizeof expected, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, first,
             first + size - 1, *total);
    return slash && size <= *total && (!*total || strcmp(range, expected) == 0);
}

static vb_status fail_range(vb_error *error)
{
    return VB_FAIL(error, VB_IO, "the store answered with another range than was asked for");
}

static vb_status fetch_tail(s3_file *file, vb_arena *scratch, vb_error *error)
{
    vb_s3 *s3 = (vb_s3 *)file->base.io;
    char range[32];
    snprintf(range, sizeof range, "bytes=-%d", TAIL_SIZE);
    vb_s3_call call = {
        .object = file->object,
        .needs_customer_key = true,
        .request = {.method = "GET", .headers = VB_PAIRS({"Range", range}), .limit = TAIL_SIZE}};
    vb_http_response response;
    VB_TRY(vb_s3_send(&response, scratch, s3, &call, 1, error));
    if (response.status == 416) /* only an empty object has no last bytes */
        return VB_OK;
    VB_TRY(vb_s3_check(scratch, &response, error));
    if (!parse_reply(&file->base.size, &response, NULL))
        return fail_range(error);
    vb_arena *arena = &file->arena;
    file->tail = vb_bytes_of(vb_arena_copy(arena, response.body.data, response.body.size),
                             response.body.size);
    VB_TRY_ALLOC(file->tail.data, error);
    const char *version = vb_pairs_get(response.headers, "etag");
    if (version)
        VB_TRY_ALLOC(file->version = vb_arena_strdup(arena, version), error);
    if (version && s3->cache)
        VB_TRY_ALLOC(file->identity = vb_arena_format(arena, "%s\n%s\n%s\n%" PRIu64,
                                                      s3->endpoint ? s3->endpoint : "", version,
                                                      vb_s3_path(file->base.path), file->base.size),
                     error);
    return VB_OK;
}

static vb_status start_file(s3_file *file, const char *path, bool asks, vb_error *error)
{
    VB_TRY_ALLOC(file->base.path = vb_arena_strdup(&file->arena, path), error);
    VB_TRY(vb_s3_parse(&file->object, file->base.path, error));
    vb_arena scratch = {0};
    vb_status status = asks ? fetch_tail(file, &scratch, error) : VB_OK;
    vb_arena_release(&scratch);
    return status == VB_OK ? VB_OK : VB_FAIL_AT(error, "cannot open %s", path);
}

/* `size` is NULL if the store must be asked. */
static vb_status open_file(vb_file **out, vb_io *io, const char *path, const uint64_t *size,
                           vb_error *error)
{
    s3_file *file = malloc(sizeof *file);
    VB_TRY_ALLOC(file, error);
    *file = (s3_file){.base = {.io = io, .size = size ? *size : 0, .is_remote = true}};
    vb_status status = start_file(file, path, !size, error);
    if (status == VB_OK)
        *out = &file->base;
    else
        s3_close(&file->base);
    return status;
}

static vb_status s3_open(vb_file **out, vb_io *io, const char *path, vb_error *error)
{
    return open_file(out, io, path, NULL, error);
}

/* A cached range may serve only the same version, and only a caller whom the store lets read it. */
static vb_status s3_open_sized(vb_file **out, vb_io *io, const char *path, uint64_t size,
                               vb_error *error)
{
    return open_file(out, io, path, ((vb_s3 *)io)->cache ? NULL : &size, error);
}

/* Serves what it can from the tail and the cache, and adds the rest to `parts`. */
static bool add_missing_parts(read_list *parts, vb_arena *arena, vb_read read)
{
    const s3_file *file = (s3_file *)read.file;
    uint64_t tail_offset = file->base.size - file->tail.size;
    uint64_t end = read.offset + read.size;
    if (read.size && end > tail_offset) {
        uint64_t first = VB_MAX(read.offset, tail_offset);
        read.size = first - read.offset;
        memcpy((uint8_t *)read.out + read.size, file->tail.data + (first - tail_offset),
               end - first);
    }
    for (size_t done = 0; done < read.size; done += MAX_FETCH) {
        vb_read part = {read.file, read.offset + done, VB_MIN(read.size - done, (size_t)MAX_FETCH),
                        (uint8_t *)read.out + done};
        bool is_cached = file->identity &&
                         vb_range_cache_get(((vb_s3 *)read.file->io)->cache, file->identity, &part);
        if (!is_cached && !VB_PUSH(arena, parts, part))
            return false;
    }
    return true;
}

static fetch join_near_parts(const vb_read *parts, size_t count)
{
    fetch joined = {parts[0], parts, 1};
    for (vb_read *whole = &joined.whole; joined.part_count < count; joined.part_count++) {
        const vb_read *next = &parts[joined.part_count];
        uint64_t start = next->offset - whole->offset;
        if (next->file != whole->file || start > whole->size + MAX_GAP ||
            start + next->size > MAX_FETCH)
            break;
        whole->size = VB_MAX(whole->size, start + next->size);
        whole->out = NULL;
    }
    return joined;
}

static vb_status make_call(vb_s3_call *out, vb_arena *arena, const vb_read *read, vb_error *error)
{
    const s3_file *file = (s3_file *)read->file;
    const char *range = vb_arena_format(arena, "bytes=%" PRIu64 "-%" PRIu64, read->offset,
                                        read->offset + read->size - 1);
    vb_pair_list headers = {0};
    VB_TRY_ALLOC(range && vb_pair_list_add(&headers, arena,
                                           VB_PAIRS({"Range", range}, {"If-Match", file->version})),
                 error);
    *out = (vb_s3_call){.object = file->object,
                        .needs_customer_key = true,
                        .request = {.method = "GET",
                                    .headers = vb_pair_list_view(&headers),
                                    .limit = read->size,
                                    .into = read->out}};
    return VB_OK;
}

static vb_status deliver(vb_arena *arena, const fetch *fetched, const vb_http_response *response,
                         vb_error *error)
{
    const vb_read *whole = &fetched->whole;
    const s3_file *file = (s3_file *)whole->file;
    uint64_t total = 0;
    if (response->status != 412 && response->status != 416) {
        VB_TRY(vb_s3_check(arena, response, error));
        if (!parse_reply(&total, response, &whole->offset))
            return fail_range(error);
    }
    if (total != file->base.size)
        return VB_FAIL(error, VB_CORRUPT, "it has been replaced or cut short");
    if (response->body.size != whole->size)
        return fail_range(error);
    for (size_t i = 0; i < fetched->part_count; i++) {
        const vb_read *part = &fetched->parts[i];
        if (fetched->part_count > 1)
            memcpy(part->out, response->body.data + (part->offset - whole->offset), part->size);
        if (file->identity)
            vb_range_cache_put(((vb_s3 *)whole->file->io)->cache, file->identity, part);
    }
    return VB_OK;
}

static vb_status fetch_parts(vb_arena *arena, read_list parts, vb_error *error)
{
    qsort(parts.items, parts.count, sizeof *parts.items, vb_read_compare);
    fetch *fetches = VB_NEW_ARRAY(arena, fetch, parts.count);
    vb_s3_call *calls = VB_NEW_ARRAY(arena, vb_s3_call, parts.count);
    vb_http_response *responses = VB_NEW_ARRAY(arena, vb_http_response, parts.count);
    VB_TRY_ALLOC(fetches && calls && responses, error);
    size_t count = 0;
    for (size_t done = 0; done < parts.count; done += fetches[count++].part_count) {
        fetches[count] = join_near_parts(parts.items + done, parts.count - done);
        VB_TRY(make_call(&calls[count], arena, &fetches[count].whole, error));
    }
    const vb_file *first = parts.items->file;
    VB_TRY_AT(vb_s3_send(responses, arena, (vb_s3 *)first->io, calls, count, error), error,
              "cannot read %s%s", first->path,
              first == parts.items[parts.count - 1].file ? "" : " and other files");
    for (size_t i = 0; i < count; i++)
        VB_TRY_AT(deliver(arena, &fetches[i], &responses[i], error), error, "cannot read %s",
                  calls[i].object.path);
    return VB_OK;
}

static vb_status s3_read_many(const vb_read *reads, size_t count, vb_error *error)
{
    vb_arena arena = {0};
    read_list parts = {0};
    vb_status status = VB_OK;
    for (size_t i = 0; i < count && status == VB_OK; i++) {
        if (!add_missing_parts(&parts, &arena, reads[i]))
            status = VB_FAIL_MEMORY(error);
    }
    if (status == VB_OK && parts.count)
        status = fetch_parts(&arena, parts, error);
    vb_arena_release(&arena);
    return status;
}

static vb_status s3_read(void *out, vb_file *file, uint64_t offset, size_t size, vb_error *error)
{
    return s3_read_many(&(vb_read){file, offset, size, out}, 1, error);
}

void vb_s3_add_reading(vb_io *io)
{
    io->open = s3_open;
    io->open_sized = s3_open_sized;
    io->read = s3_read;
    io->read_many = s3_read_many;
    io->close = s3_close;
}
