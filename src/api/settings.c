#include "api/settings.h"

#include "vector/definition.h"

vb_status vb_settings_read(vb_properties *out, vb_arena *arena, vb_pairs pairs, vb_error *error)
{
    for (size_t i = 0; i < pairs.count; i++) {
        const vb_pair *pair = &pairs.items[i];
        if (!pair->key || !*pair->key || !pair->value)
            return VB_FAIL(error, VB_INVALID_INPUT, "a property needs both a key and a value");
        VB_TRY(vb_properties_set(out, arena, pair->key, pair->value, error));
    }
    return VB_OK;
}

vb_status vb_settings_check_unreserved(const char *key, vb_error *error)
{
    if (vb_vector_key_is_reserved(key))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the property \"%s\" is reserved: Vecberg sets it when a vector column "
                       "is declared or indexed",
                       key);
    return VB_OK;
}

vb_status vb_settings_read_for_table(vb_properties *out, vb_arena *arena, vb_pairs pairs,
                                     vb_error *error)
{
    VB_TRY(vb_settings_read(out, arena, pairs, error));
    for (size_t i = 0; i < pairs.count; i++)
        VB_TRY(vb_settings_check_unreserved(pairs.items[i].key, error));
    return vb_properties_check(out, error);
}
