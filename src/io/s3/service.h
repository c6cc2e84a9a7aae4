/* What the parts of the S3 store share: its settings, and addressing, signing and judging calls. */
#ifndef VB_IO_S3_SERVICE_H
#define VB_IO_S3_SERVICE_H

#include "base/arithmetic.h"
#include "http/xml.h"
#include "io/range_cache.h"
#include "io/s3/s3.h"

enum {
    VB_S3_MAX_REGIONS = 16,
    VB_S3_REGION_SIZE = 32,
    VB_S3_BUCKET_SIZE = 256,
};

typedef struct vb_s3 {
    vb_io io;
    vb_http_client *client;
    vb_aws_credentials *credentials; /* NULL if requests go unsigned */
    const char *endpoint;            /* with a scheme and no last slash; NULL for Amazon's */
    const char *region;
    bool prefers_virtual_host;
    bool writes_conditionally;
    size_t part_size;
    vb_pair_list encryption;   /* headers that start an object */
    vb_pair_list customer_key; /* headers of every call that touches an object's bytes */
    vb_range_cache *cache;     /* or NULL */

    /* Buckets that turned out to be in another region. Guarded by the process lock. */
    struct {
        char bucket[VB_S3_BUCKET_SIZE];
        char region[VB_S3_REGION_SIZE];
    } elsewhere[VB_S3_MAX_REGIONS];
    size_t elsewhere_count;
} vb_s3;

typedef struct vb_s3_object {
    const char *path; /* as the caller spelled it */
    vb_bytes bucket;
    const char *key;
} vb_s3_object;

typedef struct vb_s3_call {
    vb_s3_object object; /* an empty key addresses the bucket */
    vb_pairs query;
    bool needs_customer_key;
    vb_http_request request; /* but for its URL and signature */
} vb_s3_call;

/* Both borrow `path`. Only a folder may be a whole bucket. */
vb_status vb_s3_parse_folder(vb_s3_object *out, const char *path, vb_error *error);
vb_status vb_s3_parse(vb_s3_object *out, const char *path, vb_error *error);

/* NULL if memory has run out. */
const char *vb_s3_url(vb_arena *arena, const vb_s3 *s3, const vb_s3_call *call, const char *region);

/* Sends the calls side by side; and again if keys had expired, or a bucket is in another region.
 * Pass each response to vb_s3_check. */
vb_status vb_s3_send(vb_http_response *out, vb_arena *arena, vb_s3 *s3, const vb_s3_call *calls,
                     size_t count, vb_error *error);

/* Fails unless the call succeeded. A missing object is VB_NOT_FOUND. The message names no path. */
vb_status vb_s3_check(vb_arena *arena, const vb_http_response *response, vb_error *error);

/* Sends and checks one call, and parses its reply if `out` is not NULL. */
vb_status vb_s3_ask(const vb_xml **out, vb_arena *arena, vb_s3 *s3, const vb_s3_call *call,
                    vb_error *error);

/* The operations of vb_io, by the files that hold them. */
void vb_s3_add_reading(vb_io *io);
void vb_s3_add_writing(vb_io *io);
void vb_s3_add_listing(vb_io *io);

#endif
