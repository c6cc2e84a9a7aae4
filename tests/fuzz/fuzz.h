/* One program holds a libFuzzer target for each parser: `fuzzer --target=NAME FOLDER`.
 *
 * A target may refuse any input, with a message. It may not crash, leak, hang or ask for memory out
 * of proportion to the input. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include <vecberg/vecberg.h>

#include "base/cursor.h"
#include "support/rows.h"

typedef struct fuzz_target {
    const char *name;
    /* Calls fuzz_seed. What it puts in test_arena lasts for the whole run. */
    void (*prepare)(void);
    vb_status (*run)(vb_arena *arena, vb_bytes input, vb_error *error);
} fuzz_target;

/* Each ends with a zeroed one. */
extern const fuzz_target fuzz_avro_targets[], fuzz_expr_targets[], fuzz_file_targets[],
    fuzz_index_targets[], fuzz_parquet_targets[], fuzz_request_targets[], fuzz_table_targets[];

/* Adds an input to the corpus. The target must accept it, which proves that it gets to the end. */
void fuzz_seed(vb_bytes input);

/* The same for a first byte, by which the target makes a choice, and the rest. */
void fuzz_seed_choice(size_t choice, vb_bytes rest);

/* The same for texts, each but the last with a zero after it. Single quotes become double ones. */
#define FUZZ_SEED_TEXTS(...) fuzz_seed_texts((const char *const[]){__VA_ARGS__, NULL})
void fuzz_seed_texts(const char *const *texts);

/* The text up to the next zero, or the rest. */
const char *fuzz_take_text(vb_arena *arena, vb_cursor *input);

/* Three rows with a column of every type, among them `id` and the vectors `emb`. */
vb_batch *fuzz_rows(void);

/* Looks at the values, so that the sanitizers see any that lie out of bounds. */
vb_status fuzz_inspect(const vb_column *column, vb_error *error);

/* Inspects the first batches of a stream, which it takes. */
vb_status fuzz_drain(vb_stream *rows, vb_error *error);
vb_status fuzz_drain_arrow(struct ArrowArrayStream *rows, vb_error *error);

#endif
