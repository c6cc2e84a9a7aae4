#include "vector/survey.h"

#include <stdlib.h>

#include "base/map.h"

vb_status vb_problem_note(vb_problem *out, vb_arena *arena, vb_status status, vb_error *error)
{
    if (status == VB_OK || vb_failure_is_fatal(status))
        return status;
    const char *kind = status == VB_NOT_FOUND     ? "missing"
                       : status == VB_CORRUPT     ? "damaged"
                       : status == VB_UNSUPPORTED ? "of an unknown format"
                                                  : "unreadable";
    *out =
        (vb_problem){status, vb_arena_format(arena, "the index is %s: %s", kind, error->message)};
    VB_TRY_ALLOC(out->text, error);
    return VB_OK;
}

typedef struct surveyor {
    vb_arena *arena;
    vb_arena scratch;
    const vb_survey_options *options;
    vb_map open_segments; /* by name */
    vb_map open_models;
} surveyor;

static bool remember(surveyor *self, vb_map *map, const char *name, const void *object)
{
    vb_map_entry *entry = vb_map_entry_for(map, &self->scratch, vb_bytes_of_text(name));
    if (entry)
        entry->pointer = (void *)object;
    return entry != NULL;
}

static const void *recall(const vb_map *map, const char *name)
{
    const vb_map_entry *entry = vb_map_find(map, vb_bytes_of_text(name));
    return entry ? entry->pointer : NULL;
}

static vb_status remember_earlier(surveyor *self, vb_error *error)
{
    for (size_t i = 0; i < self->options->earlier_count; i++) {
        const vb_survey *earlier = self->options->earlier[i];
        for (size_t j = 0; j < earlier->segment_count; j++) {
            const vb_segment *segment = earlier->segments[j].segment;
            if (!segment || !segment->ann)
                continue;
            VB_TRY_ALLOC(remember(self, &self->open_segments, segment->name, segment), error);
            VB_TRY_ALLOC(remember(self, &self->open_models, segment->model->name, segment->model),
                         error);
        }
    }
    return VB_OK;
}

static vb_status open_model(const vb_model **out, surveyor *self, const vb_model_entry *entry,
                            vb_error *error)
{
    *out = recall(&self->open_models, entry->blob.file);
    if (*out)
        return VB_OK;
    VB_TRY(vb_model_open(out, self->options->store, entry, self->options->definition, error));
    VB_TRY_ALLOC(vb_shared_give(&self->scratch, *out), error);
    VB_TRY_ALLOC(remember(self, &self->open_models, entry->blob.file, *out), error);
    return VB_OK;
}

static vb_status open_segment(vb_surveyed_segment *surveyed, surveyor *self, vb_error *error)
{
    const vb_survey_options *options = self->options;
    const vb_segment_entry *entry = &surveyed->entry;
    surveyed->segment = recall(&self->open_segments, vb_segment_name(entry));
    if (surveyed->segment) {
        VB_TRY_ALLOC(vb_shared_give(self->arena, vb_shared_retain(surveyed->segment)), error);
        return VB_OK;
    }
    vb_segment *segment;
    VB_TRY(vb_segment_open(&segment, options->store, entry, options->definition->field->id, error));
    VB_TRY_ALLOC(vb_shared_give(self->arena, segment), error);
    surveyed->segment = segment;
    if (options->depth == VB_SURVEY_FILE_LISTS || entry->stale)
        return VB_OK;
    const vb_model *model;
    VB_TRY(open_model(&model, self, &entry->model, error));
    VB_TRY(vb_segment_open_codes(segment, model, options->budget, error));
    return options->depth == VB_SURVEY_VERIFY ? vb_segment_verify(segment, options->run, error)
                                              : VB_OK;
}

static vb_status open_segments(vb_survey *survey, surveyor *self, const vb_index_entry *index,
                               vb_error *error)
{
    VB_TRY(remember_earlier(self, error));
    for (size_t i = 0; i < index->segments.count; i++) {
        vb_surveyed_segment *surveyed = &survey->segments[i];
        surveyed->entry = index->segments.items[i];
        VB_TRY(vb_problem_note(&surveyed->problem, self->arena, open_segment(surveyed, self, error),
                               error));
        survey->is_provisional |= surveyed->problem.status == VB_IO;
        if (surveyed->entry.stale && !surveyed->problem.text) {
            surveyed->problem.text =
                vb_arena_format(self->arena, "the index is stale: %s", surveyed->entry.stale);
            VB_TRY_ALLOC(surveyed->problem.text, error);
        }
    }
    return VB_OK;
}

/* Jobs that raced can leave a file in two segments. The better one gets it, and the same one every
 * time, so that the other is dropped once it serves nothing. */
static int better_first(const void *left, const void *right, void *model)
{
    const vb_surveyed_segment *a = *(vb_surveyed_segment *const *)left;
    const vb_surveyed_segment *b = *(vb_surveyed_segment *const *)right;
    int order = (a->problem.text != NULL) - (b->problem.text != NULL);
    if (!order)
        order = vb_model_is(&b->entry.model, model) - vb_model_is(&a->entry.model, model);
    if (!order)
        order = (a->entry.rows < b->entry.rows) - (a->entry.rows > b->entry.rows);
    return order ? order : (a > b) - (a < b);
}

