#include "vector/scope.h"

#include "vector/matching.h"

enum {
    ROWS_FOR_A_THREAD = 1 << 18,
    ROWS_LIKE_A_FILE = 1 << 12,   /* take as long as a file of no rows */
    LARGEST_KEPT_KEY = 256 << 10, /* scopes lie outside the cache's budget */
};

static bool has_key(const void *item, const void *key)
{
    return vb_bytes_equal(((const vb_scope *)item)->key, *(const vb_bytes *)key);
}

const vb_scope *vb_scope_find(const vb_view *view, vb_bytes key)
{
    return vb_recent_find(view->scopes, has_key, &key);
}

typedef struct selector {
    vb_scope *scope;
    const vb_view *view;
    const vb_expr *filter;
    vb_arena *arenas; /* one for each worker */
} selector;

static vb_status select_file(void *context, size_t file, size_t worker, vb_error *error)
{
    const selector *self = context;
    return vb_match_rows(&self->scope->files[file], &self->arenas[worker], self->view, file,
                         self->filter, error);
}

static vb_status select_files(vb_scope *scope, const vb_view *view, const vb_expr *filter,
                              const vb_run *run, vb_error *error)
{
    vb_arena *arena = &scope->shared.arena;
    size_t workers = vb_run_threads(run);
    selector self = {scope, view, filter, VB_NEW_ARRAY(arena, vb_arena, workers)};
    scope->files = VB_NEW_ARRAY(arena, vb_selection, view->plan->file_count);
    VB_TRY_ALLOC(self.arenas && scope->files, error);
    vb_status status =
        vb_run_tasks(run, "selecting rows", view->plan->file_count, select_file, &self, error);
    for (size_t i = 0; i < workers; i++)
        vb_arena_absorb(arena, &self.arenas[i]);
    return status;
}

static vb_status mask_segment(vb_ann_part *out, vb_scope *scope,
                              const vb_surveyed_segment *surveyed, vb_error *error)
{
    const vb_file_list *files = &surveyed->segment->files;
    *out = (vb_ann_part){.segment = surveyed->segment->ann};
    for (size_t i = 0; i < files->count; i++) {
        if (surveyed->live_files[i] != VB_NOT_SERVED)
            out->allowed_count += (uint64_t)scope->files[surveyed->live_files[i]].count;
    }
    if (out->allowed_count == 0 || out->allowed_count == vb_file_list_rows(files))
        return VB_OK;

    uint8_t *allowed = vb_bits_new(&scope->shared.arena, vb_file_list_rows(files), false);
    VB_TRY_ALLOC(allowed, error);
    for (size_t i = 0; i < files->count; i++) {
        if (surveyed->live_files[i] == VB_NOT_SERVED)
            continue;
        const vb_listed_file *file = &files->items[i];
        const vb_selection *selection = &scope->files[surveyed->live_files[i]];
        if (selection->bits)
            vb_bits_copy(allowed, file->first_ordinal, selection->bits, 0,
                         (size_t)file->identity.rows);
        else
            vb_bits_fill(allowed, file->first_ordinal, (size_t)selection->count, true);
    }
    out->allowed = allowed;
    return VB_OK;
}

static vb_status fill_scope(vb_scope *scope, const vb_view *view, vb_bytes key,
                            const vb_expr *filter, const vb_run *run, vb_error *error)
{
    vb_arena *arena = &scope->shared.arena;
    const vb_survey *survey = &view->survey;
    scope->key = vb_bytes_of(vb_arena_copy(arena, key.data, key.size), key.size);
    scope->is_filtered = filter != NULL;
    scope->parts = VB_NEW_ARRAY(arena, vb_ann_part, survey->segment_count);
    VB_TRY_ALLOC(scope->key.data && scope->parts, error);
    double work = (double)view->plan->row_count + (double)survey->file_count * ROWS_LIKE_A_FILE;
    const vb_run reading = vb_view_run(view, run, 1 + work / ROWS_FOR_A_THREAD);
    VB_TRY(select_files(scope, view, filter, &reading, error));
    for (size_t i = 0; i < survey->file_count; i++) {
        scope->rows += scope->files[i].count;
        if (scope->files[i].count && vb_survey_cause(survey, i))
            VB_TRY_ALLOC(VB_PUSH(arena, &scope->unserved, i), error);
    }
    for (size_t i = 0; i < survey->segment_count; i++) {
        if (!survey->segments[i].problem.text)
            VB_TRY(mask_segment(&scope->parts[i], scope, &survey->segments[i], error));
    }
    return VB_OK;
}

vb_status vb_scope_open(const vb_scope **out, const vb_view *view, vb_bytes key,
                        const vb_expr *filter, const vb_run *run, vb_error *error)
{
    vb_scope *scope = VB_NEW_SHARED(vb_scope);
    VB_TRY_ALLOC(scope, error);
    vb_status status = fill_scope(scope, view, key, filter, run, error);
    *out = vb_shared_if_ok(scope, status);
    if (status == VB_OK && key.size <= LARGEST_KEPT_KEY)
        vb_recent_add(view->scopes, scope, NULL);
    return status;
}
