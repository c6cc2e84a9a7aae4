#include "ingest/kafka/reader_schema.h"

#include "avro/logical.h"
#include "avro/resolve.h"
#include "ingest/kafka/fit.h"

/* A column, and what the subject's latest version has for it, if anything. */
typedef struct place {
    const vb_field *column;
    const vb_field *field;
    const vb_avro_schema *avro;
    bool can_widen; /* a table cannot change the items of a map, or of a list in a list */
} place;

static void write_type(vb_buffer *out, const vb_metadata *table, place at);

static place child_of(place at, size_t index)
{
    const bool is_struct = at.column->kind == VB_KIND_STRUCT;
    place child = {&at.column->children[index],
                   .can_widen = is_struct || (at.can_widen && at.column->kind == VB_KIND_LIST &&
                                              at.column->children->kind != VB_KIND_LIST)};
    for (size_t i = 0; at.field && i < at.field->child_count; i++) {
        if (is_struct ? strcmp(at.field->children[i].name, child.column->name) != 0 : i != index)
            continue;
        if (at.field->children[i].kind == VB_KIND_UNKNOWN) /* as good as dropped */
            break;
        child.field = &at.field->children[i];
        child.avro = vb_fit_without_null(vb_fit_child(at.avro, i));
    }
    return child;
}

/* Readers match names without their namespaces, and one type may fill several columns. */
static void begin_named(vb_buffer *out, const char *type, place at)
{
    vb_buffer_format(out, "{\"type\":\"%s\",\"name\":\"column%d.%s\"", type,
                     VB_MAX(at.column->id, 0),
                     at.avro ? vb_avro_simple_name(at.avro->name) : "Dropped");
}

static bool is_union(place at)
{
    return at.avro && at.avro->type == VB_AVRO_UNION;
}

static bool has_type(place at)
{
    return at.column->kind != VB_KIND_UNKNOWN && at.column->kind != VB_KIND_UNSUPPORTED;
}

static void write_choice(vb_buffer *out, const vb_metadata *table, place at, bool is_optional)
{
    vb_buffer_append_text(out, is_optional ? "[\"null\"" : "[");
    const char *comma = is_optional ? "," : "";
    for (size_t i = 0; i < (is_union(at) ? at.column->child_count : 1); i++) {
        place member = is_union(at) ? child_of(at, i) : at;
        member.can_widen &= !is_union(at); /* a union cannot have one type twice */
        if (!has_type(member) || (is_union(at) && !member.avro))
            continue;
        vb_buffer_append_text(out, comma);
        write_type(out, table, member);
        comma = ",";
    }
    vb_buffer_append_text(out, "]");
}

static void write_value(vb_buffer *out, const vb_metadata *table, place at, bool is_optional)
{
    /* A key or an item that the events leave optional is checked in each of them. */
    is_optional |= at.field && !at.field->required;
    if (is_optional || is_union(at))
        write_choice(out, table, at, is_optional);
    else
        write_type(out, table, at);
}

/* Events may come under the column's name, and under any that it has had. */
static void write_aliases(vb_buffer *out, const vb_metadata *table, const vb_field *column,
                          const char *name)
{
    const char *opening = ",\"aliases\":[", *before = opening;
    if (strcmp(column->name, name) != 0 && vb_avro_name_is_valid(column->name, false)) {
        vb_buffer_format(out, "%s\"%s\"", before, column->name);
        before = ",";
    }
    for (const char *at = vb_fit_aliases(&table->properties, column), *end; (end = strchr(at, ' '));
         at = end + 1, before = ",") {
        vb_buffer_append_text(out, before);
        vb_avro_json_write_string(out, vb_bytes_of(at, (size_t)(end - at)));
    }
    vb_buffer_append(out, "]", before != opening);
}

