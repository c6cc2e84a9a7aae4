#include "base/random.h"

#include <sys/random.h>
#include <uuid.h>

vb_status vb_random_bytes(void *out, size_t size, vb_error *error)
{
    return getentropy(out, size) == 0 ? VB_OK : VB_FAIL_ERRNO(error, "cannot make a random id");
}

/* Not uuid_generate_random, which reseeds the C library's generator behind the program's back. */
vb_status vb_random_uuid(char out[VB_UUID_TEXT_SIZE], vb_error *error)
{
    uuid_t uuid;
    VB_TRY(vb_random_bytes(uuid, sizeof uuid, error));
    uuid[6] = (uuid[6] & 0x0f) | 0x40;
    uuid[8] = (uuid[8] & 0x3f) | 0x80;
    uuid_unparse_lower(uuid, out);
    return VB_OK;
}
