/* Types and schemas. The type system is Iceberg's; Arrow, Parquet and Avro are mapped onto it at
 * their borders. A schema is a required, nameless struct field. Fields live in an arena and do not
 * change once they are shared. */
#ifndef VB_COLUMN_FIELD_H
#define VB_COLUMN_FIELD_H

#include "base/buffer.h"
#include "base/spelling.h"

enum {
    VB_NO_FIELD_ID = -1,
    VB_MAX_NESTING = 64,
    VB_MAX_DECIMAL_PRECISION = 38,
};

typedef enum vb_kind {
    VB_KIND_UNKNOWN,        /* always null; no storage */
    VB_KIND_BOOLEAN,        /* one bit */
    VB_KIND_INT,            /* int32_t */
    VB_KIND_LONG,           /* int64_t */
    VB_KIND_FLOAT,          /* float */
    VB_KIND_DOUBLE,         /* double */
    VB_KIND_DECIMAL,        /* 16 bytes, unscaled, little-endian; may be only 8-byte aligned */
    VB_KIND_DATE,           /* int32_t days since 1970 */
    VB_KIND_TIME,           /* int64_t microseconds since midnight */
    VB_KIND_TIMESTAMP,      /* int64_t microseconds since 1970 */
    VB_KIND_TIMESTAMPTZ,    /* the same, in UTC */
    VB_KIND_TIMESTAMP_NS,   /* int64_t nanoseconds since 1970 */
    VB_KIND_TIMESTAMPTZ_NS, /* the same, in UTC */
    VB_KIND_STRING,         /* offsets and UTF-8 bytes */
    VB_KIND_BINARY,         /* offsets and bytes */
    VB_KIND_UUID,           /* 16 bytes, big-endian */
    VB_KIND_FIXED,          /* `length` bytes */
    VB_KIND_STRUCT,         /* any children, each as long as the struct */
    VB_KIND_LIST,           /* offsets and one child, "element" */
    VB_KIND_MAP,            /* offsets and two children, "key" and "value" */
    VB_KIND_UNSUPPORTED,    /* known by `type_name` only; refused when its values are needed */
} vb_kind;

typedef struct vb_field {
    const char *name;
    int32_t id; /* or VB_NO_FIELD_ID */
    bool required;
    bool is_uint64; /* a decimal(20, 0) that holds what its source calls unsigned 64-bit integers */
    vb_kind kind;
    int32_t length;    /* of a fixed; of a list whose source gives all rows one length, else 0 */
    int32_t precision; /* of a decimal */
    int32_t scale;
    struct vb_field *children;
    size_t child_count;
    const char *doc;       /* or NULL */
    const char *type_name; /* of an unsupported type */
} vb_field;

static inline bool vb_kind_is_nested(vb_kind kind)
{
    return kind == VB_KIND_STRUCT || kind == VB_KIND_LIST || kind == VB_KIND_MAP;
}

static inline bool vb_kind_is_real(vb_kind kind)
{
    return kind == VB_KIND_FLOAT || kind == VB_KIND_DOUBLE;
}

static inline bool vb_kind_is_number(vb_kind kind)
{
    return kind >= VB_KIND_INT && kind <= VB_KIND_DECIMAL;
}

/* Whether its values are `bytes`. */
static inline bool vb_kind_is_bytes(vb_kind kind)
{
    return kind >= VB_KIND_STRING && kind <= VB_KIND_FIXED;
}

static inline bool vb_kind_has_offsets(vb_kind kind)
{
    return kind == VB_KIND_STRING || kind == VB_KIND_BINARY || kind == VB_KIND_LIST ||
           kind == VB_KIND_MAP;
}

/* The schema of rows that have these columns, which it borrows. */
static inline vb_field vb_struct_of(const vb_field *columns, size_t count)
{
    return (vb_field){"",
                      VB_NO_FIELD_ID,
                      true,
                      .kind = VB_KIND_STRUCT,
                      .children = (vb_field *)columns,
                      .child_count = count};
}

/* The bytes of one value; 0 for booleans and for kinds with no fixed width. */
size_t vb_field_width(const vb_field *field);

/* A list of floats or doubles. */
bool vb_field_is_float_list(const vb_field *field);

/* Whether kinds, parameters and children agree. Names, ids and nullability are not compared. */
bool vb_field_same_type(const vb_field *a, const vb_field *b);

/* A deep copy, which borrows nothing. */
vb_status vb_field_copy(vb_field *out, vb_arena *arena, const vb_field *field, vb_error *error);

/* The child of exactly that name, else the only one that differs in letter case, else NULL. */
const vb_field *vb_field_child(const vb_field *parent, vb_bytes name);

/* The child that `name` could be a typing slip for, or NULL. */
const vb_field *vb_field_nearest(const vb_field *parent, vb_bytes name);

/* The field with that id at any depth, or NULL. */
const vb_field *vb_field_by_id(const vb_field *schema, int32_t id);

/* The field that a user means by `name`: a column, or a dotted path through structs. The error
 * suggests the nearest name. */
vb_status vb_field_resolve(const vb_field **out, const vb_field *schema, const char *name,
                           vb_error *error);

/* Appends the type as Iceberg spells it: `long`, `decimal(9, 2)`, `fixed[4]`, `list<float>`. */
void vb_field_write_type(vb_buffer *out, const vb_field *field);

/* The same as text for a message; never NULL. */
const char *vb_field_type_text(vb_arena *arena, const vb_field *field);

/* Sets the kind and parameters of a primitive type from Iceberg's spelling of it. */
bool vb_field_parse_type(vb_field *field, const char *text);

#endif
