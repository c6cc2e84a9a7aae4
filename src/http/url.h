#ifndef VB_HTTP_URL_H
#define VB_HTTP_URL_H

#include "base/buffer.h"
#include "base/pairs.h"

/* Views of a URL, with nothing decoded. */
typedef struct vb_url {
    vb_bytes scheme;
    vb_bytes host; /* with any port, and without user and password */
    vb_bytes path;
    vb_bytes query;
} vb_url;

vb_url vb_url_split(const char *url);

/* Percent-encodes all but letters, digits and `-._~`. */
void vb_url_escape(vb_buffer *out, vb_bytes text);

/* The same, but slashes stay. */
void vb_url_escape_path(vb_buffer *out, vb_bytes path);

/* Appends `key=value&...`, escaped, for a query or a form. Pairs with no value are left out. */
void vb_url_write_form(vb_buffer *out, vb_pairs pairs);

/* Undoes the escapes of a form, in which `+` is a space. */
void vb_url_unescape(vb_buffer *out, vb_bytes text);

/* What a message may show of a URL: its scheme, host and path. Never NULL. */
const char *vb_url_display(vb_arena *arena, const char *url);

#endif
