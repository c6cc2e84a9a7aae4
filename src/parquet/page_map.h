/* Random access to one top-level column of a Parquet file, without its footer. The rows are cut
 * into pieces, the smallest ranges that can be read alone: as a rule, pages. A map does not change,
 * and any number of threads may use it at once. */
#ifndef VB_PARQUET_PAGE_MAP_H
#define VB_PARQUET_PAGE_MAP_H

#include "io/wave.h"
#include "parquet/reader.h"

typedef struct vb_page_map vb_page_map;

/* Maps the column that `field` matches, as in a projection; VB_NOT_FOUND if there is none. This
 * reads the offset index, which Vecberg's files have, and otherwise walks the column's pages. The
 * map borrows `field` and nothing else. */
vb_status vb_page_map_build(vb_page_map **out, vb_arena *arena, const vb_parquet *parquet,
                            const vb_field *field, vb_error *error);

/* Appends the map's stored form: for Vecberg's vector columns, some 30 bytes a row group. */
void vb_page_map_encode(vb_buffer *out, const vb_page_map *map);

/* Validates untrusted `bytes`. The column will be read as `field`, which may have evolved since the
 * map was built. The map borrows `field` and nothing else. */
vb_status vb_page_map_decode(vb_page_map **out, vb_arena *arena, vb_bytes bytes,
                             const vb_field *field, vb_error *error);

int64_t vb_page_map_row_count(const vb_page_map *map);
size_t vb_page_map_piece_count(const vb_page_map *map);

/* `row` must be below the row count. */
size_t vb_page_map_piece_of(const vb_page_map *map, int64_t row);

/* For `piece` equal to the piece count, the row count. */
int64_t vb_page_map_first_row(const vb_page_map *map, size_t piece);

/* Whether every piece is uncompressed and small, so that to read a row again costs about as little
 * as to keep it. */
bool vb_page_map_is_direct(const vb_page_map *map);

/* Adds to `wave` what reading `count` rows from `first` may need, so that the rows of many files
 * can be fetched at once, and then read through vb_wave_view. */
vb_status vb_page_map_plan_rows(vb_wave *wave, const vb_page_map *map, vb_file *file, int64_t first,
                                size_t count, vb_error *error);

/* Reads `count` rows from `first` into `arena`, decoding no more than it must. A piece takes one
 * read for each leaf, and one more if that needs its dictionary. Checksums are verified. */
vb_status vb_page_map_read_rows(vb_column *out, vb_arena *arena, const vb_page_map *map,
                                vb_file *file, int64_t first, size_t count, vb_error *error);

#endif
