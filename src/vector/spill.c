#include "vector/spill.h"

#include <stdio.h>
#include <unistd.h>

typedef struct spill_file {
    FILE *file;
} spill_file;

static vb_status write_spill(void *context, vb_bytes bytes, vb_error *error)
{
    spill_file *spill = context;
    if (!spill->file)
        spill->file = tmpfile();
    if (!spill->file || fwrite(bytes.data, 1, bytes.size, spill->file) != bytes.size ||
        fflush(spill->file) != 0)
        return VB_FAIL_ERRNO(error, "cannot spill an index to a temporary file");
    return VB_OK;
}

static vb_status read_spill(void *context, void *out, uint64_t offset, size_t size, vb_error *error)
{
    const spill_file *spill = context;
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(fileno(spill->file), (uint8_t *)out + done, size - done, (off_t)(offset + done));
        if (count <= 0)
            return VB_FAIL_ERRNO(error, "cannot read an index back from its temporary file");
        done += (size_t)count;
    }
    return VB_OK;
}

static void close_spill(void *resource)
{
    const spill_file *spill = resource;
    if (spill->file)
        (void)fclose(spill->file);
}

vb_status vb_spill_new(vb_ann_spill *out, vb_arena *arena, vb_error *error)
{
    spill_file *spill = VB_NEW(arena, spill_file);
    VB_TRY_ALLOC(spill && vb_arena_defer(arena, close_spill, spill), error);
    *out = (vb_ann_spill){write_spill, read_spill, spill};
    return VB_OK;
}
