/* Which segment serves each live file. At a snapshot, every file is served by exactly one segment
 * or by none, and is then scanned. Whatever is wrong with an index ends here as a reason to scan.
 */
#ifndef VB_VECTOR_SURVEY_H
#define VB_VECTOR_SURVEY_H

#include "vector/binding.h"
#include "vector/segment.h"

#define VB_NOT_SERVED SIZE_MAX

typedef struct vb_problem {
    vb_status status; /* VB_OK if nothing failed to be read */
    const char *text; /* NULL if there is no problem */
} vb_problem;

/* Turns a failure to read a part of the index into a problem, unless it is fatal. */
vb_status vb_problem_note(vb_problem *out, vb_arena *arena, vb_status status, vb_error *error);

typedef struct vb_surveyed_segment {
    vb_segment_entry entry;    /* with what it serves now, if its list of files could be read */
    const vb_segment *segment; /* NULL if that could not */
    vb_problem problem;        /* why it cannot be searched */
    size_t *live_files;        /* for each listed file, the live file served, or VB_NOT_SERVED */
} vb_surveyed_segment;

typedef struct vb_surveyed_file {
    const vb_surveyed_segment *segment; /* NULL, or the one that holds it, usable or not */
    const vb_listed_file *listed;
} vb_surveyed_file;

typedef struct vb_survey {
    int64_t version;
    vb_problem problem;  /* why the snapshot has no index at all */
    bool is_provisional; /* the store failed, so trying again might find more */
    vb_model_entry model;
    vb_surveyed_segment *segments;
    size_t segment_count;
    vb_surveyed_file *files;
    size_t file_count;
} vb_survey;

typedef enum vb_survey_depth {
    VB_SURVEY_FILE_LISTS,
    VB_SURVEY_OPEN,   /* also models and directories, so that segments can be searched */
    VB_SURVEY_VERIFY, /* also every code */
} vb_survey_depth;

typedef struct vb_survey_options {
    const vb_index_store *store;
    const vb_vector_definition *definition;
    vb_survey_depth depth;
    vb_cache_budget *budget;         /* as for vb_segment_open_codes */
    const vb_survey *const *earlier; /* their open segments are used again */
    size_t earlier_count;
    const vb_run *run; /* whose threads verify */
} vb_survey_options;

/* Surveys `index`, which it borrows, against any set of files. Only fatal failures fail it. */
vb_status vb_survey_index(vb_survey *out, vb_arena *arena, const vb_index_entry *index,
                          const vb_file_identity *files, size_t file_count,
                          const vb_survey_options *options, vb_error *error);

/* Surveys the index that `binding` names against the files of `plan`. */
vb_status vb_survey_plan(vb_survey *out, vb_arena *arena, const vb_plan *plan, vb_binding binding,
                         const vb_survey_options *options, vb_error *error);

/* Why a file has to be scanned, or NULL. */
const char *vb_survey_cause(const vb_survey *survey, size_t file);

#endif
