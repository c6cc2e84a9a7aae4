#include "faults/trial.h"

#include <execinfo.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/map.h"
#include "base/random.h"
#include "column/arrow.h"
#include "io/local.h"
#include "support/rows.h"

enum {
    SAMPLED_PLACES = 40,
    FRAMES_OF_A_PLACE = 7, /* of which two or three are the injector's */
};

typedef struct session {
    trial what;
    vb_arena arena; /* outlasts the attempts, each of which has test_arena to itself */
    vb_map files;   /* a path and its vb_bytes, at the start */
    const char *before;
    const char *after;
    const char *answer;
    VB_LIST(size_t) calls; /* the first from each new place */
} session;

static vb_buffer *answer;

/* Of the whole program, so that each trial spends its time where the earlier ones have not been. */
static vb_map places;
static vb_arena places_arena;

void trial_answer(const char *text)
{
    UNHARMED(vb_buffer_append_text(answer, text));
}

vb_status trial_answer_report(vb_status status, char *const *json)
{
    if (status == VB_OK) {
        trial_answer(*json);
        vb_free(*json);
    }
    return status;
}

vb_status trial_answer_rows(struct ArrowArrayStream *rows)
{
    vb_stream *stream;
    VB_TRY(vb_arrow_import_stream(&stream, rows, &test_error));
    vb_status status;
    vb_batch *batch;
    while ((status = stream->next(&batch, stream, &test_error)) == VB_OK && batch) {
        UNHARMED(trial_answer(test_render(&batch->rows)));
        vb_batch_release(batch);
    }
    vb_stream_close(stream);
    return status;
}

static void visit_files(vb_list_fn visit, void *context)
{
    ASSERT_OK(vb_io_list(vb_local_io(), test_folder(), visit, context, &test_error));
}

static vb_status remember_file(void *context, const vb_file_info *file, vb_error *error)
{
    session *self = context;
    vb_bytes *bytes = VB_NEW(&self->arena, vb_bytes);
    vb_map_entry_for(&self->files, &self->arena, vb_bytes_of_text(file->path))->pointer = bytes;
    return vb_io_load(bytes, &self->arena, vb_local_io(), file->path, error);
}

/* SQLite's files are the only ones that change in place, and a file that is saved is replaced. */
static vb_status remove_if_changed(void *context, const vb_file_info *file, vb_error *error)
{
    const session *self = context;
    const vb_map_entry *known = vb_map_find(&self->files, vb_bytes_of_text(file->path));
    if (known && !strstr(file->path, ".db") && ((vb_bytes *)known->pointer)->size == file->size)
        return VB_OK;
    return vb_io_remove(vb_local_io(), file->path, error);
}

static void restore_files(session *self)
{
    visit_files(remove_if_changed, self);
    for (size_t i = 0; i < self->files.entries.count; i++) {
        const vb_map_entry *file = &self->files.entries.items[i];
        const char *path = (const char *)file->key.data;
        if (access(path, F_OK) != 0)
            ASSERT_OK(vb_io_store(vb_local_io(), path, *(vb_bytes *)file->pointer, &test_error));
    }
}

static vb_status refuse_new_file(void *context, const vb_file_info *file, vb_error *error)
{
    const session *self = context;
    if (strstr(file->path, ".db") || vb_map_find(&self->files, vb_bytes_of_text(file->path)))
        return VB_OK;
    return VB_FAIL(error, VB_IO, "%s was left behind", file->path);
}

static vb_status call_under(session *self, fault_plan *plan)
{
    answer = vb_buffer_new(&test_arena);
    test_error = (vb_error){0};
    faults_follow(plan);
    vb_status status = self->what.call();
    faults_follow(NULL);
    return status;
}

static const char *read_back(const session *self)
{
    return self->what.read_back ? self->what.read_back() : "";
}

static const char *differ(const char *what, const char *actual, const char *expected)
{
    if (strcmp(actual, expected) == 0)
        return NULL;
    return vb_arena_format(&test_arena, "%s %s, not %s", what, actual, expected);
}

/* Each of these gives NULL, or what is wrong. */
static const char *judge_success(const session *self)
{
    const char *wrong = differ("it answered", vb_buffer_text(answer), self->answer);
    return wrong ? wrong : differ("it succeeded, leaving", read_back(self), self->after);
}

