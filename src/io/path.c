#include "io/path.h"

#include <strings.h>

#include "io/local.h"

/* An object's key is taken as it is, but a local path may repeat slashes and hold `.`. */
static void write_local(vb_buffer *out, const char *path)
{
    for (const char *next = path; *next; next++) {
        bool is_idle = next[0] == '/' && (next[1] == '/' || (next[1] == '.' && next[2] == '/'));
        if (is_idle)
            next += next[1] == '.';
        else
            vb_buffer_append_u8(out, (uint8_t)*next);
    }
}

const char *vb_path_normalize(vb_buffer *out, const char *path)
{
    out->size = 0;
    const char *local = vb_local_path(path);
    if (local)
        write_local(out, local);
    else if (strncasecmp(path, "s3", 2) == 0)
        vb_buffer_format(out, "s3%s", strchr(path, ':'));
    else
        vb_buffer_append_text(out, path);
    return vb_buffer_text(out);
}

const char *vb_path_normalized(vb_arena *arena, const char *path)
{
    vb_buffer *text = vb_buffer_new(arena);
    return text && path ? vb_path_normalize(text, path) : NULL;
}

const char *vb_folder_trimmed(vb_arena *arena, const char *folder)
{
    size_t size = strlen(folder);
    while (size && folder[size - 1] == '/')
        size--;
    return vb_arena_text(arena, vb_bytes_of(folder, size));
}

const char *vb_path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    bool is_within =
        strncmp(path, folder, length) == 0 && path[length] == '/' && !strstr(path + length, "/../");
    return is_within ? path + length + 1 : NULL;
}

bool vb_path_is_hidden(const char *relative)
{
    for (const char *part = relative;; part++) {
        size_t length = strcspn(part, "/");
        bool is_partition = part[length] && memchr(part, '=', length);
        if (*part == '.' || (*part == '_' && !is_partition))
            return true;
        part += length;
        if (!*part)
            return false;
    }
}

const char *vb_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
