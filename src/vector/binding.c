#include "vector/binding.h"

static vb_binding read_keys(const vb_properties *keys, const vb_snapshot *snapshot)
{
    vb_binding binding = {vb_properties_get(keys, VB_INDEX_PUFFIN_KEY), .declared_by = snapshot};
    vb_error ignored;
    if (!binding.root ||
        vb_properties_integer(&binding.version, keys, VB_INDEX_VERSION_KEY, 0, &ignored) != VB_OK ||
        binding.version <= 0 || binding.version == INT64_MAX)
        return (vb_binding){0};
    return binding;
}

int64_t vb_binding_version(const vb_snapshot *snapshot)
{
    return read_keys(&snapshot->summary, snapshot).version;
}

vb_binding vb_binding_at(const vb_metadata *metadata, const vb_snapshot *snapshot)
{
    for (; snapshot; snapshot = vb_metadata_parent(metadata, snapshot)) {
        vb_binding binding = read_keys(&snapshot->summary, snapshot);
        if (binding.root)
            return binding;
    }
    return (vb_binding){0};
}

vb_binding vb_binding_latest(const vb_metadata *metadata)
{
    return read_keys(&metadata->properties, NULL);
}

vb_binding vb_binding_to_carry(const vb_metadata *metadata, const vb_snapshot *parent)
{
    vb_binding binding = vb_binding_at(metadata, parent);
    return binding.root ? binding : vb_binding_latest(metadata);
}

vb_status vb_binding_write(vb_properties *keys, vb_arena *arena, vb_binding binding,
                           vb_error *error)
{
    VB_TRY(vb_properties_set(keys, arena, VB_INDEX_PUFFIN_KEY, binding.root, error));
    return binding.root ? vb_properties_set_integer(keys, arena, VB_INDEX_VERSION_KEY,
                                                    binding.version, error)
                        : vb_properties_set(keys, arena, VB_INDEX_VERSION_KEY, NULL, error);
}
