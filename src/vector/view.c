#include "vector/view.h"

#include "iceberg/write/picks.h"
#include "io/local.h"

enum {
    SCOPE_BYTES = 32 << 20,
};

typedef struct vb_live_rows {
    vb_shared shared;
    vb_selection selection;
} vb_live_rows;

static bool texts_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool vb_view_key_equal(const vb_view_key *a, const vb_view_key *b)
{
    return a->metadata == b->metadata && a->snapshot == b->snapshot && a->schema == b->schema &&
           a->dimension == b->dimension && a->is_exact == b->is_exact &&
           texts_equal(a->column, b->column) && texts_equal(a->metric, b->metric);
}

static vb_status keep_key(vb_view *view, const vb_view_key *key, vb_error *error)
{
    view->key = *key;
    view->key.column = key->column ? vb_arena_strdup(&view->shared.arena, key->column) : NULL;
    view->key.metric = key->metric ? vb_arena_strdup(&view->shared.arena, key->metric) : NULL;
    VB_TRY_ALLOC((view->key.column || !key->column) && (view->key.metric || !key->metric), error);
    return VB_OK;
}

static vb_status list_plain_columns(vb_view *view, const vb_vector_definitions *definitions,
                                    vb_error *error)
{
    const vb_field *root = &view->plan->schema->root;
    vb_field *plain = &view->plain_columns;
    *plain = *root;
    plain->children = VB_NEW_ARRAY(&view->shared.arena, vb_field, root->child_count);
    plain->child_count = 0;
    VB_TRY_ALLOC(plain->children, error);
    for (size_t i = 0; i < root->child_count; i++) {
        if (&root->children[i] != view->definition.field &&
            !vb_vector_definition_of(definitions, root->children[i].id))
            plain->children[plain->child_count++] = root->children[i];
    }
    return VB_OK;
}

/* Gives `unusable` a reason if the search cannot use whatever index the column has. */
static vb_status choose_column(vb_view *view, const char **unusable, vb_error *error)
{
    vb_arena *arena = &view->shared.arena;
    const vb_view_key *key = &view->key;
    vb_vector_definition *definition = &view->definition;
    vb_vector_definitions definitions;
    VB_TRY(vb_vector_definitions_read(&definitions, arena, &key->metadata->properties, key->schema,
                                      error));
    VB_TRY(vb_vector_definition_choose(definition, &definitions, key->schema, key->column, error));
    if (definition->dimension && definition->dimension != key->dimension)
        return VB_FAIL(error, VB_INVALID_INPUT, "the query has %zu values, but \"%s\" has %zu",
                       key->dimension, definition->field->name, definition->dimension);
    if (key->dimension == 0 || key->dimension > VB_MAX_DIMENSION)
        return VB_FAIL(error, VB_INVALID_INPUT, "the query has %zu values; it needs 1 to %d",
                       key->dimension, VB_MAX_DIMENSION);
    definition->dimension = key->dimension;

    vb_metric indexed = definition->metric;
    if (key->metric)
        VB_TRY(vb_metric_parse(&definition->metric, key->metric, error));
    *unusable = key->is_exact ? "an exact search was asked for" : NULL;
    if (!key->is_exact && definition->generation && definition->metric != indexed) {
        *unusable = vb_arena_format(arena, "the index is for %s, not %s", vb_metric_name(indexed),
                                    vb_metric_name(definition->metric));
        VB_TRY_ALLOC(*unusable, error);
    }
    return list_plain_columns(view, &definitions, error);
}

static vb_status survey(vb_view *view, const char *unusable, vb_cache_budget *budget,
                        const vb_view *const *earlier, size_t earlier_count, vb_error *error)
{
    vb_arena *arena = &view->shared.arena;
    const vb_plan *plan = view->plan;
    const vb_survey *surveys[VB_RECENT_COUNT];
    vb_index_store store;
    vb_survey_options options = {&store, &view->definition, VB_SURVEY_OPEN, budget, surveys, 0,
                                 NULL};
    for (size_t i = 0; i < VB_MIN(earlier_count, VB_COUNT(surveys)); i++)
        surveys[options.earlier_count++] = &earlier[i]->survey;
    VB_TRY(vb_index_store_of(&store, arena, plan->io, plan->metadata, error));
    vb_binding binding = unusable ? (vb_binding){0} : vb_binding_at(plan->metadata, plan->snapshot);
    VB_TRY(vb_survey_plan(&view->survey, arena, plan, binding, &options, error));
    if (unusable)
        view->survey.problem.text = unusable;
    return VB_OK;
}

static vb_file_cache *earlier_cache(const vb_view *view, const vb_planned_file *file,
                                    const vb_view *earlier)
{
    if (earlier->plan->schema->id != view->plan->schema->id ||
        earlier->definition.field->id != view->definition.field->id ||
        earlier->definition.dimension != view->definition.dimension)
        return NULL;
    const vb_planned_file *found = vb_plan_find_same(earlier->plan, file);
    return found ? vb_shared_retain(earlier->files[found - earlier->plan->files].cache) : NULL;
}

