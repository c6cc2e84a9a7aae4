/* Finds the one schema that holds the rows of several files: from their own types where they have
 * them, and from every value where they are text. */
#ifndef VB_INGEST_SURVEY_H
#define VB_INGEST_SURVEY_H

#include "base/map.h"
#include "column/field.h"

enum {
    VB_SURVEY_MAX_MEMBERS = 10000, /* of one struct */
};

/* What has been seen of one field. */
typedef struct vb_type_survey {
    vb_arena *arena;
    vb_field field;         /* without its children; of unknown kind until one is seen */
    const vb_field *target; /* the field that it will go to, whose types it takes; or NULL */
    bool is_settled;        /* the target leaves nothing to find out */
    unsigned forms;         /* of the primitives that were seen as text */
    vb_map children;        /* by name, each a vb_type_survey */
    size_t sightings;       /* how many files have it */
} vb_type_survey;

/* The survey of a schema. Borrows `target`, which may be NULL. NULL if memory has run out. */
vb_type_survey *vb_type_survey_new(vb_arena *arena, const vb_field *target);

/* The child of exactly that name, added if it is new. A list's is "element". */
vb_status vb_type_survey_child(vb_type_survey **out, vb_type_survey *parent, vb_bytes name,
                               vb_error *error);

/* Notes a list or a struct in text. False if that does not fit what else was seen. */
bool vb_type_survey_nest(vb_type_survey *survey, vb_kind kind);

/* Takes in the schema of a file that has types. Numbers widen. */
vb_status vb_type_survey_add_field(vb_type_survey *survey, const vb_field *field, vb_error *error);

/* Takes in the survey of some text. Names that differ in letter case are one column if they are
 * of different files. */
vb_status vb_type_survey_merge(vb_type_survey *survey, const vb_type_survey *text, bool is_new_file,
                               vb_error *error);

/* The result, in the survey's arena. */
vb_status vb_type_survey_finish(vb_field *out, const vb_type_survey *survey, vb_error *error);

#endif
