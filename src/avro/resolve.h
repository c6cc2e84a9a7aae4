/* Schema resolution: how a reader takes what a writer wrote. The decoder follows the plan and the
 * gate lists its problems, so the two cannot disagree. Like a schema, a plan may have cycles. */
#ifndef VB_AVRO_RESOLVE_H
#define VB_AVRO_RESOLVE_H

#include "avro/schema.h"

/* Up to VB_AVRO_UNION, an action is the writer's type, read as the reader's of the same kind. */
enum {
    VB_AVRO_PROMOTE = VB_AVRO_UNION + 1, /* an int or a long, to a float or a double */
    VB_AVRO_SKIP,                        /* a field that the reader lacks */
    VB_AVRO_REFUSE,
};

typedef struct vb_avro_problem {
    /* "type", "name", "size", "symbol", "default", "branch", "logical_type" or "column" */
    const char *kind;
    const char *message;
    const char *field; /* of the record, if the problem is one of its own; else NULL */
} vb_avro_problem;

typedef struct vb_avro_step vb_avro_step;

/* What a record, an enum, an array, a map or a union holds. Uses of a named type share it. */
typedef struct vb_avro_parts {
    size_t count;
    vb_avro_step *steps;       /* for each of the writer's fields or branches, or for the items */
    const vb_bytes *symbols;   /* the reader's for each of the writer's; empty if it has none */
    VB_LIST(size_t) defaulted; /* the reader's fields that the writer lacks */
    VB_LIST(vb_avro_problem) problems;
    /* The decoder adds a value for each of `defaulted`, and what they count for together. */
    vb_datum *defaults;
    size_t default_cost;
    const vb_avro_schema *reader;
    size_t ordinal;
} vb_avro_parts;

struct vb_avro_step {
    int action;
    uint32_t target; /* the reader's field, if this is one of the writer's */
    vb_datum shape;  /* what the result starts as */
    const vb_avro_schema *writer;
    vb_avro_parts *parts;
    /* Why it is refused; or, with another action, that only one side has a logical type. */
    const vb_avro_problem *problem;
};

typedef struct vb_avro_plan {
    vb_avro_step root;
    VB_LIST(vb_avro_parts *) parts;
    size_t steps; /* that it took to make */
} vb_avro_plan;

typedef enum vb_avro_rules {
    VB_AVRO_IGNORE_LOGICAL = 1 << 0, /* goes by the stored types alone, as Java does */
    VB_AVRO_AS_TABLE = 1 << 1,       /* pairs fields as a table finds their columns */
} vb_avro_rules;

/* The attribute that marks a reader as one that stands for a table, with its format version. */
#define VB_AVRO_TABLE_MARK "vecberg.table"

/* Succeeds also where the schemas do not match, as the data may never go there. The plan borrows
 * from both schemas. */
vb_status vb_avro_resolve(vb_avro_plan *out, vb_arena *arena, const vb_avro_schema *writer,
                          const vb_avro_schema *reader, vb_avro_rules rules, vb_error *error);

typedef struct vb_avro_break {
    const char *path; /* in the reader, as in `lines[].price`; empty for the whole */
    const char *kind;
    const char *message;
} vb_avro_break;

typedef VB_LIST(vb_avro_break) vb_avro_breaks;

enum {
    VB_AVRO_MAX_BREAKS = 1000,
};

/* Lists the plan's problems. One within a named type is told at the first place of its use. */
vb_status vb_avro_find_breaks(vb_avro_breaks *out, vb_arena *arena, const vb_avro_plan *plan,
                              vb_error *error);

#endif
