/* One table of file operations, through which every byte of a table is read and written. Files are
 * written once, from start to end, and never changed. Errors name the file. */
#ifndef VB_IO_IO_H
#define VB_IO_IO_H

#include "base/arena.h"

typedef struct vb_io vb_io;

/* A file open for reading. Reads may come from several threads at once. */
typedef struct vb_file {
    vb_io *io;
    const char *path;
    uint64_t size;
    bool is_remote; /* a read takes milliseconds whatever its size, so make few, and at once */
} vb_file;

/* One range among many. */
typedef struct vb_read {
    vb_file *file;
    uint64_t offset;
    size_t size;
    void *out;
} vb_read;

/* A file being written, by one thread at a time. */
typedef struct vb_output {
    vb_io *io;
    const char *path;
    uint64_t size; /* written so far */
} vb_output;

typedef struct vb_file_info {
    const char *path;
    uint64_t size;
    int64_t modified_ms;
} vb_file_info;

typedef vb_status (*vb_list_fn)(void *context, const vb_file_info *file, vb_error *error);

/* What a store implements; the functions below state the contracts. */
struct vb_io {
    vb_status (*open)(vb_file **out, vb_io *io, const char *path, vb_error *error);
    vb_status (*read)(void *out, vb_file *file, uint64_t offset, size_t size, vb_error *error);
    void (*close)(vb_file *file);
    vb_status (*create)(vb_output **out, vb_io *io, const char *path, vb_error *error);
    vb_status (*write)(vb_output *output, vb_bytes bytes, vb_error *error);
    vb_status (*finish)(vb_output *output, vb_error *error);
    void (*discard)(vb_output *output);
    vb_status (*remove)(vb_io *io, const char *path, vb_error *error);
    vb_status (*list)(vb_io *io, const char *folder, vb_list_fn visit, void *context,
                      vb_error *error);
    /* Optional, for a store that gains by them. */
    vb_status (*open_sized)(vb_file **out, vb_io *io, const char *path, uint64_t size,
                            vb_error *error);
    vb_status (*read_many)(const vb_read *reads, size_t count, vb_error *error);
    vb_status (*remove_many)(vb_io *io, const char *const *paths, size_t count, vb_error *error);
    /* Finishes its own outputs, or removes them all and fails. Frees them. */
    vb_status (*finish_many)(vb_output *const *outputs, size_t count, vb_error *error);
};

/* A missing file is VB_NOT_FOUND. */
vb_status vb_io_open(vb_file **out, vb_io *io, const char *path, vb_error *error);

/* Has `arena` close the file; or closes it, returning false, if memory has run out. */
bool vb_file_give(vb_arena *arena, vb_file *file);

/* As vb_io_open; the file closes with `arena`. */
vb_status vb_io_open_in(vb_file **out, vb_arena *arena, vb_io *io, const char *path,
                        vb_error *error);

/* As vb_io_open, for a file whose size a manifest gives. An object store is not asked until the
 * first read, which then finds out if the file is missing or has another size. */
vb_status vb_io_open_sized(vb_file **out, vb_io *io, const char *path, uint64_t size,
                           vb_error *error);

/* A range past the end is VB_CORRUPT. Every read checks this. */
vb_status vb_file_check_range(const vb_file *file, uint64_t offset, uint64_t size, vb_error *error);

/* Reads exactly `size` bytes. */
vb_status vb_file_read(void *out, vb_file *file, uint64_t offset, size_t size, vb_error *error);

/* Reads all the ranges, of any files and in any order. On an object store they take one round trip:
 * near ones are joined, long ones are split, and all go side by side. */
vb_status vb_file_read_many(const vb_read *reads, size_t count, vb_error *error);

/* For qsort: puts each file's reads together, in order. */
int vb_read_compare(const void *left, const void *right);

/* As vb_file_read, into `arena`. The range is checked before any memory is taken. */
vb_status vb_file_load(vb_bytes *out, vb_arena *arena, vb_file *file, uint64_t offset,
                       uint64_t size, vb_error *error);

/* Accepts NULL. */
void vb_file_close(vb_file *file);

/* Reads a whole file into `arena`. */
vb_status vb_io_load(vb_bytes *out, vb_arena *arena, vb_io *io, const char *path, vb_error *error);

/* Starts a file that must not exist yet (an object store finds out at the end), making its folders.
 * End it with vb_output_finish or vb_output_discard. */
vb_status vb_io_create(vb_output **out, vb_io *io, const char *path, vb_error *error);

/* Not buffered: write in large pieces. */
vb_status vb_output_write(vb_output *output, vb_bytes bytes, vb_error *error);

/* Makes the file and its name survive power loss, or removes it and fails. Frees `output`. */
vb_status vb_output_finish(vb_output *output, vb_error *error);

/* Removes the file and frees `output`. Accepts NULL. */
void vb_output_discard(vb_output *output);

/* Creates, writes and finishes a file. */
vb_status vb_io_store(vb_io *io, const char *path, vb_bytes bytes, vb_error *error);

/* A file that is already gone is no error. */
vb_status vb_io_remove(vb_io *io, const char *path, vb_error *error);

/* Tries them all, a thousand at a time on an object store, and names the first that failed. */
vb_status vb_io_remove_many(vb_io *io, const char *const *paths, size_t count, vb_error *error);

/* Visits every file below `folder`, in no order, without following links. Each path starts with
 * `folder` as it was spelled. A missing folder is empty. */
vb_status vb_io_list(vb_io *io, const char *folder, vb_list_fn visit, void *context,
                     vb_error *error);

#endif
