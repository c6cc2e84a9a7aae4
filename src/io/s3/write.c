/* A small file is one PUT, and a large one goes up in parts as it is written. Neither shows before
 * it is whole, nor replaces an object. So if a reply is lost, the repeated request finds the name
 * taken; a random mark in the object's metadata then tells our own object from someone else's. */
#include <stdlib.h>

#include "base/random.h"
#include "io/s3/service.h"

#define MARK "x-amz-meta-vecberg-upload"

enum {
    MAX_PARTS = 10000,
    FEWEST_AT_ONCE = 2,
    MOST_AT_ONCE = 8,
};

typedef struct s3_output {
    vb_output base;
    vb_arena arena;
    vb_arena scratch;
    vb_s3 *s3;
    vb_s3_object object;
    char mark[VB_UUID_TEXT_SIZE];
    vb_pair_list opening_headers;
    vb_buffer pending;
    const char *upload_id; /* once it goes in parts */
    size_t part_count;
    vb_buffer part_list; /* the XML that completes the upload */
} s3_output;

static void release(s3_output *output)
{
    vb_buffer_release(&output->pending);
    vb_buffer_release(&output->part_list);
    vb_arena_release(&output->scratch);
    vb_arena_release(&output->arena);
    free(output);
}

static vb_status start_output(s3_output *output, const char *path, vb_error *error)
{
    vb_arena *arena = &output->arena;
    VB_TRY_ALLOC(output->base.path = vb_arena_strdup(arena, path), error);
    VB_TRY(vb_s3_parse(&output->object, output->base.path, error));
    VB_TRY(vb_random_uuid(output->mark, error));
    vb_pair_list *headers = &output->opening_headers;
    VB_TRY_ALLOC(vb_pair_list_add(headers, arena, vb_pair_list_view(&output->s3->encryption)) &&
                     vb_pair_list_add(headers, arena,
                                      VB_PAIRS({MARK, output->mark},
                                               {"Content-Type", "application/octet-stream"})),
                 error);
    return VB_OK;
}

static vb_status s3_create(vb_output **out, vb_io *io, const char *path, vb_error *error)
{
    s3_output *output = malloc(sizeof *output);
    VB_TRY_ALLOC(output, error);
    *output = (s3_output){.base.io = io, .s3 = (vb_s3 *)io};
    vb_status status = start_output(output, path, error);
    if (status == VB_OK)
        *out = &output->base;
    else
        release(output);
    return status;
}

static vb_s3_call call_for(const s3_output *output, const char *method, vb_pairs query)
{
    return (vb_s3_call){.object = output->object,
                        .query = query,
                        .needs_customer_key = true,
                        .request.method = method};
}

static vb_status begin_parts(s3_output *output, vb_error *error)
{
    vb_s3_call call = call_for(output, "POST", VB_PAIRS({"uploads", ""}));
    call.request.headers = vb_pair_list_view(&output->opening_headers);
    const vb_xml *reply;
    VB_TRY(vb_s3_ask(&reply, &output->scratch, output->s3, &call, error));
    const char *id = vb_xml_text(reply, "UploadId");
    if (!id)
        return VB_FAIL(error, VB_IO, "the store did not begin an upload");
    VB_TRY_ALLOC(output->upload_id = vb_arena_strdup(&output->arena, id), error);
    vb_buffer_append_text(&output->part_list, "<CompleteMultipartUpload>");
    return VB_OK;
}

static vb_status list_part(s3_output *output, const vb_http_response *response, vb_error *error)
{
    VB_TRY(vb_s3_check(&output->scratch, response, error));
    const char *tag = vb_pairs_get(response->headers, "etag");
    if (!tag)
        return VB_FAIL(error, VB_IO, "the store gave a part no ETag");
    vb_buffer_format(&output->part_list, "<Part><PartNumber>%zu</PartNumber>",
                     ++output->part_count);
    vb_xml_write(&output->part_list, "ETag", tag);
    vb_buffer_append_text(&output->part_list, "</Part>");
    return VB_OK;
}

/* Sends the first `size` bytes of what is pending. */
static vb_status send_parts(s3_output *output, size_t size, vb_error *error)
{
    vb_arena *scratch = &output->scratch;
    vb_arena_reset(scratch);
    size_t part_size = output->s3->part_size;
    size_t count = vb_divide_up(size, part_size);
    if (output->part_count + count > MAX_PARTS)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "it needs more than %d parts: raise s3.multipart.part-size-bytes",
                       MAX_PARTS);
    if (!output->upload_id)
        VB_TRY(begin_parts(output, error));
    vb_pair queries[MOST_AT_ONCE][2];
    vb_s3_call calls[MOST_AT_ONCE];
    vb_http_response responses[MOST_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        queries[i][0] = (vb_pair){"uploadId", output->upload_id};
        queries[i][1] =
            (vb_pair){"partNumber", vb_arena_format(scratch, "%zu", output->part_count + i + 1)};
        VB_TRY_ALLOC(queries[i][1].value, error);
        calls[i] = call_for(output, "PUT", (vb_pairs){queries[i], 2});
        calls[i].request.body = vb_bytes_of(output->pending.data + i * part_size,
                                            VB_MIN(part_size, size - i * part_size));
    }
    VB_TRY(vb_s3_send(responses, scratch, output->s3, calls, count, error));
    for (size_t i = 0; i < count; i++)
        VB_TRY(list_part(output, &responses[i], error));
    /* A new buffer, since many files may be open and idle. */
    vb_buffer rest = {0};
    vb_buffer_append(&rest, output->pending.data + size, output->pending.size - size);
    vb_buffer_release(&output->pending);
    output->pending = rest;
    return vb_buffer_check(&rest, error);
}

