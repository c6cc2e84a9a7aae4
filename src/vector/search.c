#include "vector/search.h"

#include "base/clock.h"
#include "vector/probing.h"
#include "vector/scanning.h"

vb_status vb_queries_check(const float *queries, size_t count, const vb_view *view, vb_error *error)
{
    size_t dimension = view->definition.dimension;
    for (size_t i = 0; i < count; i++) {
        const float *query = queries + i * dimension;
        if (vb_vector_usable(view->definition.metric, query, dimension))
            continue;
        const char *fault = vb_vector_usable(VB_METRIC_L2, query, dimension)
                                ? "is all zeros, so it has no cosine with anything"
                                : "holds NaN or infinity";
        return count == 1 ? VB_FAIL(error, VB_INVALID_INPUT, "the query %s", fault)
                          : VB_FAIL(error, VB_INVALID_INPUT, "query %zu %s", i, fault);
    }
    return VB_OK;
}

static vb_status refuse(vb_arena *arena, const vb_route *route, vb_error *error)
{
    vb_scanned_files fallbacks = route->scans;
    fallbacks.count = route->fallbacks;
    vb_reasons reasons;
    VB_TRY(vb_reasons_of(&reasons, arena, &fallbacks, error));
    return VB_FAIL(error, VB_INDEX_UNAVAILABLE,
                   "the search was told not to scan, but would have to for %s%s", reasons.items[0],
                   reasons.count > 1 ? "; and for more" : "");
}

static vb_status probe_what_works(vb_answer *out, vb_workspace *workspace,
                                  const vb_question *question, vb_error *error)
{
    vb_arena *arena = &workspace->call;
    const char **failures = VB_NEW_ARRAY(arena, const char *, question->view->survey.segment_count);
    VB_TRY_ALLOC(failures, error);
    for (;;) {
        VB_TRY(vb_route_plan(&out->route, arena, question, failures, error));
        if (question->refuses_fallback && out->route.fallbacks)
            return refuse(arena, &out->route, error);
        memset(out->nearest.counts, 0, question->query_count * sizeof *out->nearest.counts);
        if (out->route.probes.count == 0 || question->query_count == 0)
            return VB_OK;
        size_t failed = VB_NO_SEGMENT;
        vb_status status = vb_probe_index(&out->nearest, &out->effort, &failed, workspace, question,
                                          &out->route, error);
        if (status == VB_OK || failed == VB_NO_SEGMENT)
            return status;
        vb_problem problem;
        vb_error_prefix(error, "%s", question->view->survey.segments[failed].segment->name);
        VB_TRY(vb_problem_note(&problem, arena, status, error));
        failures[failed] = problem.text;
    }
}

static void drop_distant(vb_nearest *nearest, const vb_question *question)
{
    for (size_t query = 0; query < question->query_count; query++) {
        const vb_neighbour *found = nearest->neighbours + query * nearest->k;
        while (nearest->counts[query] &&
               found[nearest->counts[query] - 1].distance > (float)question->max_distance)
            nearest->counts[query]--;
    }
}

vb_status vb_search(vb_answer *out, vb_workspace *workspace, const vb_question *question,
                    vb_error *error)
{
    vb_question bounded = *question;
    bounded.k = VB_MIN(question->k, (size_t)VB_MAX(question->scope->rows, 1));
    *out = (vb_answer){.nearest.k = bounded.k};
    vb_nearest *nearest = &out->nearest;
    nearest->neighbours =
        vb_arena_alloc(&workspace->call, question->query_count, bounded.k * sizeof(vb_neighbour));
    nearest->counts = vb_arena_alloc(&workspace->call, question->query_count, sizeof(size_t));
    VB_TRY_ALLOC(nearest->neighbours && nearest->counts, error);

    VB_TRY(probe_what_works(out, workspace, &bounded, error));
    if (out->route.scans.count && question->query_count) {
        int64_t started = vb_clock_steady_ns();
        VB_TRY(vb_scan_files(nearest, &workspace->call, &bounded, &out->route, error));
        out->effort.scan_ns = vb_clock_steady_ns() - started;
    }
    drop_distant(nearest, question);
    return VB_OK;
}
