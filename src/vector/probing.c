#include "vector/probing.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "vector/row_pages.h"

enum {
    FEWEST_QUERIES_FOR_A_TASK = 16,
    MOST_QUERIES_FOR_A_TASK = 1024,
    MOST_NEIGHBOURS_FOR_A_TASK = 1 << 17,
    SMALL_TASKS_FOR_A_THREAD = 2,
    SMALL_TASKS_IN_A_LARGE = 10,
    MOST_TO_SORT_BY_INSERTION = 64,
};

typedef struct prober {
    _Alignas(64) vb_workspace *workspace; /* aligned, as each thread has one beside the others */
    vb_search_work effort;
    size_t failed_segment;
} prober;

/* A task's queries share their reads of the lists, so most tasks are large. Some queries are harder
 * than others, so small tasks come last, for the threads to end together. */
typedef struct task_sizes {
    size_t large;
    size_t large_count;
    size_t small;
} task_sizes;

typedef struct probing {
    vb_nearest *nearest;
    const vb_question *question;
    const vb_route *route;
    prober *probers;
    task_sizes sizes;
    const vb_run *spare_threads; /* NULL if they all have queries */
} probing;

typedef struct candidates {
    vb_neighbour *rows;
    size_t count;
} candidates;

static int64_t now_if_timed(const vb_question *question)
{
    return question->is_timed ? vb_clock_steady_ns() : 0;
}

/* The index is not trusted to have kept to the scope. */
static vb_status locate(candidates *found, vb_arena *arena, const vb_question *question,
                        const vb_probe *probe, const vb_ann_result *result, vb_error *error)
{
    vb_neighbour *rows = vb_arena_alloc(arena, found->count + result->count, sizeof *rows);
    VB_TRY_ALLOC(rows, error);
    if (found->count)
        memcpy(rows, found->rows, found->count * sizeof *rows);
    found->rows = rows;
    for (size_t i = 0; i < result->count; i++) {
        vb_ann_candidate candidate = result->candidates[i];
        const vb_surveyed_segment *surveyed =
            &question->view->survey.segments[probe->segments.items[candidate.part]];
        const uint32_t *first_ordinals = surveyed->segment->first_ordinals;
        size_t listed = vb_segment_file_of(surveyed->segment, candidate.ordinal);
        size_t file = surveyed->live_files[listed];
        int64_t row = candidate.ordinal - first_ordinals[listed];
        if (file != VB_NOT_SERVED && candidate.ordinal < first_ordinals[listed + 1] &&
            vb_scope_holds(question->scope, file, row))
            rows[found->count++].id = vb_row_id(file, row);
    }
    return VB_OK;
}

/* Adds to each of `found` the candidates of a query from `first` on. */
static vb_status propose(candidates *found, prober *self, const probing *all, size_t first,
                         size_t count, vb_error *error)
{
    const vb_question *question = all->question;
    const float *queries = question->queries + first * question->view->definition.dimension;
    vb_arena *arena = &self->workspace->query;
    vb_ann_result *results = vb_arena_alloc(arena, count, sizeof *results);
    VB_TRY_ALLOC(results, error);
    for (size_t i = 0; i < all->route->probes.count; i++) {
        const vb_probe *probe = &all->route->probes.items[i];
        const vb_ann_algorithm *algorithm = probe->model->algorithm;
        vb_ann_scratch *scratch = vb_workspace_scratch(self->workspace, algorithm);
        VB_TRY_ALLOC(scratch, error);
        vb_status status =
            algorithm->search_batch(results, scratch, &probe->query, queries, count, error);
        if (status != VB_OK) {
            if (!vb_failure_is_fatal(status))
                self->failed_segment = probe->segments.items[results->failed_part];
            return status;
        }
        for (size_t j = 0; j < count; j++) {
            self->effort.cells_probed += (int64_t)results[j].cells_probed;
            self->effort.codes_scanned += (int64_t)results[j].rows_scanned;
            self->effort.rows_refined += (int64_t)results[j].rows_refined;
            VB_TRY(locate(&found[j], arena, question, probe, &results[j], error));
        }
    }
    return VB_OK;
}

/* Appends those of `rows` that have a distance to `verified`, which may overlap them. */
static vb_status verify_some(candidates *verified, vb_arena *scratch, const probing *all,
                             const float *query, const vb_neighbour *rows, size_t count,
                             vb_error *error)
{
    const vb_view *view = all->question->view;
    const vb_column_page *pages[VB_ROWS_AT_A_TIME];
    const void *vectors[VB_ROWS_AT_A_TIME];
    uint64_t ids[VB_ROWS_AT_A_TIME];
    float distances[VB_ROWS_AT_A_TIME];
    VB_TRY(vb_row_pages(pages, scratch, view, VB_VECTORS, rows, count, all->spare_threads, error));
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        ids[present] = rows[i].id;
        vectors[present] = vb_page_vector(pages[i], vb_row_id_row(rows[i].id));
        present += vectors[present] != NULL;
    }
    vb_distances(distances, view->definition.metric, query, vectors, present,
                 view->definition.dimension);
    for (size_t i = 0; i < present; i++) {
        if (!isnan(distances[i]))
            verified->rows[verified->count++] = (vb_neighbour){ids[i], distances[i]};
    }
    return VB_OK;
}

static vb_status verify(candidates *found, const probing *all, const float *query, vb_error *error)
{
    candidates verified = {found->rows, 0};
    vb_status status = VB_OK;
    for (size_t first = 0; status == VB_OK && first < found->count; first += VB_ROWS_AT_A_TIME) {
        vb_arena scratch = {0};
        status = verify_some(&verified, &scratch, all, query, found->rows + first,
                             VB_MIN(found->count - first, (size_t)VB_ROWS_AT_A_TIME), error);
        vb_arena_release(&scratch);
    }
    *found = verified;
    return status;
}

