#include "base/json.h"
#include "faults/trial.h"

static json_t *original;

static vb_status copy(void)
{
    json_t *copied = vb_json_copy(original);
    VB_TRY_ALLOC(copied, &test_error);
    trial_answer(json_equal(copied, original) ? "whole" : "in part");
    json_decref(copied);
    return VB_OK;
}

static void a_copy_is_whole_or_an_error(void **state)
{
    (void)state;
    static const char *const texts[] = {"{\"a\": 1, \"b\": [2], \"c\": null}",
                                        "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        original = json_loads(texts[i], 0, NULL);
        trial_run((trial){.call = copy, .fails_every_call = true});
        json_decref(original);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_copy_is_whole_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
