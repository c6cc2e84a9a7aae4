#include "http/url.h"

#include <ctype.h>
#include <stdlib.h>

vb_url vb_url_split(const char *url)
{
    const char *separator = strstr(url, "://");
    const char *host = separator ? separator + strlen("://") : url;
    const char *path = host + strcspn(host, "/?#");
    const char *user_end = memrchr(host, '@', (size_t)(path - host));
    if (user_end)
        host = user_end + 1;
    const char *path_end = path + strcspn(path, "?#");
    const char *query = path_end + (*path_end == '?');
    return (vb_url){.scheme = vb_bytes_of(url, separator ? (size_t)(separator - url) : 0),
                    .host = vb_bytes_of(host, (size_t)(path - host)),
                    .path = vb_bytes_of(path, (size_t)(path_end - path)),
                    .query = vb_bytes_of(query, strcspn(query, "#"))};
}

static void escape(vb_buffer *out, vb_bytes text, const char *kept)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte && isascii(byte) && (isalnum(byte) || strchr(kept, byte)))
            vb_buffer_append_u8(out, byte);
        else
            vb_buffer_format(out, "%%%02X", byte);
    }
}

void vb_url_escape(vb_buffer *out, vb_bytes text)
{
    escape(out, text, "-._~");
}

void vb_url_escape_path(vb_buffer *out, vb_bytes path)
{
    escape(out, path, "-._~/");
}

void vb_url_write_form(vb_buffer *out, vb_pairs pairs)
{
    const char *separator = "";
    for (size_t i = 0; i < pairs.count; i++) {
        if (!pairs.items[i].value)
            continue;
        vb_buffer_append_text(out, separator);
        vb_url_escape(out, vb_bytes_of_text(pairs.items[i].key));
        vb_buffer_append_u8(out, '=');
        vb_url_escape(out, vb_bytes_of_text(pairs.items[i].value));
        separator = "&";
    }
}

void vb_url_unescape(vb_buffer *out, vb_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t *at = text.data + i;
        if (*at == '%' && i + 2 < text.size && isxdigit(at[1]) && isxdigit(at[2])) {
            const char digits[] = {(char)at[1], (char)at[2], '\0'};
            vb_buffer_append_u8(out, (uint8_t)strtol(digits, NULL, 16));
            i += 2;
        } else {
            vb_buffer_append_u8(out, *at == '+' ? ' ' : *at);
        }
    }
}

const char *vb_url_display(vb_arena *arena, const char *url)
{
    /* A password with a bare `/`, `?` or `#` would be taken for the host and what follows. */
    vb_url parts = vb_url_split(url);
    const char *text = NULL;
    if (!strchr((const char *)parts.path.data, '@'))
        text = vb_arena_format(arena, "%.*s%s%.*s%.*s", VB_BYTES_ARGS(parts.scheme),
                               parts.scheme.size ? "://" : "", VB_BYTES_ARGS(parts.host),
                               VB_BYTES_ARGS(parts.path));
    return text ? text : "the configured address";
}
