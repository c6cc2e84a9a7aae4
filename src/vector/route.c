#include "vector/route.h"

#include "base/map.h"

/* Rows that lie apart take longer to compare than those that a scan streams through. */
static const double SCATTERED_ROW_COST = 1.5;

static vb_status scan_segment(vb_route *route, vb_arena *arena, const vb_question *question,
                              size_t segment, const char *cause, vb_error *error)
{
    const vb_surveyed_segment *surveyed = &question->view->survey.segments[segment];
    for (size_t i = 0; i < surveyed->segment->files.count; i++) {
        size_t file = surveyed->live_files[i];
        if (file != VB_NOT_SERVED && question->scope->files[file].count)
            VB_TRY_ALLOC(VB_PUSH(arena, &route->scans, (vb_scanned_file){file, cause}), error);
    }
    return VB_OK;
}

static vb_status probe_segment(vb_route *route, vb_arena *arena, const vb_question *question,
                               size_t segment, vb_error *error)
{
    const vb_model *model = question->view->survey.segments[segment].segment->model;
    size_t found = 0;
    while (found < route->probes.count && route->probes.items[found].model != model)
        found++;
    if (found == route->probes.count)
        VB_TRY_ALLOC(VB_PUSH(arena, &route->probes, (vb_probe){.model = model}), error);
    vb_probe *probe = &route->probes.items[found];
    VB_TRY_ALLOC(VB_PUSH(arena, &probe->parts, question->scope->parts[segment]), error);
    VB_TRY_ALLOC(VB_PUSH(arena, &probe->segments, segment), error);
    probe->query = (vb_ann_query){.parts = probe->parts.items,
                                  .part_count = probe->parts.count,
                                  .k = question->k,
                                  .recall = question->recall,
                                  .skip_refinement = question->view->is_remote};
    return VB_OK;
}

static bool is_scan_cheaper(const vb_probe *probe)
{
    double rows = 0;
    for (size_t i = 0; i < probe->parts.count; i++)
        rows += (double)probe->parts.items[i].allowed_count;
    return rows * SCATTERED_ROW_COST < probe->model->algorithm->cost(&probe->query);
}

static vb_status scan_where_cheaper(vb_route *route, vb_arena *arena, const vb_question *question,
                                    vb_error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < route->probes.count; i++) {
        const vb_probe *probe = &route->probes.items[i];
        if (!is_scan_cheaper(probe)) {
            route->probes.items[kept++] = *probe;
            continue;
        }
        for (size_t j = 0; j < probe->segments.count; j++)
            VB_TRY(scan_segment(route, arena, question, probe->segments.items[j],
                                "so few rows match the filter that comparing them all is quicker",
                                error));
    }
    route->probes.count = kept;
    return VB_OK;
}

vb_status vb_route_plan(vb_route *out, vb_arena *arena, const vb_question *question,
                        const char *const *failures, vb_error *error)
{
    const vb_survey *survey = &question->view->survey;
    const vb_scope *scope = question->scope;
    *out = (vb_route){0};
    for (size_t i = 0; i < scope->unserved.count; i++) {
        size_t file = scope->unserved.items[i];
        VB_TRY_ALLOC(
            VB_PUSH(arena, &out->scans, (vb_scanned_file){file, vb_survey_cause(survey, file)}),
            error);
    }
    for (size_t i = 0; i < survey->segment_count; i++) {
        if (scope->parts[i].allowed_count == 0)
            continue;
        VB_TRY(failures[i] ? scan_segment(out, arena, question, i, failures[i], error)
                           : probe_segment(out, arena, question, i, error));
    }
    out->fallbacks = question->view->key.is_exact ? 0 : out->scans.count;
    out->has_index = out->probes.count || (!out->scans.count && !survey->problem.text);
    return scope->is_filtered ? scan_where_cheaper(out, arena, question, error) : VB_OK;
}

vb_status vb_reasons_of(vb_reasons *out, vb_arena *arena, const vb_scanned_files *scans,
                        vb_error *error)
{
    *out = (vb_reasons){0};
    vb_map files = {0};
    for (size_t i = 0; i < scans->count; i++) {
        vb_map_entry *entry =
            vb_map_entry_for(&files, arena, vb_bytes_of_text(scans->items[i].cause));
        VB_TRY_ALLOC(entry, error);
        entry->number++;
    }
    for (size_t i = 0; i < files.entries.count; i++) {
        const vb_map_entry *entry = &files.entries.items[i];
        const char *reason =
            vb_arena_format(arena, "%lld file%s: %.*s", (long long)entry->number,
                            entry->number == 1 ? "" : "s", VB_BYTES_ARGS(entry->key));
        VB_TRY_ALLOC(reason && VB_PUSH(arena, out, reason), error);
    }
    return VB_OK;
}