static const char *judge_failure(session *self, const fault_plan *plan, vb_status status)
{
    const char *message = vb_arena_strdup(&test_arena, test_error.message);
    const vb_status expected = plan->kind == FAULT_MEMORY ? VB_NO_MEMORY : VB_IO;
    if (status != test_error.status || (status != expected && status != VB_COMMIT_UNKNOWN))
        return vb_arena_format(&test_arena, "it failed with status %d: %s", status, message);
    const char *found = read_back(self);
    const bool may_have_landed =
        status == VB_COMMIT_UNKNOWN || (status == VB_NO_MEMORY && self->what.may_lose_answer);
    if (may_have_landed && strcmp(found, self->after) == 0)
        return NULL;
    if (strcmp(found, self->before) != 0)
        return differ(vb_arena_format(&test_arena, "after \"%s\" it left", message), found,
                      self->before);
    if (status != VB_COMMIT_UNKNOWN && !plan->keep_failing && !self->what.may_leave_files &&
        vb_io_list(vb_local_io(), test_folder(), refuse_new_file, self, &test_error) != VB_OK)
        return test_error.message;
    if (call_under(self, NULL) != VB_OK)
        return vb_arena_format(&test_arena, "repeated, it failed: %s", test_error.message);
    return judge_success(self);
}

static void begin_attempt(session *self)
{
    restore_files(self);
    if (self->what.open)
        self->what.open();
}

static bool survives(session *self, fault_plan plan)
{
    begin_attempt(self);
    vb_status status = call_under(self, &plan);
    const char *wrong = status == VB_OK ? judge_success(self) : judge_failure(self, &plan, status);
    if (wrong) {
        print_error("With %s %zu failing%s, %s\n", plan.kind == FAULT_DISK ? "write" : "allocation",
                    plan.fail_at, plan.keep_failing ? " and all after it" : "", wrong);
        backtrace_symbols_fd(plan.failed_stack, FAULT_STACK_DEPTH, STDERR_FILENO);
    }
    vb_arena_release(&test_arena);
    return !wrong;
}

/* The linker's marks around the program's own code. */
extern const char code_start[] __asm__("__executable_start");
extern const char code_end[] __asm__("etext");

/* Where within jansson or SQLite a call was made does not count. */
static void note_place(void *context, size_t call, void *const stack[FAULT_STACK_DEPTH])
{
    session *self = context;
    const char *own[FRAMES_OF_A_PLACE] = {0};
    for (size_t i = 0, count = 0; i < FAULT_STACK_DEPTH && count < VB_COUNT(own); i++) {
        if ((uintptr_t)stack[i] >= (uintptr_t)code_start &&
            (uintptr_t)stack[i] < (uintptr_t)code_end)
            own[count++] = stack[i];
    }
    vb_map_entry *place = vb_map_entry_for(&places, &places_arena, vb_bytes_of(own, sizeof own));
    if (!place->number++ || self->what.fails_every_call)
        assert_true(VB_PUSH(&self->arena, &self->calls, call));
}

/* Without a fault: finds what the call does, and the places where one can strike. */
static size_t rehearse(session *self, fault_plan plan)
{
    begin_attempt(self);
    self->before = vb_arena_strdup(&self->arena, read_back(self));
    ASSERT_OK(call_under(self, &plan));
    self->answer = vb_arena_strdup(&self->arena, vb_buffer_text(answer));
    self->after = vb_arena_strdup(&self->arena, read_back(self));
    vb_arena_release(&test_arena);
    assert_true(*self->answer || strcmp(self->before, self->after) != 0);
    return plan.calls;
}

static size_t count_wrong(session *self, fault_kind kind)
{
    const bool tries_all = self->what.fails_every_call || getenv("VECBERG_ALL_FAULTS");
    const size_t calls =
        rehearse(self, (fault_plan){kind, .observe = kind == FAULT_MEMORY ? note_place : NULL,
                                    .context = self});
    const size_t count = kind == FAULT_DISK ? calls : self->calls.count;
    vb_random random = {count};
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        if (!tries_all && vb_random_below(&random, count) >= SAMPLED_PLACES)
            continue;
        const size_t call = kind == FAULT_DISK ? i + 1 : self->calls.items[i];
        wrong += !survives(self, (fault_plan){kind, .fail_at = call});
        if (kind == FAULT_DISK || vb_random_below(&random, 8) == 0)
            wrong += !survives(self, (fault_plan){kind, .fail_at = call, .keep_failing = true});
    }
    if (tries_all && count)
        print_message("%zu places\n", count);
    return wrong;
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++)
        count += lseek(descriptor, 0, SEEK_CUR) >= 0;
    return count;
}

void trial_run(trial what)
{
    session self = {what, .arena = {0}};
    vb_arena_absorb(&self.arena, &test_arena);
    visit_files(remember_file, &self);
    const int descriptors = count_descriptors();
    rehearse(&self, (fault_plan){0}); /* a process sets up some things only once */
    const size_t wrong = count_wrong(&self, FAULT_MEMORY) + count_wrong(&self, FAULT_DISK);
    vb_arena_absorb(&test_arena, &self.arena);
    assert_int_equal(wrong, 0);
    assert_int_equal(count_descriptors(), descriptors);
}
