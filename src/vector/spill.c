#include "vector/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/local.h"

typedef struct spill_file {
    int descriptor; /* -1 until the first write */
} spill_file;

static vb_status write_spill(void *context, vb_bytes bytes, vb_error *error)
{
    spill_file *spill = context;
    if (spill->descriptor < 0)
        VB_TRY(vb_local_temporary_file(&spill->descriptor, error));
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(spill->descriptor, bytes.data + done, bytes.size - done));
        if (count <= 0)
            return VB_FAIL_ERRNO(error, "cannot spill an index to a temporary file (see TMPDIR)");
        done += (size_t)count;
    }
    return VB_OK;
}

static vb_status read_spill(void *context, void *out, uint64_t offset, size_t size, vb_error *error)
{
    const spill_file *spill = context;
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(spill->descriptor, (uint8_t *)out + done, size - done, (off_t)(offset + done));
        if (count <= 0)
            return VB_FAIL_ERRNO(error, "cannot read an index back from its temporary file");
        done += (size_t)count;
    }
    return VB_OK;
}

/* So that the spill and the index need not fit the disk together. Not every file system can. */
static void forget_spill(void *context, uint64_t offset, size_t size)
{
    const spill_file *spill = context;
    (void)fallocate(spill->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                    (off_t)size);
}

static void close_spill(void *resource)
{
    const spill_file *spill = resource;
    if (spill->descriptor >= 0)
        (void)close(spill->descriptor);
}

vb_status vb_spill_new(vb_ann_spill *out, vb_arena *arena, vb_error *error)
{
    spill_file *spill = vb_arena_copy(arena, &(spill_file){-1}, sizeof *spill);
    VB_TRY_ALLOC(spill && vb_arena_defer(arena, close_spill, spill), error);
    *out = (vb_ann_spill){write_spill, read_spill, spill, forget_spill};
    return VB_OK;
}
