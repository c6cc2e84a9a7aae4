#include "ingest/survey.h"

#include "base/arithmetic.h"
#include "column/conform.h"
#include "column/utf8.h"
#include "ingest/form.h"

static vb_type_survey *child_at(const vb_type_survey *survey, size_t index)
{
    return survey->children.entries.items[index].pointer;
}

/* Only a struct can have members that the target lacks. */
static bool holds_struct(const vb_field *field)
{
    return field->kind == VB_KIND_STRUCT ||
           (field->kind == VB_KIND_LIST && holds_struct(field->children));
}

vb_type_survey *vb_type_survey_new(vb_arena *arena, const vb_field *target)
{
    vb_type_survey *survey = VB_NEW(arena, vb_type_survey);
    if (survey)
        *survey = (vb_type_survey){.arena = arena,
                                   .field = {"", VB_NO_FIELD_ID, .required = true},
                                   .target = target,
                                   .is_settled = target && !holds_struct(target)};
    return survey;
}

static const vb_field *target_of_child(const vb_type_survey *parent, vb_bytes name)
{
    const vb_field *target = parent->target;
    if (!target)
        return NULL;
    return target->kind == VB_KIND_LIST ? target->children : vb_field_child(target, name);
}

vb_status vb_type_survey_child(vb_type_survey **out, vb_type_survey *parent, vb_bytes name,
                               vb_error *error)
{
    vb_map_entry *entry = vb_map_entry_for(&parent->children, parent->arena, name);
    VB_TRY_ALLOC(entry, error);
    *out = entry->pointer;
    if (*out)
        return VB_OK;
    if (memchr(entry->key.data, '\0', name.size) || !vb_utf8_is_valid(name))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the name \"%s\" is not UTF-8 text; give the file's encoding",
                       vb_excerpt_of(name).text);
    if (parent->children.entries.count > VB_SURVEY_MAX_MEMBERS)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "there are over %d different names; give such objects the type string",
                       VB_SURVEY_MAX_MEMBERS);
    entry->pointer = *out = vb_type_survey_new(parent->arena, target_of_child(parent, name));
    VB_TRY_ALLOC(*out, error);
    (*out)->field.name = (const char *)entry->key.data;
    return VB_OK;
}

/* As vb_type_survey_child, but settles for an earlier file's name in another letter case. */
static vb_status child_like(vb_type_survey **out, vb_type_survey *parent, const char *text,
                            vb_error *error)
{
    vb_bytes name = vb_bytes_of_text(text);
    bool may_differ = parent->sightings > 1 && !vb_map_find(&parent->children, name);
    for (size_t i = 0; may_differ && i < parent->children.entries.count; i++) {
        *out = child_at(parent, i);
        if ((*out)->sightings < parent->sightings &&
            vb_name_matches(vb_bytes_of_text((*out)->field.name), name) &&
            (*out)->target == target_of_child(parent, name))
            return VB_OK;
    }
    return vb_type_survey_child(out, parent, name, error);
}

bool vb_type_survey_nest(vb_type_survey *survey, vb_kind kind)
{
    if (survey->is_settled || (survey->target && survey->target->kind != kind))
        return false;
    if (survey->field.kind == VB_KIND_UNKNOWN)
        survey->field.kind = kind;
    if (survey->field.kind != kind)
        survey->forms |= VB_FORM_TEXT;
    survey->field.length = 0;
    return survey->field.kind == kind;
}

