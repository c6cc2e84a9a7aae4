#include "ingest/survey.h"

#include "base/arithmetic.h"
#include "column/conform.h"

static vb_survey *new_node(vb_arena *arena, const char *name, const vb_field *target)
{
    vb_survey *node = VB_NEW(arena, vb_survey);
    if (node)
        *node = (vb_survey){arena, {name, VB_NO_FIELD_ID, .required = true}, .target = target};
    return name ? node : NULL;
}

vb_survey *vb_survey_new(vb_arena *arena, const vb_field *target)
{
    return new_node(arena, "", target);
}

static vb_survey *add_child(vb_survey *parent, const char *name, const vb_field *target)
{
    vb_survey *child = new_node(parent->arena, vb_arena_strdup(parent->arena, name), target);
    return child && VB_PUSH(parent->arena, &parent->children, child) ? child : NULL;
}

/* Names that differ in letter case are one column, unless a file has both. */
static vb_survey *member(vb_survey *parent, const char *name)
{
    vb_survey *alike = NULL;
    for (size_t i = 0; i < parent->children.count; i++) {
        vb_survey *child = parent->children.items[i];
        if (strcmp(child->field.name, name) == 0)
            return child;
        if (child->sightings < parent->sightings &&
            vb_name_matches(vb_bytes_of_text(child->field.name), vb_bytes_of_text(name)))
            alike = child;
    }
    const vb_field *target =
        parent->target ? vb_field_child(parent->target, vb_bytes_of_text(name)) : NULL;
    return alike && alike->target == target ? alike : add_child(parent, name, target);
}

static vb_survey *part(vb_survey *parent, size_t index, const char *name)
{
    if (index < parent->children.count)
        return parent->children.items[index];
    return add_child(parent, name, parent->target ? &parent->target->children[index] : NULL);
}

static bool widen(vb_field *known, const vb_field *seen)
{
    if (known->kind == VB_KIND_DECIMAL && seen->kind == VB_KIND_DECIMAL) {
        int32_t whole = VB_MAX(known->precision - known->scale, seen->precision - seen->scale);
        known->scale = VB_MAX(known->scale, seen->scale);
        known->precision = VB_MIN(whole + known->scale, VB_MAX_DECIMAL_PRECISION);
        return true;
    }
    if (known->kind == seen->kind) {
        known->length = known->length == seen->length ? known->length : 0;
        return known->length || known->kind != VB_KIND_FIXED;
    }
    vb_kind low = VB_MIN(known->kind, seen->kind);
    vb_kind high = VB_MAX(known->kind, seen->kind);
    if (low >= VB_KIND_INT && high <= VB_KIND_DOUBLE)
        known->kind = high == VB_KIND_LONG ? VB_KIND_LONG : VB_KIND_DOUBLE;
    else if ((low == VB_KIND_TIMESTAMP && high == VB_KIND_TIMESTAMP_NS) ||
             (low == VB_KIND_TIMESTAMPTZ && high == VB_KIND_TIMESTAMPTZ_NS))
        known->kind = high;
    else
        return false;
    return true;
}

static vb_status add_type(vb_survey *survey, const vb_field *seen, vb_error *error)
{
    vb_field *known = &survey->field;
    if (known->kind == VB_KIND_UNKNOWN) {
        known->kind = seen->kind;
        known->length = seen->length;
        known->precision = seen->precision;
        known->scale = seen->scale;
        known->type_name = seen->type_name ? vb_arena_strdup(survey->arena, seen->type_name) : NULL;
        VB_TRY_ALLOC(known->type_name || !seen->type_name, error);
    } else if (!widen(known, seen)) {
        vb_field earlier;
        VB_TRY(vb_survey_finish(&earlier, survey, error));
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" holds %s, but %s in an earlier file",
                       known->name, vb_field_type_text(survey->arena, seen),
                       vb_field_type_text(survey->arena, &earlier));
    }
    return VB_OK;
}

/* Whether the target decides all of its type. Values that do not fit are refused later. */
static bool is_settled(const vb_survey *survey, vb_kind seen)
{
    return survey->target && (!vb_kind_is_nested(seen) || survey->target->kind != seen);
}

vb_status vb_survey_add_field(vb_survey *survey, const vb_field *field, vb_error *error)
{
    survey->sightings++;
    survey->field.required &= field->required;
    if (field->doc && !survey->field.doc)
        VB_TRY_ALLOC(survey->field.doc = vb_arena_strdup(survey->arena, field->doc), error);
    if (field->kind == VB_KIND_UNKNOWN || is_settled(survey, field->kind))
        return VB_OK;
    VB_TRY(add_type(survey, field, error));
    for (size_t i = 0; i < field->child_count; i++) {
        const vb_field *seen = &field->children[i];
        if (vb_field_is_pandas_index(seen))
            continue;
        vb_survey *child = field->kind == VB_KIND_STRUCT ? member(survey, seen->name)
                                                         : part(survey, i, seen->name);
        VB_TRY_ALLOC(child, error);
        VB_TRY(vb_survey_add_field(child, seen, error));
    }
    return VB_OK;
}

vb_status vb_survey_finish(vb_field *out, const vb_survey *survey, vb_error *error)
{
    if (is_settled(survey, survey->field.kind)) {
        *out = *survey->target;
        out->name = survey->field.name;
        out->doc = survey->field.doc;
        out->required = survey->field.required;
        return VB_OK;
    }
    *out = survey->field;
    out->child_count = survey->children.count;
    out->children = VB_NEW_ARRAY(survey->arena, vb_field, out->child_count);
    VB_TRY_ALLOC(out->children, error);
    for (size_t i = 0; i < out->child_count; i++) {
        const vb_survey *child = survey->children.items[i];
        VB_TRY(vb_survey_finish(&out->children[i], child, error));
        if (out->kind == VB_KIND_STRUCT)
            out->children[i].required &= child->sightings == survey->sightings;
    }
    return VB_OK;
}
