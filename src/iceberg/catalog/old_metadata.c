#include "iceberg/catalog/old_metadata.h"

static bool deletes_old_metadata(const vb_properties *properties)
{
    bool wanted = false;
    bool allowed = false;
    vb_error ignored;
    vb_properties_boolean(&wanted, properties, "write.metadata.delete-after-commit.enabled", false,
                          &ignored);
    vb_properties_boolean(&allowed, properties, "gc.enabled", true, &ignored);
    return wanted && allowed;
}

static bool is_logged(const vb_metadata *metadata, const char *file)
{
    for (size_t i = 0; i < metadata->metadata_log.count; i++) {
        if (strcmp(metadata->metadata_log.items[i].file, file) == 0)
            return true;
    }
    return false;
}

void vb_remove_old_metadata(vb_io *io, const vb_metadata *before, const vb_metadata *after)
{
    if (!deletes_old_metadata(&after->properties))
        return;
    size_t folder_size = (size_t)(strrchr(after->file, '/') + 1 - after->file);
    vb_error ignored;
    for (size_t i = 0; i < before->metadata_log.count; i++) {
        const char *file = before->metadata_log.items[i].file;
        if (is_logged(after, file))
            return;
        /* One in another folder may belong to the table that this one was copied from. */
        if (strncmp(file, after->file, folder_size) == 0 && !strchr(file + folder_size, '/'))
            vb_io_remove(io, file, &ignored);
    }
}
