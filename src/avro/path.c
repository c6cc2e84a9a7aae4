#include "avro/path.h"

#include <stdio.h>

#include "base/arithmetic.h"

static void prepend(vb_avro_path *path, const char *text)
{
    size_t size = strlen(text);
    size_t kept = VB_MIN(size, VB_AVRO_PATH_SIZE - path->size);
    path->size += kept;
    memcpy(path->text + VB_AVRO_PATH_SIZE - path->size, text + size - kept, kept);
}

bool vb_avro_path_field(vb_avro_path *path, const char *name)
{
    prepend(path, name);
    prepend(path, ".");
    return false;
}

bool vb_avro_path_item(vb_avro_path *path, size_t index)
{
    char text[sizeof "[18446744073709551615]"];
    (void)snprintf(text, sizeof text, "[%zu]", index);
    prepend(path, text);
    return false;
}

vb_status vb_avro_path_fail(const vb_avro_path *path, vb_error *error)
{
    if (path->size == 0)
        return vb_failure(error);
    const char *start = path->text + VB_AVRO_PATH_SIZE - path->size;
    size_t dot = *start == '.';
    return VB_FAIL_AT(error, "%s%.*s", path->size == VB_AVRO_PATH_SIZE ? "..." : "",
                      (int)(path->size - dot), start + dot);
}
