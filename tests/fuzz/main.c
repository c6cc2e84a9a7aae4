#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "io/local.h"

#define TARGET_FLAG "--target="

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *const families[] = {
    fuzz_avro_targets,    fuzz_expr_targets,    fuzz_file_targets,  fuzz_index_targets,
    fuzz_parquet_targets, fuzz_request_targets, fuzz_table_targets,
};

static const fuzz_target *target;
static VB_LIST(vb_bytes) seeds;

void fuzz_seed(vb_bytes input)
{
    input.data = vb_arena_copy(&test_arena, input.data, input.size);
    assert_true(VB_PUSH(&test_arena, &seeds, input));
}

void fuzz_seed_choice(size_t choice, vb_bytes rest)
{
    vb_buffer *input = vb_buffer_new(&test_arena);
    vb_buffer_append_u8(input, (uint8_t)choice);
    vb_buffer_append_bytes(input, rest);
    fuzz_seed(vb_buffer_view(input));
}

void fuzz_seed_texts(const char *const *texts)
{
    vb_buffer *input = vb_buffer_new(&test_arena);
    for (; *texts; texts++)
        vb_buffer_append(input, *texts, strlen(*texts) + (texts[1] != NULL));
    for (size_t i = 0; i < input->size; i++)
        input->data[i] = input->data[i] == '\'' ? '"' : input->data[i];
    fuzz_seed(vb_buffer_view(input));
}

const char *fuzz_take_text(vb_arena *arena, vb_cursor *input)
{
    vb_bytes text = vb_cursor_take(input, strnlen((const char *)input->next, input->left));
    vb_cursor_take(input, input->left > 0);
    return vb_arena_text(arena, text);
}

static vb_status run(vb_bytes input)
{
    vb_arena arena = {0};
    test_error = (vb_error){0};
    vb_status status = target->run(&arena, input, &test_error);
    vb_arena_release(&arena);
    return status;
}

/* No allocation fails here, so VB_NO_MEMORY is a wrong diagnosis. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    vb_status status = run(vb_bytes_of(data, size));
    if (status != VB_OK &&
        (status == VB_NO_MEMORY || status != test_error.status || !test_error.message[0]))
        fail_msg("status %d came with the error %d \"%s\"", status, test_error.status,
                 test_error.message);
    return 0;
}

static const fuzz_target *find_target(const char *flag)
{
    for (size_t i = 0; i < VB_COUNT(families); i++) {
        for (const fuzz_target *known = families[i]; known->name; known++) {
            if (!flag)
                puts(known->name);
            else if (strcmp(flag, vb_arena_format(&test_arena, TARGET_FLAG "%s", known->name)) == 0)
                return known;
        }
    }
    return NULL;
}

static void store_seeds(const char *folder)
{
    for (size_t i = 0; i < seeds.count; i++) {
        if (run(seeds.items[i]) != VB_OK)
            fail_msg("seed %zu is refused: %s", i, test_error.message);
        const char *path = vb_arena_format(&test_arena, "%s/seed-%zu", folder, i);
        ASSERT_OK(vb_io_remove(vb_local_io(), path, &test_error));
        ASSERT_OK(vb_io_store(vb_local_io(), path, seeds.items[i], &test_error));
    }
}

static void clean_up(void)
{
    test_clean_up(NULL);
}

/* With no arguments it lists the targets. Seeds go into the last argument if that ends in a slash;
 * otherwise libFuzzer is repeating a file. */
int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    target = find_target((*arguments)[1]);
    if (!target)
        exit(*count > 1);
    atexit(clean_up);
    target->prepare();
    const char *last = (*arguments)[*count - 1];
    if (vb_bytes_ends_with(vb_bytes_of_text(last), vb_bytes_of_text("/")))
        store_seeds(last);
    return 0;
}
