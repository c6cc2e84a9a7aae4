/* The small XML documents of AWS's services: elements and text, with no attributes. */
#ifndef VB_HTTP_XML_H
#define VB_HTTP_XML_H

#include "base/buffer.h"

typedef struct vb_xml {
    const char *name;
    const char *text; /* empty if it has children */
    struct vb_xml *parent;
    struct vb_xml *first_child;
    struct vb_xml *next;
} vb_xml;

/* The root element. Bad XML, or a document type, is VB_IO: the service has failed. */
vb_status vb_xml_parse(const vb_xml **out, vb_arena *arena, vb_bytes text, vb_error *error);

/* The first child of that name, or NULL. Accepts NULL. */
const vb_xml *vb_xml_child(const vb_xml *parent, const char *name);

/* The text of that child, or NULL. Accepts NULL. */
const char *vb_xml_text(const vb_xml *parent, const char *name);

/* Appends `<name>text</name>`. */
void vb_xml_write(vb_buffer *out, const char *name, const char *text);

#endif
