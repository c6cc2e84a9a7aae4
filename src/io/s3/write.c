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
    bool is_published;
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

static vb_status end_parts(s3_output *output, vb_error *error)
{
    if (output->pending.size)
        VB_TRY(send_parts(output, output->pending.size, error));
    vb_buffer_append_text(&output->part_list, "</CompleteMultipartUpload>");
    return vb_buffer_check(&output->part_list, error);
}

/* The call that makes the object appear. */
static vb_status make_last_call(vb_s3_call *out, s3_output *output, vb_error *error)
{
    vb_pairs headers = VB_PAIRS({"Content-Type", "application/xml"});
    if (output->upload_id) {
        VB_TRY(end_parts(output, error));
        *out = call_for(output, "POST", (vb_pairs){0});
        out->request.body = vb_buffer_view(&output->part_list);
        VB_TRY(vb_pairs_copy(&out->query, &output->arena, VB_PAIRS({"uploadId", output->upload_id}),
                             error));
    } else {
        *out = call_for(output, "PUT", (vb_pairs){0});
        out->request.body = vb_buffer_view(&output->pending);
        headers = vb_pair_list_view(&output->opening_headers);
    }
    vb_pair_list all = {0};
    vb_pair condition = {"If-None-Match", output->s3->writes_conditionally ? "*" : NULL};
    VB_TRY_ALLOC(vb_pair_list_add(&all, &output->arena, headers) &&
                     VB_PUSH(&output->arena, &all, condition),
                 error);
    out->request.headers = vb_pair_list_view(&all);
    return VB_OK;
}

static vb_status publish(vb_output *const *outputs, size_t count, vb_error *error)
{
    s3_output *first = (s3_output *)outputs[0];
    vb_s3_call *calls = VB_NEW_ARRAY(&first->arena, vb_s3_call, count);
    vb_http_response *responses = VB_NEW_ARRAY(&first->arena, vb_http_response, count);
    VB_TRY_ALLOC(calls && responses, error);
    for (size_t i = 0; i < count; i++)
        VB_TRY_AT(make_last_call(&calls[i], (s3_output *)outputs[i], error), error,
                  "cannot write %s", outputs[i]->path);
    vb_error unanswered;
    vb_status sent = vb_s3_send(responses, &first->arena, first->s3, calls, count, &unanswered);
    vb_status status = VB_OK;
    for (size_t i = 0; i < count; i++) {
        s3_output *output = (s3_output *)outputs[i];
        vb_error problem;
        output->is_published = check_published(output, &responses[i], &problem) == VB_OK ||
                               (responses[i].was_sent && has_arrived(output));
        if (!output->is_published && status == VB_OK) {
            *error = sent == VB_OK ? problem : unanswered;
            status = VB_FAIL_AT(error, "cannot write %s", output->base.path);
        }
    }
    return status;
}

static void s3_discard(vb_output *base)
{
    s3_output *output = (s3_output *)base;
    vb_s3_call call = call_for(output, "DELETE", VB_PAIRS({"uploadId", output->upload_id}));
    call.needs_customer_key = false;
    vb_error ignored;
    if (output->is_published)
        (void)vb_io_remove(base->io, base->path, &ignored);
    else if (output->upload_id)
        (void)vb_s3_ask(NULL, &output->scratch, output->s3, &call, &ignored);
    release(output);
}

static vb_status s3_finish_many(vb_output *const *outputs, size_t count, vb_error *error)
{
    vb_status status = publish(outputs, count, error);
    for (size_t i = 0; i < count; i++) {
        if (status == VB_OK)
            release((s3_output *)outputs[i]);
        else
            s3_discard(outputs[i]);
    }
    return status;
}

static vb_status s3_finish(vb_output *output, vb_error *error)
{
    return s3_finish_many(&output, 1, error);
}

void vb_s3_add_writing(vb_io *io)
{
    io->create = s3_create;
    io->write = s3_write;
    io->finish = s3_finish;
    io->finish_many = s3_finish_many;
    io->discard = s3_discard;
}
