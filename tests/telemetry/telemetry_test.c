#include <math.h>
#include <stdio.h>

#include <vecberg/telemetry.h>

#include "support/test.h"

static bool metrics_have(const char *line)
{
    char *text;
    ASSERT_OK(vb_metrics_text(&text, &test_error));
    const bool is_there = strstr(text, line) != NULL;
    vb_free(text);
    return is_there;
}

static void help_and_labels_are_escaped(void **state)
{
    (void)state;
    static vb_instrument counter = {"escaped", "a \"b\"\n\\", VB_COUNTER, .labels = {"x", "y"}};
    VB_MEASURE(&counter, 0.25, "\"\n\\", "\xff");
    VB_MEASURE(&counter, 0.25, "\"\n\\", "other");
    assert_true(metrics_have("# HELP escaped a \"b\"\\n\\\\\n# TYPE escaped counter\n"
                             "escaped{x=\"\\\"\\n\\\\\",y=\"other\"} 0.5\n"));
}

static void labels_that_join_to_one_text_stay_apart(void **state)
{
    (void)state;
    static vb_instrument counter = {"apart", "", VB_COUNTER, .labels = {"x", "y"}};
    VB_MEASURE(&counter, 1, "ab", NULL);
    VB_MEASURE(&counter, 2, "a", "b");
    assert_true(metrics_have("apart{x=\"ab\",y=\"\"} 1\n"));
    assert_true(metrics_have("apart{x=\"a\",y=\"b\"} 2\n"));
}

static void a_gauge_of_no_number_is_left_out(void **state)
{
    (void)state;
    static vb_instrument gauge = {"level", "Level.", .kind = VB_GAUGE};
    VB_MEASURE(&gauge, -INFINITY, NULL);
    assert_true(metrics_have("\nlevel -Inf\n"));
    VB_MEASURE(&gauge, NAN, NULL);
    assert_false(metrics_have("\nlevel "));
}

static void buckets_add_up_to_the_count(void **state)
{
    (void)state;
    static vb_instrument histogram = {"took", "", .kind = VB_HISTOGRAM};
    VB_MEASURE(&histogram, 0.5, NULL);
    VB_MEASURE(&histogram, 1000, NULL);
    assert_true(metrics_have("took_bucket{le=\"2.5e-05\"} 0\n"));
    assert_true(metrics_have("took_bucket{le=\"0.25\"} 0\ntook_bucket{le=\"0.5\"} 1\n"));
    assert_true(metrics_have("took_bucket{le=\"100\"} 1\ntook_bucket{le=\"+Inf\"} 2\n"
                             "took_sum 1000.5\ntook_count 2\n"));
}

static void series_past_the_limit_count_together(void **state)
{
    (void)state;
    static vb_instrument counter = {"many", "", VB_COUNTER, .labels = {"x"}};
    for (int i = 0; i < VB_MAX_SERIES + 3; i++) {
        char label[16];
        (void)snprintf(label, sizeof label, "%d", i);
        VB_MEASURE(&counter, 1, label);
    }
    assert_true(metrics_have("many{x=\"other\"} 3\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(help_and_labels_are_escaped),          TEST(labels_that_join_to_one_text_stay_apart),
        TEST(a_gauge_of_no_number_is_left_out),     TEST(buckets_add_up_to_the_count),
        TEST(series_past_the_limit_count_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
