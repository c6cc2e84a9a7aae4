#include "iceberg/catalog/old_metadata.h"

static bool deletes_old_metadata(const vb_iceberg_table *table, const vb_metadata *metadata)
{
    bool wanted = false;
    vb_error ignored;
    vb_properties_boolean(&wanted, &metadata->properties,
                          "write.metadata.delete-after-commit.enabled", false, &ignored);
    return wanted && vb_iceberg_table_check_owner(table, metadata, &ignored) == VB_OK;
}

static bool is_logged(const vb_metadata *metadata, const char *file)
{
    for (size_t i = 0; i < metadata->metadata_log.count; i++) {
        if (strcmp(metadata->metadata_log.items[i].file, file) == 0)
            return true;
    }
    return false;
}

void vb_remove_old_metadata(const vb_iceberg_table *table, const vb_metadata *after)
{
    const vb_metadata *before = table->metadata;
    if (!deletes_old_metadata(table, after))
        return;
    size_t folder_size = (size_t)(strrchr(after->file, '/') + 1 - after->file);
    vb_error ignored;
    for (size_t i = 0; i < before->metadata_log.count; i++) {
        const char *file = before->metadata_log.items[i].file;
        if (is_logged(after, file))
            return;
        /* One in another folder may belong to the table that this one was copied from. */
        if (strncmp(file, after->file, folder_size) == 0 && !strchr(file + folder_size, '/'))
            vb_io_remove(table->io, file, &ignored);
    }
}