static bool widen(vb_field *known, const vb_field *seen)
{
    if (known->kind == VB_KIND_DECIMAL && seen->kind == VB_KIND_DECIMAL) {
        int32_t whole = VB_MAX(known->precision - known->scale, seen->precision - seen->scale);
        known->scale = VB_MAX(known->scale, seen->scale);
        known->is_uint64 &= seen->is_uint64;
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

static vb_status add_type(vb_type_survey *survey, const vb_field *seen, vb_error *error)
{
    vb_field *known = &survey->field;
    if (known->kind == VB_KIND_UNKNOWN) {
        known->kind = seen->kind;
        known->length = seen->length;
        known->precision = seen->precision;
        known->scale = seen->scale;
        known->is_uint64 = seen->is_uint64;
        known->type_name = seen->type_name ? vb_arena_strdup(survey->arena, seen->type_name) : NULL;
        VB_TRY_ALLOC(known->type_name || !seen->type_name, error);
    } else if (!widen(known, seen)) {
        vb_field earlier;
        VB_TRY(vb_type_survey_finish(&earlier, survey, error));
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" holds %s, but %s in an earlier file",
                       known->name, vb_field_type_text(survey->arena, seen),
                       vb_field_type_text(survey->arena, &earlier));
    }
    return VB_OK;
}

vb_status vb_type_survey_add_field(vb_type_survey *survey, const vb_field *field, vb_error *error)
{
    survey->sightings++;
    survey->field.required &= field->required;
    if (field->doc && !survey->field.doc)
        VB_TRY_ALLOC(survey->field.doc = vb_arena_strdup(survey->arena, field->doc), error);
    if (field->kind == VB_KIND_UNKNOWN || survey->is_settled ||
        (survey->target && survey->target->kind != field->kind))
        return VB_OK;
    VB_TRY(add_type(survey, field, error));
    for (size_t i = 0; i < field->child_count; i++) {
        const vb_field *seen = &field->children[i];
        if (vb_field_is_pandas_index(seen) &&
            !target_of_child(survey, vb_bytes_of_text(seen->name)))
            continue;
        vb_type_survey *child = NULL;
        VB_TRY(child_like(&child, survey, seen->name, error));
        VB_TRY(vb_type_survey_add_field(child, seen, error));
    }
    return VB_OK;
}

vb_status vb_type_survey_merge(vb_type_survey *survey, const vb_type_survey *text, bool is_new_file,
                               vb_error *error)
{
    survey->field.required = false;
    if (text->is_settled)
        return vb_type_survey_add_field(survey, text->target, error);
    survey->sightings += is_new_file;
    survey->forms |= text->forms | VB_FORM_ABSENT; /* so that a column of nulls is text */
    if (text->field.kind == VB_KIND_UNKNOWN || !vb_type_survey_nest(survey, text->field.kind))
        return VB_OK;
    for (size_t i = 0; i < text->children.entries.count; i++) {
        const vb_type_survey *seen = child_at(text, i);
        vb_type_survey *child = NULL;
        VB_TRY(is_new_file ? child_like(&child, survey, seen->field.name, error)
                           : vb_type_survey_child(&child, survey,
                                                  vb_bytes_of_text(seen->field.name), error));
        VB_TRY(vb_type_survey_merge(child, seen, is_new_file, error));
    }
    return VB_OK;
}

/* Text holds whatever has no common type, and whatever has no type that a table can store. */
static bool falls_back_to_text(const vb_type_survey *survey)
{
    vb_kind kind = survey->field.kind;
    if (!vb_kind_is_nested(kind) || survey->target || !*survey->field.name)
        return false;
    if (survey->forms & ~(unsigned)(VB_FORM_ABSENT | VB_FORM_NOT_FINITE))
        return true;
    return survey->children.entries.count == 0;
}

static void finish_primitive(vb_field *out, const vb_type_survey *survey)
{
    vb_field inferred = {0};
    vb_forms_type(&inferred, survey->forms);
    if ((out->kind == VB_KIND_UNKNOWN && survey->forms) || vb_kind_is_nested(out->kind)) {
        out->kind = vb_kind_is_nested(out->kind) ? VB_KIND_STRING : inferred.kind;
        out->precision = out->kind == inferred.kind ? inferred.precision : 0;
        out->length = 0;
    } else if (vb_kind_is_number(out->kind)) {
        widen(out, &inferred);
    }
}

vb_status vb_type_survey_finish(vb_field *out, const vb_type_survey *survey, vb_error *error)
{
    *out = survey->field;
    if (survey->target && (survey->is_settled || survey->target->kind != out->kind)) {
        *out = *survey->target;
        out->name = survey->field.name;
        out->doc = survey->field.doc;
        out->required = survey->field.required;
        return VB_OK;
    }
    if (!vb_kind_is_nested(out->kind) || falls_back_to_text(survey)) {
        finish_primitive(out, survey);
        return VB_OK;
    }
    out->child_count = survey->children.entries.count;
    out->children = VB_NEW_ARRAY(survey->arena, vb_field, out->child_count);
    VB_TRY_ALLOC(out->children, error);
    for (size_t i = 0; i < out->child_count; i++) {
        const vb_type_survey *child = child_at(survey, i);
        VB_TRY(vb_type_survey_finish(&out->children[i], child, error));
        if (out->kind == VB_KIND_STRUCT)
            out->children[i].required &= child->sightings == survey->sightings;
    }
    return VB_OK;
}
