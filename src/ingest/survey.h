/* Finds the one schema that holds the rows of several files. */
#ifndef VB_INGEST_SURVEY_H
#define VB_INGEST_SURVEY_H

#include "column/field.h"

/* What has been seen of one field. */
typedef struct vb_survey {
    vb_arena *arena;
    vb_field field;         /* without its children; of unknown kind until a value is seen */
    const vb_field *target; /* the field that it will go to, whose types it takes; or NULL */
    VB_LIST(struct vb_survey *) children;
    size_t sightings; /* how many files have it */
} vb_survey;

/* The survey of a schema. Borrows `target`, which may be NULL. NULL if memory has run out. */
vb_survey *vb_survey_new(vb_arena *arena, const vb_field *target);

/* Takes in the schema of a file that has types. Columns match by name, and numbers widen. */
vb_status vb_survey_add_field(vb_survey *survey, const vb_field *field, vb_error *error);

/* The result, in the survey's arena. */
vb_status vb_survey_finish(vb_field *out, const vb_survey *survey, vb_error *error);

#endif