static vb_status list_files(vb_view *view, vb_cache_budget *budget, const vb_view *const *earlier,
                            size_t earlier_count, vb_error *error)
{
    const vb_plan *plan = view->plan;
    if (plan->file_count >> (64 - VB_ROW_BITS) || plan->row_count >> VB_ROW_BITS)
        return VB_FAIL(error, VB_UNSUPPORTED, "a search takes up to 2^%d files and 2^%d rows",
                       64 - VB_ROW_BITS, VB_ROW_BITS);
    view->files = VB_NEW_ARRAY(&view->shared.arena, vb_cached_file, plan->file_count);
    VB_TRY_ALLOC(view->files, error);
    for (size_t i = 0; i < plan->file_count; i++) {
        vb_file_cache *cache = NULL;
        for (size_t j = 0; !cache && j < earlier_count; j++)
            cache = earlier_cache(view, &plan->files[i], earlier[j]);
        if (!cache)
            cache = vb_file_cache_new(plan->schema, &view->definition,
                                      vb_span_bytes_within(budget->total), budget);
        VB_TRY_ALLOC(vb_shared_give(&view->shared.arena, cache), error);
        view->files[i] =
            (vb_cached_file){cache, {plan, &plan->files[i], view->survey.files[i].listed}};
    }
    view->is_remote = plan->file_count && !vb_local_path(plan->files[0].data->path);
    return VB_OK;
}

static void release_live_rows(void *resource)
{
    const vb_view *view = resource;
    for (size_t i = 0; i < view->plan->file_count; i++)
        vb_shared_release(view->live_rows[i]);
}

vb_status vb_view_live_rows(vb_selection *out, const vb_view *view, size_t file, vb_error *error)
{
    const vb_planned_file *planned = &view->plan->files[file];
    *out = (vb_selection){.count = planned->data->record_count};
    if (planned->delete_count == 0)
        return VB_OK;
    const vb_live_rows *kept = atomic_load(&view->live_rows[file]);
    if (!kept) {
        vb_live_rows *live = VB_NEW_SHARED(vb_live_rows);
        VB_TRY_ALLOC(live, error);
        vb_status status =
            vb_select_rows(&live->selection, &live->shared.arena, view->plan, planned, NULL, error);
        if (status == VB_OK && atomic_compare_exchange_strong(&view->live_rows[file], &kept, live))
            kept = live;
        else
            vb_shared_release(live);
        VB_TRY(status);
    }
    *out = kept->selection;
    return VB_OK;
}

static vb_status open_view(vb_view *view, const vb_view_key *key, vb_cache_budget *budget,
                           const vb_view *const *earlier, size_t earlier_count, vb_error *error)
{
    VB_TRY_ALLOC(vb_plan_hold(&view->shared.arena, view->plan), error);
    view->live_rows =
        vb_arena_zeroed(&view->shared.arena, view->plan->file_count, sizeof *view->live_rows);
    VB_TRY_ALLOC(view->live_rows && vb_arena_defer(&view->shared.arena, release_live_rows, view),
                 error);
    view->scopes = vb_recent_new(&view->shared.arena, SCOPE_BYTES);
    VB_TRY_ALLOC(view->scopes, error);
    VB_TRY(keep_key(view, key, error));
    const char *unusable;
    VB_TRY(choose_column(view, &unusable, error));
    VB_TRY(survey(view, unusable, budget, earlier, earlier_count, error));
    return list_files(view, budget, earlier, earlier_count, error);
}

vb_status vb_view_open(const vb_view **out, const vb_view_key *key, const vb_plan *plan,
                       vb_cache_budget *budget, const vb_view *const *earlier, size_t earlier_count,
                       vb_error *error)
{
    vb_view *view = VB_NEW_SHARED(vb_view);
    VB_TRY_ALLOC(view, error);
    view->plan = plan;
    vb_status status = open_view(view, key, budget, earlier, earlier_count, error);
    *out = vb_shared_if_ok(view, status);
    return status;
}

size_t vb_view_threads(const vb_view *view, const vb_run *run)
{
    size_t threads = vb_run_threads(run);
    return view->is_remote && run->threads == 0 ? VB_MAX(threads, (size_t)VB_REMOTE_THREADS)
                                                : threads;
}

vb_run vb_view_run(const vb_view *view, const vb_run *run, double worthwhile)
{
    vb_run limited = *run;
    if (!view->is_remote && worthwhile < 2) {
        limited.threads = 1;
        return limited;
    }
    double threads = (double)vb_view_threads(view, run);
    limited.threads = (int)(view->is_remote ? threads : VB_MIN(threads, worthwhile));
    return limited;
}
