#include "base/pipeline.h"

#include <stdatomic.h>

#include "support/test.h"

enum {
    TASKS = 2000,
    MOST_SLOTS = 9,
};

typedef struct tally {
    vb_pipeline pipeline;
    size_t rooms[MOST_SLOTS];
    atomic_size_t made;
    size_t taken;
    size_t failing_make;
    size_t failing_take;
} tally;

static vb_status make(void *context, size_t task, size_t worker, vb_error *error)
{
    tally *self = context;
    if (task == self->failing_make || worker >= self->pipeline.slots)
        return VB_FAIL(error, VB_IO, "cannot make %zu", task);
    self->rooms[task % self->pipeline.slots] = task;
    self->made++;
    return VB_OK;
}

static vb_status take(void *context, size_t task, vb_error *error)
{
    tally *self = context;
    if (task == self->failing_take)
        return VB_FAIL(error, VB_CANCELLED, "cannot take %zu", task);
    assert_int_equal(task, self->taken++);
    assert_int_equal(self->rooms[task % self->pipeline.slots], task);
    return VB_OK;
}

static vb_status run_with(tally *self, int threads, size_t slots, size_t failing_make,
                          size_t failing_take)
{
    *self = (tally){.pipeline = {TASKS, slots, make, take, self},
                    .failing_make = failing_make,
                    .failing_take = failing_take};
    return vb_pipeline_run(&self->pipeline, &(vb_run){.threads = threads}, &test_error);
}

static void each_result_is_taken_in_order_from_its_own_slot(void **state)
{
    (void)state;
    for (int threads = 1; threads <= 4; threads++) {
        for (size_t slots = 1; slots <= MOST_SLOTS; slots += 4) {
            tally self;
            ASSERT_OK(run_with(&self, threads, slots, TASKS, TASKS));
            assert_int_equal(self.taken, TASKS);
        }
    }
}

static void a_failure_stops_both_steps(void **state)
{
    (void)state;
    tally self;
    ASSERT_FAILS(run_with(&self, 3, MOST_SLOTS, 100, TASKS), VB_IO, "cannot make 100");
    assert_true(self.taken <= 100 && self.made < 100 + MOST_SLOTS);
    ASSERT_FAILS(run_with(&self, 3, MOST_SLOTS, TASKS, 100), VB_CANCELLED, "cannot take 100");
    assert_true(self.taken == 100 && self.made <= 100 + MOST_SLOTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_result_is_taken_in_order_from_its_own_slot),
        TEST(a_failure_stops_both_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