static vb_status s3_write(vb_output *base, vb_bytes bytes, vb_error *error)
{
    s3_output *output = (s3_output *)base;
    size_t part_size = output->s3->part_size;
    for (size_t done = 0, size; done < bytes.size; done += size) {
        size = VB_MIN(bytes.size - done, MOST_AT_ONCE * part_size - output->pending.size);
        vb_buffer_append(&output->pending, bytes.data + done, size);
        VB_TRY(vb_buffer_check(&output->pending, error));
        size_t whole_parts = output->pending.size / part_size;
        if (whole_parts >= FEWEST_AT_ONCE)
            VB_TRY_AT(send_parts(output, whole_parts * part_size, error), error, "cannot write %s",
                      base->path);
    }
    return VB_OK;
}

static bool has_arrived(s3_output *output)
{
    vb_s3_call call = call_for(output, "HEAD", (vb_pairs){0});
    vb_http_response response;
    vb_error ignored;
    if (vb_s3_send(&response, &output->scratch, output->s3, &call, 1, &ignored) != VB_OK)
        return false;
    const char *mark = vb_pairs_get(response.headers, MARK);
    return mark && strcmp(mark, output->mark) == 0;
}

static vb_status check_published(s3_output *output, const vb_http_response *response,
                                 vb_error *error)
{
    if (response->status == 412)
        return VB_FAIL(error, VB_IO, "it exists already");
    VB_TRY(vb_s3_check(&output->scratch, response, error));
    const vb_xml *reply;
    if (!output->upload_id)
        return VB_OK;
    VB_TRY(vb_xml_parse(&reply, &output->scratch, response->body, error));
    if (strcmp(reply->name, "CompleteMultipartUploadResult") != 0)
        return VB_FAIL(error, VB_IO, "the store could not join its parts");
    return VB_OK;
}

static vb_status publish(s3_output *output, vb_s3_call call, vb_error *error)
{
    vb_pair_list headers = {0};
    vb_pair condition = {"If-None-Match", output->s3->writes_conditionally ? "*" : NULL};
    VB_TRY_ALLOC(vb_pair_list_add(&headers, &output->scratch, call.request.headers) &&
                     VB_PUSH(&output->scratch, &headers, condition),
                 error);
    call.request.headers = vb_pair_list_view(&headers);
    vb_http_response response = {0};
    vb_status status = vb_s3_send(&response, &output->scratch, output->s3, &call, 1, error);
    if (status == VB_OK)
        status = check_published(output, &response, error);
    return status != VB_OK && response.was_sent && has_arrived(output) ? VB_OK : status;
}

static vb_status put_whole(s3_output *output, vb_error *error)
{
    vb_s3_call call = call_for(output, "PUT", (vb_pairs){0});
    call.request.headers = vb_pair_list_view(&output->opening_headers);
    call.request.body = vb_buffer_view(&output->pending);
    return publish(output, call, error);
}

static vb_status complete_parts(s3_output *output, vb_error *error)
{
    if (output->pending.size)
        VB_TRY(send_parts(output, output->pending.size, error));
    vb_buffer_append_text(&output->part_list, "</CompleteMultipartUpload>");
    VB_TRY(vb_buffer_check(&output->part_list, error));
    vb_s3_call call = call_for(output, "POST", VB_PAIRS({"uploadId", output->upload_id}));
    call.request.headers = VB_PAIRS({"Content-Type", "application/xml"});
    call.request.body = vb_buffer_view(&output->part_list);
    return publish(output, call, error);
}

static void s3_discard(vb_output *base)
{
    s3_output *output = (s3_output *)base;
    vb_s3_call call = call_for(output, "DELETE", VB_PAIRS({"uploadId", output->upload_id}));
    call.needs_customer_key = false;
    vb_error ignored;
    if (output->upload_id)
        (void)vb_s3_ask(NULL, &output->scratch, output->s3, &call, &ignored);
    release(output);
}

static vb_status s3_finish(vb_output *base, vb_error *error)
{
    s3_output *output = (s3_output *)base;
    if ((output->upload_id ? complete_parts(output, error) : put_whole(output, error)) == VB_OK) {
        release(output);
        return VB_OK;
    }
    vb_error_prefix(error, "cannot write %s", base->path);
    s3_discard(base);
    return vb_failure(error);
}

void vb_s3_add_writing(vb_io *io)
{
    io->create = s3_create;
    io->write = s3_write;
    io->finish = s3_finish;
    io->discard = s3_discard;
}
