/* Avro schemas. A schema lives in an arena and never changes, so threads may share it. A named
 * type is one node however often it is used, so a schema is a graph and may have cycles. */
#ifndef VB_AVRO_SCHEMA_H
#define VB_AVRO_SCHEMA_H

#include <vecberg/avro.h>

#include "avro/json.h"
#include "column/field.h"

#define VB_AVRO_SPECIFICATION "1.12.0"

enum {
    VB_AVRO_MAX_SCHEMA_SIZE = 8 << 20,
    VB_AVRO_MAX_NAME_SIZE = 512, /* of a full name, which each use of it repeats */
    VB_AVRO_MAX_DEPTH = 400,     /* of types or values within one another; a union is a level */
    VB_AVRO_MAX_EMPTY_VALUES = 1 << 20, /* that take no bytes, in one message or one block */
};

/* As the specification asks, a logical type that is unknown or misapplied counts as none. */
typedef enum vb_avro_logical {
    VB_AVRO_LOGICAL_NONE,
    VB_AVRO_DECIMAL,
    VB_AVRO_BIG_DECIMAL,
    VB_AVRO_UUID,
    VB_AVRO_DATE,
    VB_AVRO_TIME_MILLIS,
    VB_AVRO_TIME_MICROS,
    VB_AVRO_TIMESTAMP_MILLIS,
    VB_AVRO_TIMESTAMP_MICROS,
    VB_AVRO_TIMESTAMP_NANOS,
    VB_AVRO_LOCAL_TIMESTAMP_MILLIS,
    VB_AVRO_LOCAL_TIMESTAMP_MICROS,
    VB_AVRO_LOCAL_TIMESTAMP_NANOS,
    VB_AVRO_DURATION,
} vb_avro_logical;

typedef struct vb_avro_schema vb_avro_schema;

typedef struct vb_avro_field {
    const char *name;
    const vb_avro_schema *schema;
    int32_t id; /* Iceberg's `field-id`, or VB_NO_FIELD_ID */
    vb_names aliases;
    const vb_avro_json *default_value; /* or NULL */
    const vb_avro_json *json;          /* its definition, with `doc` and all other attributes */
} vb_avro_field;

struct vb_avro_schema {
    vb_avro_type type;
    vb_avro_logical logical;
    bool is_empty;               /* its values take no bytes */
    size_t count;                /* of a record's fields, a union's branches or a fixed's bytes */
    const vb_avro_field *fields; /* of a record */
    const vb_avro_schema *const *branches; /* of a union */
    const vb_avro_schema *items;           /* of an array; the values of a map */
    vb_names symbols;                      /* of an enum */
    const char *default_symbol;            /* or NULL */
    int32_t precision;                     /* of a decimal */
    int32_t scale;
    const char *name;         /* the full name of a fixed, an enum or a record, else NULL */
    vb_names aliases;         /* full names */
    size_t ordinal;           /* among the named types that were parsed with it */
    const vb_avro_json *json; /* its definition; NULL for a primitive given by its name alone */
};

typedef struct vb_avro_parse_options {
    /* Other schemas, each after those that it needs, whose named types this one may use. */
    const vb_bytes *references;
    size_t reference_count;
    /* For the schema of data that exists already: any name will do, and defaults go unchecked. */
    bool lenient;
} vb_avro_parse_options;

/* A bad schema is VB_INVALID_INPUT, with the place. Borrows nothing. `options` may be NULL. */
vb_status vb_avro_schema_parse(const vb_avro_schema **out, vb_arena *arena, vb_bytes text,
                               const vb_avro_parse_options *options, vb_error *error);

/* As schemas spell them. */
const char *vb_avro_type_name(vb_avro_type type);

/* VB_AVRO_UNION, which no word stands for, if `name` is no keyword. */
vb_avro_type vb_avro_type_named(const char *name);

/* The full name if it has one, else that of its type: what tells a union's branches apart. */
const char *vb_avro_schema_name(const vb_avro_schema *schema);

/* Whether it may name a field or a symbol or, if `dotted`, be a full name. */
bool vb_avro_name_is_valid(const char *name, bool dotted);

/* A full name without its namespace. */
const char *vb_avro_simple_name(const char *name);

/* How many of a union's first `count` branches are not null. */
size_t vb_avro_count_members(const vb_avro_schema *choice, size_t count);

/* The position of `name`, or `names.count`. */
size_t vb_avro_find_name(vb_names names, vb_bytes name);

/* An attribute of a definition, which may be NULL, that is a number from 0 up, such as
 * `element-id`; else VB_NO_FIELD_ID. */
int32_t vb_avro_number_attribute(const vb_avro_json *definition, const char *key);

#endif
