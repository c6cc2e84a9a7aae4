#include "avro/schema.h"

static const char *const type_names[] = {
    "null",   "boolean", "int",  "long",   "float", "double", "bytes",
    "string", "fixed",   "enum", "record", "array", "map",    "union",
};

vb_avro_type vb_avro_type_named(const char *name)
{
    vb_avro_type type = VB_AVRO_NULL;
    while (type < VB_AVRO_UNION &&
           (type_names[type][0] != name[0] || strcmp(type_names[type], name) != 0))
        type++;
    return type;
}

const char *vb_avro_type_name(vb_avro_type type)
{
    return type_names[type];
}

const char *vb_avro_schema_name(const vb_avro_schema *schema)
{
    return schema->name ? schema->name : type_names[schema->type];
}

const char *vb_avro_simple_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

size_t vb_avro_find_name(vb_names names, vb_bytes name)
{
    size_t i = 0;
    while (i < names.count && !vb_bytes_equal(vb_bytes_of_text(names.items[i]), name))
        i++;
    return i;
}

int32_t vb_avro_number_attribute(const vb_avro_json *definition, const char *key)
{
    int64_t number;
    if (!definition || !vb_avro_json_integer(&number, vb_avro_json_member(definition, key)))
        return VB_NO_FIELD_ID;
    return number >= 0 && number <= INT32_MAX ? (int32_t)number : VB_NO_FIELD_ID;
}

bool vb_avro_name_is_valid(const char *name, bool dotted)
{
    bool at_start = true;
    for (const char *next = name; *next; next++) {
        bool is_letter = ((*next | 0x20) >= 'a' && (*next | 0x20) <= 'z') || *next == '_';
        bool may_follow = (*next >= '0' && *next <= '9') || (dotted && *next == '.');
        if (!is_letter && (at_start || !may_follow))
            return false;
        at_start = *next == '.';
    }
    return !at_start;
}

size_t vb_avro_count_members(const vb_avro_schema *choice, size_t count)
{
    size_t members = 0;
    for (size_t i = 0; i < count; i++)
        members += choice->branches[i]->type != VB_AVRO_NULL;
    return members;
}
