/* Notes values written as text or as JSON in a survey. What it finds, append.h can read. */
#ifndef VB_INGEST_INFER_H
#define VB_INGEST_INFER_H

#include "avro/json.h"
#include "ingest/form.h"
#include "ingest/survey.h"

/* Whether another cell could still change the column's type. */
static inline bool vb_infer_needs_text(const vb_type_survey *survey)
{
    return !survey->target && !(survey->forms & VB_FORM_TEXT);
}

/* A cell: a primitive, or a list of numbers. */
vb_status vb_infer_text(vb_type_survey *survey, vb_bytes text, vb_error *error);

vb_status vb_infer_json(vb_type_survey *survey, vb_arena *scratch, const vb_avro_json *json,
                        vb_error *error);

#endif