static void write_record(vb_buffer *out, const vb_metadata *table, place at)
{
    begin_named(out, "record", at);
    if (at.column == &table->schema->root)
        vb_buffer_format(out, ",\"" VB_AVRO_TABLE_MARK "\":%d", (int)table->format_version);
    vb_buffer_append_text(out, ",\"fields\":[");
    const char *comma = "";
    for (size_t i = 0; i < at.column->child_count; i++) {
        const place child = child_of(at, i);
        const char *name = at.avro && at.field && child.field
                               ? at.avro->fields[child.field - at.field->children].name
                               : child.column->name;
        if (!vb_avro_name_is_valid(name, false) || !has_type(child))
            continue;
        const bool is_optional = !vb_schema_holds_key(table->schema, child.column);
        vb_buffer_format(out, "%s{\"name\":\"%s\"", comma, name);
        write_aliases(out, table, child.column, name);
        vb_buffer_append_text(out, ",\"type\":");
        write_value(out, table, child, is_optional);
        vb_buffer_append_text(out, is_optional ? ",\"default\":null}" : "}");
        comma = ",";
    }
    vb_buffer_append_text(out, "]}");
}

/* A symbol is stored as text, so with a default it reads any other. */
static void write_enum(vb_buffer *out, place at)
{
    const vb_names symbols = at.avro->symbols;
    begin_named(out, "enum", at);
    vb_buffer_append_text(out, ",\"symbols\":[");
    for (size_t i = 0; i < symbols.count; i++)
        vb_buffer_format(out, "%s\"%s\"", i ? "," : "", symbols.items[i]);
    vb_buffer_append_text(out, "]");
    if (symbols.count)
        vb_buffer_format(out, ",\"default\":\"%s\"", symbols.items[0]);
    vb_buffer_append_text(out, "}");
}

static void write_scalar(vb_buffer *out, place at)
{
    const vb_avro_schema *avro = at.avro;
    vb_avro_type type = avro->type;
    if (at.can_widen && !avro->logical && (type == VB_AVRO_INT || type == VB_AVRO_FLOAT))
        type = type == VB_AVRO_INT ? VB_AVRO_LONG : VB_AVRO_DOUBLE;
    if (type == VB_AVRO_FIXED) {
        begin_named(out, "fixed", at);
        vb_buffer_format(out, ",\"size\":%zu", avro->count);
    } else {
        vb_buffer_format(out, "{\"type\":\"%s\"", vb_avro_type_name(type));
    }
    if (avro->logical)
        vb_buffer_format(out, ",\"logicalType\":\"%s\"", vb_avro_logical_name(avro->logical));
    if (avro->logical == VB_AVRO_DECIMAL)
        vb_buffer_format(out, ",\"precision\":%d,\"scale\":%d",
                         at.can_widen && type == VB_AVRO_BYTES ? VB_MAX_DECIMAL_PRECISION
                                                               : avro->precision,
                         avro->scale);
    vb_buffer_append_text(out, "}");
}

static void write_type(vb_buffer *out, const vb_metadata *table, place at)
{
    const vb_kind kind = at.column->kind;
    if (kind == VB_KIND_STRUCT) {
        write_record(out, table, at);
    } else if (kind == VB_KIND_LIST || kind == VB_KIND_MAP) {
        const place item = child_of(at, kind == VB_KIND_MAP);
        vb_buffer_append_text(out, kind == VB_KIND_MAP ? "{\"type\":\"map\",\"values\":"
                                                       : "{\"type\":\"array\",\"items\":");
        write_value(out, table, item, !item.column->required);
        vb_buffer_append_text(out, "}");
    } else if (!at.avro) {
        vb_avro_write_column_type(out, at.column);
    } else if (at.avro->type == VB_AVRO_ENUM) {
        write_enum(out, at);
    } else {
        write_scalar(out, at);
    }
}

void vb_reader_schema_write(vb_buffer *out, const vb_metadata *table, const vb_field *fields,
                            const vb_avro_schema *record)
{
    write_record(out, table, (place){&table->schema->root, fields, record, true});
}