static void claim_files(vb_surveyed_segment *surveyed, vb_survey *survey,
                        const vb_file_identity *files, const vb_map *positions)
{
    const vb_file_list *list = &surveyed->segment->files;
    surveyed->entry.served_files = surveyed->entry.served_rows = 0;
    for (size_t i = 0; i < list->count; i++) {
        const vb_listed_file *listed = &list->items[i];
        const vb_map_entry *found = vb_map_find(positions, vb_bytes_of_text(listed->identity.path));
        size_t live = found ? (size_t)found->number : VB_NOT_SERVED;
        bool serves = found && !survey->files[live].segment &&
                      vb_file_identity_equal(&listed->identity, &files[live]);
        surveyed->live_files[i] = serves ? live : VB_NOT_SERVED;
        if (!serves)
            continue;
        survey->files[live] = (vb_surveyed_file){surveyed, listed};
        surveyed->entry.served_files++;
        surveyed->entry.served_rows += listed->identity.rows;
    }
}

static vb_status assign_files(vb_survey *survey, surveyor *self, const vb_file_identity *files,
                              vb_error *error)
{
    vb_map positions = {0};
    for (size_t i = 0; i < survey->file_count; i++) {
        vb_map_entry *entry =
            vb_map_entry_for(&positions, &self->scratch, vb_bytes_of_text(files[i].path));
        VB_TRY_ALLOC(entry, error);
        entry->number = (int64_t)i;
    }
    vb_surveyed_segment **order =
        VB_NEW_ARRAY(&self->scratch, vb_surveyed_segment *, survey->segment_count);
    VB_TRY_ALLOC(order, error);
    for (size_t i = 0; i < survey->segment_count; i++)
        order[i] = &survey->segments[i];
    qsort_r((void *)order, survey->segment_count, sizeof(vb_surveyed_segment *), better_first,
            &survey->model);
    for (size_t i = 0; i < survey->segment_count; i++) {
        if (!order[i]->segment)
            continue;
        order[i]->live_files = VB_NEW_ARRAY(self->arena, size_t, order[i]->segment->files.count);
        VB_TRY_ALLOC(order[i]->live_files, error);
        claim_files(order[i], survey, files, &positions);
    }
    return VB_OK;
}

vb_status vb_survey_index(vb_survey *out, vb_arena *arena, const vb_index_entry *index,
                          const vb_file_identity *files, size_t file_count,
                          const vb_survey_options *options, vb_error *error)
{
    *out = (vb_survey){
        .model = index->model,
        .segments = VB_NEW_ARRAY(arena, vb_surveyed_segment, index->segments.count),
        .segment_count = index->segments.count,
        .files = VB_NEW_ARRAY(arena, vb_surveyed_file, file_count),
        .file_count = file_count,
    };
    VB_TRY_ALLOC(out->segments && out->files, error);
    surveyor self = {.arena = arena, .options = options};
    vb_status status = open_segments(out, &self, index, error);
    if (status == VB_OK && out->segment_count)
        status = assign_files(out, &self, files, error);
    vb_arena_release(&self.scratch);
    return status;
}

static vb_status find_index(const vb_index_entry **out, vb_problem *problem, vb_arena *arena,
                            vb_binding binding, const vb_survey_options *options, vb_error *error)
{
    const vb_vector_definition *definition = options->definition;
    vb_root root = {0};
    if (definition->generation && binding.root)
        VB_TRY(vb_problem_note(problem, arena,
                               vb_root_load(&root, arena, options->store, binding.root, error),
                               error));
    *out = vb_root_find(&root, definition->field->id, definition->generation);
    if (!*out && !problem->text)
        problem->text = definition->generation ? "this snapshot has no index of the column"
                                               : "the column has no index";
    return VB_OK;
}

vb_status vb_survey_plan(vb_survey *out, vb_arena *arena, const vb_plan *plan, vb_binding binding,
                         const vb_survey_options *options, vb_error *error)
{
    const vb_index_entry *index;
    vb_problem problem = {0};
    VB_TRY(find_index(&index, &problem, arena, binding, options, error));
    vb_file_identity *files = vb_arena_alloc(arena, plan->file_count, sizeof *files);
    VB_TRY_ALLOC(files, error);
    for (size_t i = 0; i < plan->file_count; i++)
        files[i] = vb_file_identity_of(plan->files[i].data, plan->files[i].snapshot_id);
    VB_TRY(vb_survey_index(out, arena, index ? index : &(vb_index_entry){0}, files,
                           plan->file_count, options, error));
    out->version = index ? binding.version : 0;
    out->problem = problem;
    out->is_provisional |= problem.status == VB_IO;
    return VB_OK;
}

const char *vb_survey_cause(const vb_survey *survey, size_t file)
{
    if (survey->problem.text)
        return survey->problem.text;
    if (survey->files[file].segment)
        return survey->files[file].segment->problem.text;
    /* Which files an unreadable segment held is not known, so it is blamed for all that are left.
     */
    for (size_t i = 0; i < survey->segment_count; i++) {
        if (!survey->segments[i].segment)
            return survey->segments[i].problem.text;
    }
    return "not indexed yet";
}
