/* Partition fields as users type them. */
#include "iceberg/spec/partition.h"

static char *trimmed(vb_arena *arena, const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return vb_arena_text(arena, vb_bytes_of(start, (size_t)(end - start)));
}

/* Splits `bucket(16, id)` into the spelling of metadata, `bucket[16]`, and the column. */
static vb_status split_call(const char **transform, const char **column, vb_arena *arena,
                            const char *text, vb_error *error)
{
    const char *open = strchr(text, '(');
    const char *close = text + strlen(text) - 1;
    const char *comma = strchr(open, ',');
    char *name = trimmed(arena, text, open);
    const char *first = trimmed(arena, open + 1, comma ? comma : close);
    const char *second = comma ? trimmed(arena, comma + 1, close) : "";
    VB_TRY_ALLOC(name && first && second, error);
    for (char *letter = name; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter |= 'a' - 'A';
    /* Spark's `days(ts)` is `day(ts)`. */
    if (*name && name[strlen(name) - 1] == 's')
        name[strlen(name) - 1] = '\0';
    bool width_first = comma && first[strspn(first, "0123456789")] == '\0';
    *column = width_first ? second : first;
    *transform =
        comma ? vb_arena_format(arena, "%s[%s]", name, width_first ? first : second) : name;
    VB_TRY_ALLOC(*transform, error);
    return VB_OK;
}

static const char *usual_name(vb_arena *arena, const vb_partition_field *field,
                              const vb_schema *schema)
{
    static const char *const suffixes[] = {
        [VB_TRANSFORM_IDENTITY] = "",       [VB_TRANSFORM_BUCKET] = "_bucket",
        [VB_TRANSFORM_TRUNCATE] = "_trunc", [VB_TRANSFORM_YEAR] = "_year",
        [VB_TRANSFORM_MONTH] = "_month",    [VB_TRANSFORM_DAY] = "_day",
        [VB_TRANSFORM_HOUR] = "_hour",      [VB_TRANSFORM_VOID] = "_null",
    };
    vb_buffer name = {0};
    vb_schema_write_path(&name, &schema->root, field->source_id);
    vb_buffer_append_text(&name, suffixes[field->transform.kind]);
    if (field->transform.width)
        vb_buffer_format(&name, "_%d", field->transform.width);
    return vb_buffer_finish(&name, arena);
}

vb_status vb_partition_field_parse(vb_partition_field *out, vb_arena *arena, const char *text,
                                   const vb_schema *schema, vb_error *error)
{
    const char *transform = "identity";
    const char *column = text;
    if (strchr(text, '(') && text[strlen(text) - 1] == ')' &&
        !vb_field_child(&schema->root, vb_bytes_of_text(text)))
        VB_TRY(split_call(&transform, &column, arena, text, error));
    *out = (vb_partition_field){.id = VB_NO_FIELD_ID, .transform = vb_transform_parse(transform)};
    if (out->transform.kind == VB_TRANSFORM_UNKNOWN)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "cannot partition by %s: give a column, or year(c), month(c), day(c), "
                       "hour(c), bucket(16, c) or truncate(4, c) of one",
                       text);
    VB_TRY_AT(vb_field_resolve(&out->source, &schema->root, column, error), error,
              "cannot partition by %s", text);
    if (!vb_transform_accepts(out->transform, out->source))
        return VB_FAIL(error, VB_INVALID_INPUT, "cannot partition by %s: \"%s\" is of type %s",
                       text, column, vb_field_type_text(arena, out->source));
    out->source_id = out->source->id;
    VB_TRY_ALLOC(out->name = usual_name(arena, out, schema), error);
    return VB_OK;
}

void vb_partition_field_write(vb_buffer *out, const vb_partition_field *field,
                              const vb_schema *schema)
{
    vb_transform transform = field->transform;
    bool is_call = transform.kind != VB_TRANSFORM_IDENTITY;
    if (transform.width)
        vb_buffer_format(out, "%.*s(%d, ", (int)strcspn(transform.text, "["), transform.text,
                         transform.width);
    else if (is_call)
        vb_buffer_format(out, "%s(", transform.text);
    vb_buffer path = {0};
    vb_schema_write_path(&path, &schema->root, field->source_id);
    vb_buffer_append_bytes(out, path.size ? vb_buffer_view(&path)
                                          : vb_bytes_of_text(field->source->name));
    out->failed |= path.failed;
    vb_buffer_release(&path);
    vb_buffer_append_text(out, is_call ? ")" : "");
}
