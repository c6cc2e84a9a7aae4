/* An approximate index, as a table of functions found by blob type. A model is trained once on a
 * sample; segments encode rows under it, and a search of them proposes candidates to verify.
 *
 * Vectors are floats, end to end, and must be usable (vb_vector_usable). Damaged bytes are
 * VB_CORRUPT and an unknown format version is VB_UNSUPPORTED. Whatever takes an arena lives until
 * that is released, and uses it only during the call. */
#ifndef VB_ANN_ALGORITHM_H
#define VB_ANN_ALGORITHM_H

#include <stdatomic.h>

#include "ann/metric.h"
#include "base/buffer.h"
#include "base/run.h"

enum {
    VB_ANN_BATCH_ROWS = 1024, /* that `encode` takes at its best rate */
};

typedef struct vb_ann_model vb_ann_model;     /* immutable */
typedef struct vb_ann_segment vb_ann_segment; /* any number of threads may search one */
typedef struct vb_ann_sample vb_ann_sample;   /* for one thread at a time */
typedef struct vb_ann_builder vb_ann_builder; /* likewise, but for `encode` */
typedef struct vb_ann_batch vb_ann_batch;     /* encoded rows */
typedef struct vb_ann_scratch vb_ann_scratch; /* for one thread at a time; serves any model */

/* Fills `out` from `offset`, which is within bounds. Called from any thread. */
typedef vb_status (*vb_ann_read_fn)(void *context, void *out, uint64_t offset, size_t size,
                                    vb_error *error);

typedef struct vb_ann_read {
    void *context;
    void *out;
    uint64_t offset;
    size_t size;
} vb_ann_read;

/* Makes reads of any sources that share this function, side by side. Called from any thread. */
typedef vb_status (*vb_ann_read_many_fn)(const vb_ann_read *reads, size_t count, vb_error *error);

/* Appends bytes. Called only on the thread that made the call. */
typedef vb_status (*vb_ann_write_fn)(void *context, vb_bytes bytes, vb_error *error);

/* The bytes of a stored segment. */
typedef struct vb_ann_source {
    vb_ann_read_fn read;
    void *context;
    uint64_t size;
    /* Bytes that segments may still keep in memory: lowered as parts are first read, and restored
     * when the segment is released. Parts that do not fit are read again. NULL: no limit. */
    _Atomic int64_t *budget;
    /* NULL, unless a read is slow whatever its size. A search then fetches its lists in one call,
     * and a pass over the segment reads far ahead. */
    vb_ann_read_many_fn read_many;
} vb_ann_source;

/* Where a new segment goes. No unit that a search reads spans two writes, and cells come in order,
 * so starting a new file between writes shards a segment by ranges of cells. */
typedef struct vb_ann_sink {
    vb_ann_write_fn write;
    void *context;
} vb_ann_sink;

/* One temporary file, empty at first, for what exceeds the memory limit. It is read between
 * writes. Most builds never touch it. All zero: keep everything in memory. */
typedef struct vb_ann_spill {
    vb_ann_write_fn write;
    vb_ann_read_fn read;
    void *context;
    void (*forget)(void *context, uint64_t offset, size_t size); /* optional: not read again */
} vb_ann_spill;

typedef struct vb_ann_model_info {
    vb_metric metric;
    size_t dimension;
    uint64_t trained_rows; /* as `train` was told */
    size_t cells;
} vb_ann_model_info;

typedef struct vb_ann_segment_info {
    uint64_t rows;
    uint64_t ordinal_end; /* one past the largest ordinal */
    uint64_t size;        /* in bytes */
    /* How far the rows lie from the model's cells, as a multiple of how far unseen rows of the
     * training data did: about 1 without drift. Noisy for a few rows, so weigh it by `rows`. */
    double drift;
    /* The model tells these rows apart so badly that an exact scan is the better way to them. */
    bool outgrown;
} vb_ann_segment_info;

/* Ordinals [first, first + count) of an input become [target, target + count). */
typedef struct vb_ann_range {
    uint32_t first;
    uint32_t count;
    uint32_t target;
} vb_ann_range;

/* Rows in no range are dropped. Ranges overlap neither in an input nor in the output. */
typedef struct vb_ann_merge_input {
    const vb_ann_segment *segment;
    const vb_ann_range *ranges;
    size_t range_count;
    const uint8_t *keep; /* NULL, or a bit for each old ordinal: rows without it are dropped */
} vb_ann_merge_input;

/* A segment as one query sees it. */
typedef struct vb_ann_part {
    const vb_ann_segment *segment;
    const uint8_t *allowed; /* NULL: every row; else a bit for each ordinal below `ordinal_end` */
    uint64_t allowed_count; /* about how many bits are set; ignored without `allowed` */
} vb_ann_part;

typedef struct vb_ann_query {
    const vb_ann_part *parts; /* all under one model */
    size_t part_count;
    size_t k;
    double recall; /* in (0, 1] */
    /* Read lists only and propose more candidates, for stores where a wave of reads is dear. */
    bool skip_refinement;
} vb_ann_query;

