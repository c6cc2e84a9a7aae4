#include "vector/join.h"

enum {
    FIRST_K = 16, /* when all matches are wanted; a row that has more is searched again */
    K_GROWTH = 8,
    NEIGHBOURS_AT_A_TIME = 1 << 16,
};

/* Left rows that are to be searched for `k` matches. */
typedef struct join_round {
    float *queries;
    uint64_t *ids;
    size_t count;
    size_t done;
    size_t k;
} join_round;

struct vb_join {
    vb_join_request request;
    size_t file;
    size_t span;
    size_t spans_passed;
    int64_t rows_done;
    vb_arena span_arena;
    join_round round;
    join_round next_round; /* of the rows whose matches filled `k` */
};

static void release_join(void *join)
{
    vb_arena_release(&((vb_join *)join)->span_arena);
}

vb_join *vb_join_new(vb_arena *arena, const vb_join_request *request)
{
    vb_join *join = VB_NEW(arena, vb_join);
    if (!join || !vb_arena_defer(arena, release_join, join))
        return NULL;
    join->request = *request;
    return join;
}

static void add_query(join_round *to, const float *vector, uint64_t id, size_t dimension)
{
    memmove(to->queries + to->count * dimension, vector, dimension * sizeof *vector);
    to->ids[to->count++] = id;
}

/* The next round overwrites the rows of this one that are done. */
static void start_round(vb_join *join, join_round round)
{
    join->round = round;
    join->next_round = (join_round){round.queries, round.ids, .k = round.k * K_GROWTH};
}

static vb_status read_span(vb_join *join, const vb_cached_file *file, vb_error *error)
{
    const vb_join_request *request = &join->request;
    const vb_vector_definition *definition = &request->right.view->definition;
    vb_arena *arena = &join->span_arena;
    vb_arena_reset(arena);
    const vb_page *page;
    VB_TRY(vb_file_span(&page, arena, file, join->span, error));
    const vb_vectors *vectors = &page->vectors;
    join_round round = {
        .queries = vb_arena_alloc(arena, vectors->count, vectors->dimension * sizeof(float)),
        .ids = vb_arena_alloc(arena, vectors->count, sizeof(uint64_t)),
        .k = request->right.k == SIZE_MAX ? FIRST_K : request->right.k + request->is_same_table};
    VB_TRY_ALLOC(round.queries && round.ids, error);
    for (size_t i = 0; i < vectors->count; i++) {
        int64_t row = page->first_row + (int64_t)vb_vectors_row(vectors, i);
        const float *vector = vectors->values + i * vectors->dimension;
        if (vb_scope_holds(request->left_scope, join->file, row) &&
            vb_vector_usable(definition->metric, vector, vectors->dimension))
            add_query(&round, vector, vb_row_id(join->file, row), vectors->dimension);
    }
    join->rows_done += (int64_t)round.count;
    start_round(join, round);
    return vb_run_report(request->right.run, "joining", join->rows_done, request->left_scope->rows,
                         error);
}

/* Leaves the round without work only at the end. */
static vb_status find_work(vb_join *join, vb_error *error)
{
    const vb_view *view = join->request.left_view;
    if (join->round.done == join->round.count && join->next_round.count)
        start_round(join, join->next_round);
    while (join->round.done == join->round.count && join->file < view->plan->file_count) {
        size_t spans = 0;
        if (join->request.left_scope->files[join->file].count)
            VB_TRY(vb_file_span_count(&spans, &view->files[join->file], error));
        if (join->span == spans) {
            join->file++;
            join->span = 0;
            continue;
        }
        if (join->spans_passed++ % join->request.part_count == join->request.part)
            VB_TRY(read_span(join, &view->files[join->file], error));
        join->span++;
    }
    return VB_OK;
}

static vb_status pair_up(vb_pairs_found *out, vb_arena *arena, const vb_join_request *request,
                         uint64_t id, const vb_neighbour *found, size_t count, vb_error *error)
{
    for (size_t i = 0, given = 0; i < count && given < request->right.k; i++) {
        if ((request->is_same_table && found[i].id == id) ||
            (request->gives_pairs_once && found[i].id < id))
            continue;
        VB_TRY_ALLOC(VB_PUSH(arena, &out->left, (vb_neighbour){id, found[i].distance}), error);
        VB_TRY_ALLOC(VB_PUSH(arena, &out->right, found[i]), error);
        given++;
    }
    return VB_OK;
}

static vb_status search_some(vb_pairs_found *out, vb_arena *arena, vb_join *join,
                             vb_workspace *workspace, vb_error *error)
{
    const vb_join_request *request = &join->request;
    join_round *round = &join->round;
    size_t dimension = request->right.view->definition.dimension;
    vb_question question = request->right;
    question.k = round->k;
    question.queries = round->queries + round->done * dimension;
    question.query_count =
        VB_CLAMP(NEIGHBOURS_AT_A_TIME / round->k, 1U, round->count - round->done);
    vb_answer answer;
    VB_TRY(vb_search(&answer, workspace, &question, error));

    for (size_t i = 0; i < question.query_count; i++, round->done++) {
        uint64_t id = round->ids[round->done];
        size_t count = answer.nearest.counts[i];
        if (request->right.k == SIZE_MAX && count == round->k)
            add_query(&join->next_round, question.queries + i * dimension, id, dimension);
        else
            VB_TRY(pair_up(out, arena, request, id,
                           answer.nearest.neighbours + i * answer.nearest.k, count, error));
    }
    return VB_OK;
}

vb_status vb_join_next(vb_pairs_found *out, vb_arena *arena, vb_join *join, vb_error *error)
{
    vb_searcher *searcher = join->request.right.searcher;
    VB_TRY(find_work(join, error));
    *out = (vb_pairs_found){.is_end = join->round.done == join->round.count};
    if (out->is_end)
        return VB_OK;
    vb_workspace *workspace = vb_workspace_take(searcher);
    VB_TRY_ALLOC(workspace, error);
    vb_status status = search_some(out, arena, join, workspace, error);
    vb_workspace_give_back(searcher, workspace);
    return status;
}
