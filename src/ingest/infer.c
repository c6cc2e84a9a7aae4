#include "ingest/infer.h"

#include "ingest/number_list.h"

enum {
    VECTOR_TEXT_SIZE = 200, /* a list this long, in a column of fractions, is not looked into */
};

static vb_status element_of(vb_type_survey **out, vb_type_survey *list, vb_error *error)
{
    return vb_type_survey_child(out, list, vb_bytes_of_text("element"), error);
}

static unsigned forms_of_items(vb_number_list *list)
{
    unsigned forms = 0;
    for (vb_bytes item; !(forms & VB_FORM_TEXT) && vb_number_list_next(&item, list);) {
        /* It is refused when it is read, with its place. */
        if (vb_is_ellipsis(item) && list->count > 1)
            continue;
        forms |= item.size ? vb_form_of(item) : VB_FORM_TEXT;
    }
    return vb_number_list_is_even(list) ? forms : VB_FORM_TEXT;
}

/* Not inlined, which would slow every other cell. */
__attribute__((noinline)) static vb_status infer_list(vb_type_survey *survey, vb_number_list *list,
                                                      vb_error *error)
{
    vb_type_survey *element = NULL;
    /* If all are empty, there is no element, and the column is text. */
    if (!vb_type_survey_nest(survey, VB_KIND_LIST) || list->next == list->end)
        return VB_OK;
    VB_TRY(element_of(&element, survey, error));
    if ((element->forms & VB_FORM_REAL) && list->end - list->next >= VECTOR_TEXT_SIZE &&
        (vb_is_digit(*list->next) || *list->next == '-' || *list->next == 'n'))
        return VB_OK;
    element->forms |= forms_of_items(list) | VB_FORM_INTEGER;
    vb_field type = {0};
    vb_forms_type(&type, element->forms);
    if (!vb_kind_is_number(type.kind))
        survey->forms |= VB_FORM_TEXT;
    return VB_OK;
}

vb_status vb_infer_text(vb_type_survey *survey, vb_bytes text, vb_error *error)
{
    text = vb_trim(text);
    if (text.size == 0)
        return VB_OK;
    vb_number_list list;
    uint8_t last = text.data[text.size - 1];
    /* In parentheses, one number is an accountant's negative, and two are a point on a map. */
    if ((last == ']' || last == '}' || (last == ')' && text.data[0] != '(')) &&
        vb_number_list_open(&list, text))
        return infer_list(survey, &list, error);
    survey->forms |= vb_form_of(text);
    return VB_OK;
}

static vb_status infer_children(vb_type_survey *survey, vb_arena *scratch, const vb_avro_json *json,
                                size_t depth, vb_error *error);

static vb_status infer_at(vb_type_survey *survey, vb_arena *scratch, const vb_avro_json *json,
                          size_t depth, vb_error *error)
{
    if (survey->is_settled || (survey->forms & VB_FORM_TEXT))
        return VB_OK;
    if (json->kind == VB_AVRO_JSON_BOOLEAN)
        survey->forms |= VB_FORM_BOOLEAN;
    else if (json->kind == VB_AVRO_JSON_NUMBER)
        survey->forms |= vb_form_of_number(json->text);
    else if (json->kind == VB_AVRO_JSON_STRING)
        survey->forms |= vb_form_of_string(json->text);
    else if (json->kind != VB_AVRO_JSON_NULL)
        return infer_children(survey, scratch, json, depth + 1, error);
    return VB_OK;
}

static vb_status infer_items(vb_type_survey *list, vb_arena *scratch, const vb_avro_json *array,
                             size_t depth, vb_error *error)
{
    vb_type_survey *element = NULL;
    VB_TRY(element_of(&element, list, error));
    if (vb_avro_json_is_skimmed(array) && !(element->forms & VB_FORM_REAL))
        VB_TRY(vb_avro_json_parse(&array, scratch, array->text, error));
    for (const vb_avro_json *item = array->first; item; item = item->next)
        VB_TRY(infer_at(element, scratch, item, depth, error));
    return VB_OK;
}

static vb_status infer_children(vb_type_survey *survey, vb_arena *scratch, const vb_avro_json *json,
                                size_t depth, vb_error *error)
{
    bool is_object = json->kind == VB_AVRO_JSON_OBJECT;
    if (depth >= VB_MAX_NESTING)
        return VB_FAIL(error, VB_UNSUPPORTED, "values are nested over %d deep, with their row",
                       VB_MAX_NESTING);
    if (!vb_type_survey_nest(survey, is_object ? VB_KIND_STRUCT : VB_KIND_LIST))
        return VB_OK;
    if (!is_object)
        return infer_items(survey, scratch, json, depth, error);
    for (const vb_avro_json *member = json->first; member; member = member->next) {
        vb_type_survey *child = NULL;
        VB_TRY(vb_type_survey_child(&child, survey, member->key, error));
        VB_TRY(infer_at(child, scratch, member, depth, error));
    }
    return VB_OK;
}

vb_status vb_infer_json(vb_type_survey *survey, vb_arena *scratch, const vb_avro_json *json,
                        vb_error *error)
{
    return infer_at(survey, scratch, json, 0, error);
}
