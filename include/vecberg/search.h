/* Nearest-neighbour search. A search pins one snapshot, returns only rows that are live in it, and
 * computes every distance from the vector in the data file. */
#ifndef VECBERG_SEARCH_H
#define VECBERG_SEARCH_H

#include <vecberg/filter.h>
#include <vecberg/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The rows that a search found. Threads may share them, and they outlive the table handle. */
typedef struct vb_hits vb_hits;

typedef struct vb_search_options {
    const float *queries; /* `query_count` vectors of `dimension` floats, one after another */
    size_t query_count;
    size_t dimension;
    /* Instead of queries: a filter that picks the row whose vector is the query. */
    const char *like;
    vb_filter filter; /* its parameters serve `like` too */
    bool explain;
    bool batch;         /* adds the column `_query`; implied unless there is exactly one query */
    size_t k;           /* 0: 10 */
    const char *column; /* NULL: the only vector column */
    const char *metric; /* NULL: the column's. A different one scans. */
    double recall;      /* the target, above 0 and at most 1, which scans; 0: 0.95 */
    bool exact;         /* scans, even where there is an index */
    bool refuse_scan;   /* fails with VB_INDEX_UNAVAILABLE rather than scan a file */
    bool has_max_distance;
    double max_distance;
    vb_names selected_fields; /* none: all but the vectors; `*`: all */
    vb_read_at at;
    vb_run run;
} vb_search_options;

/* Rows come by query, then by ascending `_distance`: Euclidean for l2, 1 - cos for cosine, and the
 * negated inner product for dot. Release them with vb_hits_release. */
VB_API vb_status vb_table_search(vb_hits **out, vb_table *table, const vb_search_options *options,
                                 vb_error *error);

/* Accepts NULL. Streams exported from the hits stay valid. */
VB_API void vb_hits_release(vb_hits *hits);

/* How an answer came about. It borrows from the hits. */
typedef struct vb_hits_info {
    size_t row_count;
    int64_t snapshot_id;   /* 0 if the table has no snapshot */
    int64_t index_version; /* 0 if no index was used */
    const char *mode;      /* "index", "mixed" or "scan" */
    vb_names reasons;      /* why files were scanned */
    /* On request, a JSON object: the plan, each segment, each scanned file and why, the work done
     * and where the time went. Else NULL. */
    const char *explanation;
} vb_hits_info;

VB_API const vb_hits_info *vb_hits_describe(const vb_hits *hits);

/* Shares the rows without copying them, any number of times. The caller releases `out`. */
VB_API vb_status vb_hits_export(struct ArrowArrayStream *out, const vb_hits *hits, vb_error *error);

/* A column of numbers as a plain array of `row_count` values, which borrows from the hits. */
typedef struct vb_numbers {
    const void *values;
    char format; /* as in Arrow: 'i' int32, 'l' int64, 'f' float, 'g' double */
} vb_numbers;

/* VB_UNSUPPORTED if the column holds anything else, or nulls; export the hits to read those. */
VB_API vb_status vb_hits_numbers(vb_numbers *out, const vb_hits *hits, const char *column,
                                 vb_error *error);

/* One of the two tables of a join. */
typedef struct vb_join_side {
    const char *column; /* NULL: the only vector column */
    vb_filter filter;
    vb_names selected_fields; /* none: all but the vectors */
    vb_read_at at;
} vb_join_side;

typedef struct vb_join_options {
    vb_table *other; /* the table to search; NULL joins the table with itself */
    vb_join_side left;
    vb_join_side right; /* within one table, what is not set here is the left side's */
    /* The matches of each left row. 0: 10, or with `max_distance` all of them; one table then gives
     * each pair once. */
    size_t k;
    bool has_max_distance;
    double max_distance;
    const char *metric; /* these four are as in a search of the right side */
    double recall;
    bool exact;
    bool refuse_scan;
    size_t part; /* with `part_count`, joins only this share of the left rows, counting from 0 */
    size_t part_count;
    vb_run run; /* the stream keeps it, so `progress` must outlive that */
} vb_join_options;

/* Streams each left row beside its nearest right rows, in bounded memory. No row matches itself.
 * Columns are prefixed `left_` and `right_`, and `_distance` comes last. The matches of a left row
 * are together, nearest first. The caller releases `out`, and frees `report`, a JSON object:
 * snapshot_id, right_snapshot_id, index_version, mode and reasons. It and `options` may be NULL. */
VB_API vb_status vb_table_join(struct ArrowArrayStream *out, char **report, vb_table *table,
                               const vb_join_options *options, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
