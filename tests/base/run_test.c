#include "support/test.h"

#include "base/run.h"

enum {
    TASKS = 1000,
    THREADS = 4,
};

static vb_status count_visit(void *visits, size_t task, size_t worker, vb_error *error)
{
    if (worker >= THREADS)
        return VB_FAIL(error, VB_INVALID_INPUT, "there is no worker %zu", worker);
    ((int *)visits)[task]++;
    return VB_OK;
}

static void each_task_runs_once(void **state)
{
    (void)state;
    int visits[TASKS] = {0};
    vb_run run = {.threads = THREADS};
    ASSERT_OK(vb_run_tasks(&run, "counting", TASKS, count_visit, visits, &test_error));
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(visits[i], 1);
}

static vb_status fail_midway(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)context, (void)worker;
    return task == TASKS / 2 ? VB_FAIL(error, VB_CORRUPT, "task %zu", task) : VB_OK;
}

static void the_failure_of_any_thread_reaches_the_caller(void **state)
{
    (void)state;
    vb_run run = {.threads = THREADS};
    ASSERT_FAILS(vb_run_tasks(&run, "failing", TASKS, fail_midway, NULL, &test_error), VB_CORRUPT,
                 "task 500");
}

static bool stop_at_ten(void *context, const char *stage, int64_t done, int64_t total)
{
    (void)context, (void)stage, (void)total;
    return done < 10;
}

static void progress_can_cancel(void **state)
{
    (void)state;
    int visits[TASKS] = {0};
    vb_run run = {.threads = 1, .progress = stop_at_ten};
    ASSERT_FAILS(vb_run_tasks(&run, "counting", TASKS, count_visit, visits, &test_error),
                 VB_CANCELLED, "counting");
    assert_int_equal(visits[9], 1);
    assert_int_equal(visits[10], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_task_runs_once),
        TEST(the_failure_of_any_thread_reaches_the_caller),
        TEST(progress_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
