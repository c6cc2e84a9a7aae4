#include "support/test.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/map.h"

static char release_order[8];

static void note_release(void *letter)
{
    release_order[strlen(release_order)] = *(char *)letter;
}

static void cleanups_run_last_first_also_after_absorbing(void **state)
{
    (void)state;
    vb_arena first = {0};
    vb_arena second = {0};
    assert_true(vb_arena_defer(&first, note_release, vb_arena_strdup(&first, "a")));
    assert_true(vb_arena_defer(&first, note_release, vb_arena_strdup(&first, "b")));
    assert_true(vb_arena_defer(&second, note_release, vb_arena_strdup(&second, "c")));
    vb_arena_absorb(&first, &second);
    vb_arena_release(&second);
    assert_string_equal(release_order, "");
    vb_arena_release(&first);
    assert_string_equal(release_order, "cba");
}

static void sizes_that_overflow_are_refused(void **state)
{
    (void)state;
    assert_null(vb_arena_alloc(&test_arena, SIZE_MAX / 2, 4));
    assert_null(vb_arena_zeroed(&test_arena, SIZE_MAX, 1));
    assert_non_null(vb_arena_alloc(&test_arena, 0, 8));
}

static void large_allocations_start_on_a_cache_line(void **state)
{
    (void)state;
    for (size_t size = 64; size < 3000000; size = size * 3 + 1) {
        assert_non_null(vb_arena_strdup(&test_arena, "odd"));
        assert_int_equal((uintptr_t)vb_arena_alloc(&test_arena, size, 1) % 64, 0);
    }
}

static void a_reset_arena_reuses_its_memory(void **state)
{
    (void)state;
    void *first = vb_arena_alloc(&test_arena, 100000, 1);
    vb_arena_reset(&test_arena);
    assert_ptr_equal(vb_arena_alloc(&test_arena, 100000, 1), first);
}

static void a_buffer_remembers_its_failure(void **state)
{
    (void)state;
    vb_buffer *buffer = vb_buffer_new(&test_arena);
    vb_buffer_format(buffer, "%0100d", 7);
    assert_int_equal(strlen(vb_buffer_text(buffer)), 100);
    assert_null(vb_buffer_extend(buffer, SIZE_MAX));
    vb_buffer_append_text(buffer, "later");
    assert_int_equal(buffer->size, 100);
    ASSERT_FAILS(vb_buffer_check(buffer, &test_error), VB_NO_MEMORY, "out of memory");
    assert_null(vb_buffer_finish(buffer, &test_arena));
}

static void zigzag_numbers_survive_and_a_short_read_fails(void **state)
{
    (void)state;
    const int64_t numbers[] = {0, -1, 63, -65, INT64_MAX, INT64_MIN};
    vb_buffer *buffer = vb_buffer_new(&test_arena);
    for (size_t i = 0; i < VB_COUNT(numbers); i++)
        vb_buffer_append_zigzag(buffer, numbers[i]);
    vb_cursor cursor = vb_cursor_over(vb_buffer_view(buffer));
    for (size_t i = 0; i < VB_COUNT(numbers); i++)
        assert_int_equal(vb_cursor_zigzag(&cursor), numbers[i]);
    assert_false(cursor.failed);
    assert_int_equal(vb_cursor_u32(&cursor), 0);
    assert_true(cursor.failed);
}

static void a_map_keeps_its_entries_in_order_as_it_grows(void **state)
{
    (void)state;
    vb_map map = {0};
    assert_null(vb_map_find(&map, vb_bytes_of_text("absent")));
    for (int round = 0; round < 2; round++) {
        for (int64_t key = 0; key < 1000; key++)
            vb_map_entry_for(&map, &test_arena, vb_bytes_of(&key, sizeof key))->number += key;
    }
    assert_int_equal(map.entries.count, 1000);
    for (int64_t key = 0; key < 1000; key++) {
        assert_ptr_equal(vb_map_find(&map, vb_bytes_of(&key, sizeof key)), &map.entries.items[key]);
        assert_int_equal(map.entries.items[key].number, 2 * key);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(cleanups_run_last_first_also_after_absorbing),
        TEST(sizes_that_overflow_are_refused),
        TEST(large_allocations_start_on_a_cache_line),
        TEST(a_reset_arena_reuses_its_memory),
        TEST(a_buffer_remembers_its_failure),
        TEST(zigzag_numbers_survive_and_a_short_read_fails),
        TEST(a_map_keeps_its_entries_in_order_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