typedef struct vb_ann_candidate {
    uint32_t part;
    uint32_t ordinal;
} vb_ann_candidate;

/* Lives in the scratch until its next search. */
typedef struct vb_ann_result {
    const vb_ann_candidate *candidates; /* distinct; at least k, or else every allowed row */
    size_t count;
    size_t cells_probed;
    size_t rows_scanned;
    size_t rows_refined;
    size_t failed_part; /* after a failed read or VB_CORRUPT, the part at fault */
} vb_ann_result;

typedef struct vb_ann_algorithm {
    const char *model_blob_type;
    const char *segment_blob_type;
    int model_version; /* these are of the formats that it writes */
    int segment_version;

    /* How many of `rows` to train on. The sample and the training then fit in `memory_limit`. */
    size_t (*sample_size)(uint64_t rows, size_t dimension, uint64_t memory_limit);

    /* Keeps at most `capacity` rows, and goes on using `arena`. NULL if memory has run out. */
    vb_ann_sample *(*new_sample)(vb_arena *arena, vb_metric metric, size_t dimension,
                                 size_t capacity);

    /* Takes vectors that are drawn evenly from the rows. False if memory has run out. */
    bool (*add_to_sample)(vb_ann_sample *sample, const float *const *vectors, size_t count);

    /* Appends the bytes of a model for `rows` rows. The sample has at least one. The same sample
     * gives the same model, whatever the threads. */
    vb_status (*train)(vb_buffer *out, const vb_ann_sample *sample, uint64_t rows,
                       const vb_run *run, vb_error *error);

    /* Keeps no reference to `bytes`. */
    vb_status (*open_model)(const vb_ann_model **out, vb_arena *arena, vb_bytes bytes,
                            vb_error *error);
    vb_ann_model_info (*model_info)(const vb_ann_model *model);

    /* Borrows `model` and `run`. Holds at most half of the run's memory limit. */
    vb_status (*new_builder)(vb_ann_builder **out, vb_arena *arena, const vb_ann_model *model,
                             vb_ann_spill spill, const vb_run *run, vb_error *error);

    /* Encodes rows. Threads may call
     * it at once and beside `add`, each as its own `worker` of the builder's run. */
    vb_status (*encode)(vb_ann_batch **out, vb_arena *arena, vb_ann_builder *builder, size_t worker,
                        const float *vectors, size_t count, vb_error *error);

    /* Uses a batch up. Ordinals ascend, across calls too, and are below UINT32_MAX. */
    vb_status (*add)(vb_ann_builder *builder, vb_ann_batch *batch, const uint32_t *ordinals,
                     vb_error *error);

    /* In place of `add`: takes the rows of segments of the builder's model, without encoding. */
    vb_status (*merge)(vb_ann_builder *builder, const vb_ann_merge_input *inputs, size_t count,
                       vb_error *error);

    /* Calibrates the segment and writes it, once. It may have no rows. */
    vb_status (*finish)(vb_ann_segment_info *out, vb_ann_builder *builder, vb_ann_sink sink,
                        vb_error *error);

    /* Reads the directory only. Borrows `model`; a segment of another model is VB_CORRUPT. */
    vb_status (*open_segment)(const vb_ann_segment **out, vb_arena *arena,
                              const vb_ann_model *model, vb_ann_source source, vb_error *error);
    vb_ann_segment_info (*segment_info)(const vb_ann_segment *segment);

    /* Reads and checks every unit. With `keep`, they stay in memory as far as the budget allows. */
    vb_status (*verify)(const vb_ann_segment *segment, bool keep, const vb_run *run,
                        vb_error *error);

    /* NULL if memory has run out. */
    vb_ann_scratch *(*new_scratch)(vb_arena *arena);

    /* Proposes rows among which, on average, `recall` of the k nearest allowed rows are. Once the
     * units are in memory and the scratch has grown, it takes no lock and makes no system call. */
    vb_status (*search)(vb_ann_result *out, vb_ann_scratch *scratch, const vb_ann_query *query,
                        const float *vector, vb_error *error);

    /* The same for `count` vectors, end to end, with a result for each. Several hundred at a time
     * share their reads of the lists. A failure's part is in the first result. */
    vb_status (*search_batch)(vb_ann_result *out, vb_ann_scratch *scratch,
                              const vb_ann_query *query, const float *vectors, size_t count,
                              vb_error *error);

    /* What a warm search costs, as the number of rows that vb_distances compares in that time. */
    double (*cost)(const vb_ann_query *query);
} vb_ann_algorithm;

/* The algorithm for new indexes. */
const vb_ann_algorithm *vb_ann_default(void);

/* The algorithm that has `blob_type` for its models or its segments, or NULL. */
const vb_ann_algorithm *vb_ann_find(const char *blob_type);

#endif
