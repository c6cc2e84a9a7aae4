#include "http/xml.h"

#include <expat.h>
#include <limits.h>

typedef struct tree_builder {
    XML_Parser parser;
    vb_arena *arena;
    vb_xml *open;     /* the innermost element that has not ended */
    vb_xml *previous; /* the child of `open` that ended last, if any */
    vb_buffer text;
    bool is_out_of_memory;
} tree_builder;

static void start_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    tree_builder *builder = context;
    vb_xml *element = VB_NEW(builder->arena, vb_xml);
    builder->is_out_of_memory |=
        !element || !(element->name = vb_arena_strdup(builder->arena, name));
    if (builder->is_out_of_memory)
        return;
    element->parent = builder->open;
    *(builder->previous ? &builder->previous->next : &builder->open->first_child) = element;
    builder->open = element;
    builder->previous = NULL;
    builder->text.size = 0;
}

static void end_element(void *context, const char *name)
{
    (void)name;
    tree_builder *builder = context;
    if (builder->is_out_of_memory)
        return;
    vb_xml *element = builder->previous = builder->open;
    element->text =
        element->first_child ? "" : vb_arena_text(builder->arena, vb_buffer_view(&builder->text));
    builder->is_out_of_memory = !element->text || builder->text.failed;
    builder->open = element->parent;
}

static void add_text(void *context, const char *text, int size)
{
    vb_buffer_append(&((tree_builder *)context)->text, text, (size_t)size);
}

/* Only a document type can declare entities, which can expand without bound. */
static void refuse_document_type(void *context)
{
    XML_StopParser(((tree_builder *)context)->parser, XML_FALSE);
}

vb_status vb_xml_parse(const vb_xml **out, vb_arena *arena, vb_bytes text, vb_error *error)
{
    vb_xml *document = VB_NEW(arena, vb_xml);
    VB_TRY_ALLOC(document, error);
    tree_builder builder = {.parser = XML_ParserCreate(NULL), .arena = arena, .open = document};
    VB_TRY_ALLOC(builder.parser, error);
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, start_element, end_element);
    XML_SetCharacterDataHandler(builder.parser, add_text);
    XML_SetEndDoctypeDeclHandler(builder.parser, refuse_document_type);
    bool is_valid = text.size && text.size <= INT_MAX &&
                    XML_Parse(builder.parser, (const char *)text.data, (int)text.size, XML_TRUE) ==
                        XML_STATUS_OK;
    XML_ParserFree(builder.parser);
    vb_buffer_release(&builder.text);
    VB_TRY_ALLOC(!builder.is_out_of_memory, error);
    if (!is_valid || !document->first_child)
        return VB_FAIL(error, VB_IO, "the reply is not the XML that was expected");
    *out = document->first_child;
    return VB_OK;
}

const vb_xml *vb_xml_child(const vb_xml *parent, const char *name)
{
    const vb_xml *child = parent ? parent->first_child : NULL;
    while (child && strcmp(child->name, name) != 0)
        child = child->next;
    return child;
}

const char *vb_xml_text(const vb_xml *parent, const char *name)
{
    const vb_xml *child = vb_xml_child(parent, name);
    return child ? child->text : NULL;
}

void vb_xml_write(vb_buffer *out, const char *name, const char *text)
{
    vb_buffer_format(out, "<%s>", name);
    for (; *text; text++) {
        if (strchr("<>&\r\n", *text))
            vb_buffer_format(out, "&#%d;", *text);
        else
            vb_buffer_append_u8(out, (uint8_t)*text);
    }
    vb_buffer_format(out, "</%s>", name);
}
