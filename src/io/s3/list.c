/* Listing and removing objects. */
#include <stdlib.h>

#include "http/aws/issuers.h"
#include "http/digest.h"
#include "http/url.h"
#include "io/s3/service.h"

enum {
    MAX_BATCH = 1000,
    MAX_NAMED_FAILURES = 3,
};

typedef struct listing {
    vb_s3 *s3;
    vb_s3_object folder;
    const char *prefix;
    char *token; /* of the next page; owned */
    vb_list_fn visit;
    void *context;
} listing;

static vb_status fail_listing(const listing *self, vb_error *error)
{
    return VB_FAIL(error, VB_IO, "cannot list %s: the store's answer makes no sense",
                   self->folder.path);
}

static vb_status visit_entry(const listing *self, vb_arena *arena, const vb_xml *entry,
                             bool is_escaped, vb_error *error)
{
    const char *key = vb_xml_text(entry, "Key");
    const char *size = vb_xml_text(entry, "Size");
    vb_file_info file = {.size = size ? strtoull(size, NULL, 10) : 0};
    if (!key || !size || !vb_aws_parse_time(&file.modified_ms, vb_xml_text(entry, "LastModified")))
        return fail_listing(self, error);
    if (is_escaped) {
        vb_buffer plain = {0};
        vb_url_unescape(&plain, vb_bytes_of_text(key));
        VB_TRY_ALLOC(key = vb_buffer_finish(&plain, arena), error);
    }
    /* Clean-up deletes what is listed, so nothing outside the folder may pass. */
    if (!vb_bytes_starts_with(vb_bytes_of_text(key), vb_bytes_of_text(self->prefix)))
        return fail_listing(self, error);
    if (!*key || key[strlen(key) - 1] == '/') /* a marker for a folder */
        return VB_OK;
    const char *path = self->folder.path;
    file.path = vb_arena_format(arena, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                                key + strlen(self->prefix));
    VB_TRY_ALLOC(file.path, error);
    return self->visit(self->context, &file, error);
}

static vb_status visit_page(listing *self, vb_arena *arena, vb_error *error)
{
    vb_s3_call call = {.object = {self->folder.path, self->folder.bucket, ""},
                       .query =
                           VB_PAIRS({"list-type", "2"}, {"encoding-type", "url"},
                                    {"prefix", self->prefix}, {"continuation-token", self->token}),
                       .request.method = "GET"};
    const vb_xml *page;
    VB_TRY_AT(vb_s3_ask(&page, arena, self->s3, &call, error), error, "cannot list %s",
              self->folder.path);
    const char *is_truncated = vb_xml_text(page, "IsTruncated");
    const char *token = vb_xml_text(page, "NextContinuationToken");
    bool has_more = is_truncated && strcmp(is_truncated, "true") == 0;
    if (!is_truncated || (has_more && (!token || (self->token && !strcmp(token, self->token)))))
        return fail_listing(self, error);
    free(self->token);
    self->token = NULL;
    if (has_more)
        VB_TRY_ALLOC(self->token = strdup(token), error);
    const char *encoding = vb_xml_text(page, "EncodingType");
    for (const vb_xml *entry = page->first_child; entry; entry = entry->next) {
        if (strcmp(entry->name, "Contents") == 0)
            VB_TRY(visit_entry(self, arena, entry, encoding && !strcmp(encoding, "url"), error));
    }
    return VB_OK;
}

static vb_status s3_list(vb_io *io, const char *folder, vb_list_fn visit, void *context,
                         vb_error *error)
{
    listing self = {.s3 = (vb_s3 *)io, .visit = visit, .context = context};
    VB_TRY(vb_s3_parse_folder(&self.folder, folder, error));
    const char *key = self.folder.key;
    vb_arena arena = {0};
    vb_status status;
    do {
        self.prefix =
            vb_arena_format(&arena, "%s%s", key, *key && key[strlen(key) - 1] != '/' ? "/" : "");
        status = self.prefix ? visit_page(&self, &arena, error) : (vb_status)VB_FAIL_MEMORY(error);
        vb_arena_release(&arena);
    } while (status == VB_OK && self.token);
    free(self.token);
    return status;
}

