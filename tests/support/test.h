/* What every C test needs: cmocka, checks of statuses, and an arena and a folder of its own. */
#ifndef TEST_SUPPORT_TEST_H
#define TEST_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"

/* Pass these to the code under test. The arena is released after each test. */
extern vb_error test_error;
extern vb_arena test_arena;

#define TEST(function) cmocka_unit_test_teardown(function, test_clean_up)

#define ASSERT_OK(call) test_expect(call, VB_OK, "", __FILE__, __LINE__)

/* The call fails with `status`, and its message contains `text`. */
#define ASSERT_FAILS(call, status, text) test_expect(call, status, text, __FILE__, __LINE__)

void test_expect(vb_status actual, vb_status expected, const char *text, const char *file,
                 int line);
int test_clean_up(void **state);

/* An empty folder, the same throughout a test, and removed after it. */
const char *test_folder(void);

/* A path within test_folder. */
const char *test_path(const char *name);

/* A path within the public test files beside the checkout. Skips the test if they are absent. */
const char *test_shared_path(const char *name);

#endif
