#include "vector/join.h"

#include "vector/picking.h"

enum {
    FIRST_K = 16, /* when all matches are wanted; a row that has more is searched again */
    K_GROWTH = 8,
    QUERY_BYTES = 2 << 20, /* at least, unless the rows end */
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
    vb_span_place place;
    uint64_t first_id; /* of the part's rows */
    uint64_t end_id;
    int64_t rows_done;
    vb_arena scratch;
    vb_buffer queries; /* these two hold both rounds */
    vb_buffer ids;
    join_round round;
    join_round next_round; /* of the rows whose matches filled `k` */
};

static void release_join(void *resource)
{
    vb_join *join = resource;
    vb_arena_release(&join->scratch);
    vb_buffer_release(&join->queries);
    vb_buffer_release(&join->ids);
}

/* The first row of a part. It depends on the rows alone, so that processes agree on it. */
static uint64_t start_of_part(const vb_join_request *request, size_t part)
{
    const vb_plan *plan = request->left_view->plan;
    const vb_scope *scope = request->left_scope;
    int64_t before = (int64_t)((vb_int128)scope->rows * part / request->part_count);
    size_t file = 0;
    for (; file < plan->file_count && before >= scope->files[file].count; file++)
        before -= scope->files[file].count;
    if (file == plan->file_count || !scope->files[file].bits)
        return vb_row_id(file, before);
    int64_t row = 0;
    for (; before > 0; row++)
        before -= vb_scope_holds(scope, file, row);
    return vb_row_id(file, row);
}

vb_join *vb_join_new(vb_arena *arena, const vb_join_request *request)
{
    vb_join *join = VB_NEW(arena, vb_join);
    if (!join || !vb_arena_defer(arena, release_join, join))
        return NULL;
    join->request = *request;
    join->first_id = start_of_part(request, request->part);
    join->end_id = start_of_part(request, request->part + 1);
    join->place.file = vb_row_id_file(join->first_id);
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

static vb_status gather_span(vb_join *join, vb_error *error)
{
    const vb_join_request *request = &join->request;
    const vb_vector_definition *definition = &request->right.view->definition;
    vb_picked picked;
    vb_arena_reset(&join->scratch);
    VB_TRY(vb_pick_vectors(&picked, &join->scratch, request->left_view, request->left_scope,
                           join->place, NULL, error));
    for (size_t i = 0; i < picked.count; i++) {
        if (picked.ids[i] < join->first_id || picked.ids[i] >= join->end_id ||
            !vb_vector_usable(definition->metric, picked.vectors[i], definition->dimension))
            continue;
        vb_buffer_append(&join->queries, picked.vectors[i], definition->dimension * sizeof(float));
        vb_buffer_append_u64(&join->ids, picked.ids[i]);
        join->rows_done++;
    }
    VB_TRY_ALLOC(!join->queries.failed && !join->ids.failed, error);
    return vb_run_report(request->right.run, "joining", join->rows_done, request->left_scope->rows,
                         error);
}

/* Queries that are searched together share their reads, so they are gathered across files. */
static vb_status gather_queries(vb_join *join, vb_error *error)
{
    const vb_join_request *request = &join->request;
    const vb_view *view = request->left_view;
    vb_span_place *place = &join->place;
    join->queries.size = join->ids.size = 0;
    while (join->queries.size < QUERY_BYTES && vb_row_id(place->file, 0) < join->end_id) {
        size_t spans = 0;
        if (request->left_scope->files[place->file].count)
            VB_TRY(vb_file_span_count(&spans, &view->files[place->file], error));
        if (place->span == spans) {
            *place = (vb_span_place){.file = place->file + 1};
            continue;
        }
        vb_page_run rows = vb_file_span_extent(&view->files[place->file], place->span);
        uint64_t first = vb_row_id(place->file, rows.first_row);
        if (first < join->end_id && first + rows.rows > join->first_id)
            VB_TRY(gather_span(join, error));
        place->span++;
    }
    size_t k = request->right.k == SIZE_MAX ? FIRST_K : request->right.k + request->is_same_table;
    start_round(join, (join_round){(float *)join->queries.data, (uint64_t *)join->ids.data,
                                   join->ids.size / sizeof(uint64_t), .k = k});
    return VB_OK;
}

/* Leaves the round without work only at the end. */
static vb_status find_work(vb_join *join, vb_error *error)
{
    if (join->round.done == join->round.count && join->next_round.count)
        start_round(join, join->next_round);
    return join->round.done == join->round.count ? gather_queries(join, error) : VB_OK;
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