static vb_status s3_remove(vb_io *io, const char *path, vb_error *error)
{
    vb_s3_call call = {.request.method = "DELETE"};
    VB_TRY(vb_s3_parse(&call.object, path, error));
    vb_arena arena = {0};
    vb_status status = vb_s3_ask(NULL, &arena, (vb_s3 *)io, &call, error);
    vb_arena_release(&arena);
    if (status == VB_OK || status == VB_NOT_FOUND)
        return VB_OK;
    return VB_FAIL_AT(error, "cannot remove %s", path);
}

static vb_status check_removed(vb_arena *arena, const vb_xml *reply, vb_bytes bucket,
                               vb_error *error)
{
    if (strcmp(reply->name, "DeleteResult") != 0)
        return VB_FAIL(error, VB_IO, "the store did not say what it removed");
    vb_buffer *names = vb_buffer_new(arena);
    VB_TRY_ALLOC(names, error);
    size_t count = 0;
    for (const vb_xml *entry = reply->first_child; entry; entry = entry->next) {
        const char *key = vb_xml_text(entry, "Key");
        const char *code = vb_xml_text(entry, "Code");
        if (strcmp(entry->name, "Error") != 0 || (code && strcmp(code, "NoSuchKey") == 0))
            continue;
        if (count++ < MAX_NAMED_FAILURES)
            vb_buffer_format(names, "%ss3://%.*s/%s (%.64s)", count > 1 ? ", " : "",
                             VB_BYTES_ARGS(bucket), key ? key : "", code ? code : "");
    }
    if (count > MAX_NAMED_FAILURES)
        vb_buffer_format(names, " and %zu more", count - MAX_NAMED_FAILURES);
    VB_TRY(vb_buffer_check(names, error));
    return count
               ? VB_FAIL(error, VB_IO, "the store kept %.*s", VB_BYTES_ARGS(vb_buffer_view(names)))
               : VB_OK;
}

/* Takes the first of `paths`, and as many after it as one request can hold. */
static vb_status remove_batch(size_t *taken, vb_arena *arena, vb_s3 *s3, const char *const *paths,
                              size_t count, vb_error *error)
{
    *taken = 1;
    vb_s3_call call = {.query = VB_PAIRS({"delete", ""}), .request.method = "POST"};
    VB_TRY(vb_s3_parse(&call.object, paths[0], error));
    vb_buffer *body = vb_buffer_new(arena);
    VB_TRY_ALLOC(body, error);
    vb_buffer_append_text(body, "<Delete><Quiet>true</Quiet>");
    for (vb_s3_object object = call.object;; ++*taken) {
        vb_buffer_append_text(body, "<Object>");
        vb_xml_write(body, "Key", object.key);
        vb_buffer_append_text(body, "</Object>");
        if (*taken == VB_MIN(count, (size_t)MAX_BATCH) ||
            vb_s3_parse(&object, paths[*taken], error) != VB_OK ||
            !vb_bytes_equal(object.bucket, call.object.bucket))
            break;
    }
    vb_buffer_append_text(body, "</Delete>");
    const char *digest = vb_md5_base64(arena, vb_buffer_view(body));
    VB_TRY_ALLOC(digest && !body->failed, error);
    call.object.key = "";
    call.request.body = vb_buffer_view(body);
    call.request.headers = VB_PAIRS({"Content-MD5", digest}, {"Content-Type", "application/xml"});
    const vb_xml *reply;
    VB_TRY_AT(vb_s3_ask(&reply, arena, s3, &call, error), error, "cannot remove %s and %zu more",
              paths[0], *taken - 1);
    return check_removed(arena, reply, call.object.bucket, error);
}

static vb_status s3_remove_many(vb_io *io, const char *const *paths, size_t count, vb_error *error)
{
    bool has_failed = false;
    vb_error later;
    for (size_t done = 0, taken; done < count; done += taken) {
        vb_arena arena = {0};
        has_failed |= remove_batch(&taken, &arena, (vb_s3 *)io, paths + done, count - done,
                                   has_failed ? &later : error) != VB_OK;
        vb_arena_release(&arena);
    }
    return has_failed ? vb_failure(error) : VB_OK;
}

void vb_s3_add_listing(vb_io *io)
{
    io->list = s3_list;
    io->remove = s3_remove;
    io->remove_many = s3_remove_many;
}