static int nearer_first(const void *left, const void *right)
{
    const vb_neighbour *a = left;
    const vb_neighbour *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void sort(vb_neighbour *rows, size_t count)
{
    if (count > MOST_TO_SORT_BY_INSERTION) {
        qsort(rows, count, sizeof *rows, nearer_first);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        vb_neighbour row = rows[i];
        size_t place = i;
        for (; place > 0 && nearer_first(&row, &rows[place - 1]) < 0; place--)
            rows[place] = rows[place - 1];
        rows[place] = row;
    }
}

static vb_status answer(prober *self, const probing *all, size_t number, candidates found,
                        vb_error *error)
{
    const vb_question *question = all->question;
    const float *query = question->queries + number * question->view->definition.dimension;

    self->effort.rows_verified += (int64_t)found.count;
    VB_TRY(verify(&found, all, query, error));
    sort(found.rows, found.count);

    vb_nearest *nearest = all->nearest;
    nearest->counts[number] = VB_MIN(found.count, nearest->k);
    for (size_t i = 0; i < nearest->counts[number]; i++)
        nearest->neighbours[number * nearest->k + i] = found.rows[i];

    return VB_OK;
}

static size_t first_query(task_sizes sizes, size_t task)
{
    size_t large = VB_MIN(task, sizes.large_count);
    return large * sizes.large + (task - large) * sizes.small;
}

static vb_status answer_some(void *context, size_t task, size_t worker, vb_error *error)
{
    const probing *all = context;
    prober *self = &all->probers[worker];
    if (!self->workspace)
        self->workspace = vb_workspace_take(all->question->searcher);
    VB_TRY_ALLOC(self->workspace, error);
    size_t first = first_query(all->sizes, task);
    size_t count = VB_MIN(first_query(all->sizes, task + 1), all->question->query_count) - first;
    vb_arena_reset(&self->workspace->query);
    candidates *found = VB_NEW_ARRAY(&self->workspace->query, candidates, count);
    VB_TRY_ALLOC(found, error);

    int64_t started = now_if_timed(all->question);
    VB_TRY(propose(found, self, all, first, count, error));
    int64_t proposed = now_if_timed(all->question);
    for (size_t i = 0; i < count; i++)
        VB_TRY(answer(self, all, first + i, found[i], error));
    self->effort.probe_ns += proposed - started;
    self->effort.verify_ns += now_if_timed(all->question) - proposed;
    return VB_OK;
}

static void add_effort(vb_search_work *total, const vb_search_work *part)
{
    total->cells_probed += part->cells_probed;
    total->codes_scanned += part->codes_scanned;
    total->rows_refined += part->rows_refined;
    total->rows_verified += part->rows_verified;
    total->probe_ns += part->probe_ns;
    total->verify_ns += part->verify_ns;
}

static task_sizes size_tasks(const vb_question *question, size_t k)
{
    size_t count = question->query_count;
    if (question->view->is_remote || count <= FEWEST_QUERIES_FOR_A_TASK)
        return (task_sizes){.small = question->view->is_remote ? 1 : FEWEST_QUERIES_FOR_A_TASK};
    size_t most = VB_CLAMP(MOST_NEIGHBOURS_FOR_A_TASK / (k + 1), FEWEST_QUERIES_FOR_A_TASK,
                           MOST_QUERIES_FOR_A_TASK);
    size_t threads = vb_view_threads(question->view, question->run);
    size_t tasks = vb_round_up(vb_divide_up(count, most), threads);
    size_t even = VB_MAX(vb_divide_up(count, tasks), FEWEST_QUERIES_FOR_A_TASK);
    size_t small = even / SMALL_TASKS_IN_A_LARGE;
    if (threads == 1 || small < FEWEST_QUERIES_FOR_A_TASK)
        return (task_sizes){.small = even};
    return (task_sizes){(count - threads * SMALL_TASKS_FOR_A_THREAD * small) / tasks, tasks, small};
}

vb_status vb_probe_index(vb_nearest *nearest, vb_search_work *effort, size_t *failed_segment,
                         vb_workspace *workspace, const vb_question *question,
                         const vb_route *route, vb_error *error)
{
    probing all = {nearest, question, route, .sizes = size_tasks(question, nearest->k)};
    size_t left = question->query_count - all.sizes.large_count * all.sizes.large;
    size_t tasks = all.sizes.large_count + vb_divide_up(left, all.sizes.small);
    size_t workers = tasks > 1 ? vb_view_threads(question->view, question->run) : 1;
    all.spare_threads = tasks == 1 ? question->run : NULL;
    vb_run run = *question->run;
    run.threads = (int)workers;
    all.probers = VB_NEW_ARRAY(&workspace->call, prober, workers);
    VB_TRY_ALLOC(all.probers, error);
    for (size_t i = 0; i < workers; i++)
        all.probers[i].failed_segment = VB_NO_SEGMENT;
    all.probers[0].workspace = workspace;

    vb_status status = tasks == 1
                           ? answer_some(&all, 0, 0, error)
                           : vb_run_tasks(&run, "searching", tasks, answer_some, &all, error);
    for (size_t i = 0; i < workers; i++) {
        add_effort(effort, &all.probers[i].effort);
        *failed_segment = VB_MIN(*failed_segment, all.probers[i].failed_segment);
        if (i > 0)
            vb_workspace_give_back(question->searcher, all.probers[i].workspace);
    }
    return status;
}
