#include "iceberg/scan/avro_rows.h"

#include "avro/container.h"
#include "avro/logical.h"
#include "column/builder.h"
#include "column/calendar.h"
#include "column/utf8.h"
#include "iceberg/scan/fill.h"

enum {
    BATCH_BYTES = 4 << 20,
    BATCH_ROWS = 64 << 10,
    MAX_FIELDS = 100000, /* a named type counts each time that it is used */
};

typedef struct file_source {
    vb_file *file;
    uint64_t offset;
} file_source;

static vb_status read_on(void *out, size_t *size, void *context, vb_error *error)
{
    file_source *source = context;
    *size = VB_MIN(*size, source->file->size - source->offset);
    source->offset += *size;
    return *size ? vb_file_read(out, source->file, source->offset - *size, *size, error) : VB_OK;
}

static vb_status open_container(vb_avro_reader **out, vb_arena *arena, vb_file *file,
                                vb_error *error)
{
    file_source *source = VB_NEW(arena, file_source);
    VB_TRY_ALLOC(source, error);
    source->file = file;
    return vb_avro_reader_open(out, arena, (vb_avro_source){.read = read_on, .context = source},
                               error);
}

/* ---- The schema ---- */

typedef struct describer {
    vb_arena *arena;
    size_t field_count;
    vb_error *error;
} describer;

static const vb_avro_schema string_key = {.type = VB_AVRO_STRING};

static const vb_avro_schema *without_null(const vb_avro_schema *schema)
{
    if (schema->type != VB_AVRO_UNION || schema->count != 2)
        return schema;
    bool null_is_first = schema->branches[0]->type == VB_AVRO_NULL;
    return schema->branches[!null_is_first]->type == VB_AVRO_NULL ? schema->branches[null_is_first]
                                                                  : schema;
}

/* A map whose keys are not strings is an array of pairs, which has no id of its own. */
static bool is_array_of_pairs(const vb_avro_schema *schema)
{
    return schema->type == VB_AVRO_ARRAY && schema->items->type == VB_AVRO_RECORD &&
           schema->items->count == 2 && strcmp(schema->items->fields[0].name, "key") == 0 &&
           vb_avro_number_attribute(schema->json, "element-id") == VB_NO_FIELD_ID;
}

/* Child `index` of the field that a nested type becomes. */
static vb_avro_field child_of(const vb_avro_schema *schema, size_t index)
{
    if (schema->type == VB_AVRO_RECORD)
        return schema->fields[index];
    if (is_array_of_pairs(schema))
        return schema->items->fields[index];
    static const char *const names[] = {"key", "value", "element"};
    static const char *const id_keys[] = {"key-id", "value-id", "element-id"};
    index = schema->type == VB_AVRO_MAP ? index : 2;
    return (vb_avro_field){.name = names[index],
                           .schema = index ? schema->items : &string_key,
                           .id = vb_avro_number_attribute(schema->json, id_keys[index])};
}

static vb_status describe(vb_field *out, describer *self, vb_avro_field field, size_t depth)
{
    const vb_avro_schema *schema = without_null(field.schema);
    *out = (vb_field){.name = field.name, .id = field.id, .required = schema == field.schema};
    if (depth > VB_MAX_NESTING || ++self->field_count > MAX_FIELDS)
        return VB_FAIL(self->error, VB_UNSUPPORTED, "its schema has over %d levels or %d fields",
                       VB_MAX_NESTING, MAX_FIELDS);
    if (schema->type <= VB_AVRO_FIXED) {
        vb_avro_scalar_type(out, schema);
    } else if (schema->type == VB_AVRO_RECORD) {
        out->kind = VB_KIND_STRUCT;
        out->child_count = schema->count;
    } else if (schema->type == VB_AVRO_MAP || schema->type == VB_AVRO_ARRAY) {
        bool is_map = schema->type == VB_AVRO_MAP || is_array_of_pairs(schema);
        out->kind = is_map ? VB_KIND_MAP : VB_KIND_LIST;
        out->child_count = is_map ? 2 : 1;
    } else {
        out->kind = VB_KIND_UNSUPPORTED;
        out->type_name = vb_avro_type_name(schema->type);
    }
    out->children = VB_NEW_ARRAY(self->arena, vb_field, out->child_count);
    VB_TRY_ALLOC(out->children, self->error);
    for (size_t i = 0; i < out->child_count; i++)
        VB_TRY(describe(&out->children[i], self, child_of(schema, i), depth + 1));
    return VB_OK;
}

vb_status vb_avro_file_schema(vb_field *out, vb_arena *arena, vb_file *file, vb_error *error)
{
    vb_avro_reader *container;
    VB_TRY(open_container(&container, arena, file, error));
    vb_avro_field root = {"", vb_avro_reader_schema(container), .id = VB_NO_FIELD_ID};
    if (root.schema->type != VB_AVRO_RECORD)
        return VB_FAIL(error, VB_CORRUPT, "its values are not records");
    return describe(out, &(describer){.arena = arena, .error = error}, root, 0);
}

/* ---- Rows ---- */

/* What to do with one field of the file. */
typedef struct decoder {
    const vb_avro_schema *schema;
    const vb_field *stored;
    vb_builder *builder; /* NULL: it is skipped */
    struct decoder *children;
    VB_LIST(vb_builder *) missing; /* wanted children that the file lacks */
} decoder;

struct vb_avro_rows {
    vb_avro_reader *container;
    decoder root;
};

static bool reads_as(const vb_field *stored, const vb_field *wanted)
{
    if (vb_kind_is_nested(wanted->kind))
        return stored->kind == wanted->kind;
    if (stored->kind >= VB_KIND_TIMESTAMP && vb_kind_is_temporal(stored->kind))
        return wanted->kind >= VB_KIND_TIMESTAMP && vb_kind_is_temporal(wanted->kind) &&
               vb_temporal_unit(stored->kind) == vb_temporal_unit(wanted->kind);
    return wanted->kind != VB_KIND_UNSUPPORTED && vb_schema_promotes(stored, wanted);
}

static vb_status plan_decoder(decoder *self, vb_arena *arena, vb_builder *builder, vb_error *error)
{
    const vb_field *wanted = builder->field;
    const vb_field *stored = self->stored;
    if (!reads_as(stored, wanted))
        return VB_FAIL(error, wanted->kind == VB_KIND_UNSUPPORTED ? VB_UNSUPPORTED : VB_CORRUPT,
                       "column \"%s\": cannot read %s as %s", wanted->name,
                       vb_field_type_text(arena, stored), vb_field_type_text(arena, wanted));
    self->builder = builder;
    self->children = VB_NEW_ARRAY(arena, decoder, stored->child_count);
    VB_TRY_ALLOC(self->children, error);
    for (size_t i = 0; i < stored->child_count; i++) {
        self->children[i].schema = child_of(without_null(self->schema), i).schema;
        self->children[i].stored = &stored->children[i];
    }
    for (size_t i = 0; i < wanted->child_count; i++) {
        const vb_field *found = vb_stored_child(stored, wanted, i);
        vb_builder *child = &builder->children[i];
        if (found && found->kind != VB_KIND_UNKNOWN)
            VB_TRY(plan_decoder(&self->children[found - stored->children], arena, child, error));
        else if (child->field->required)
            return VB_FAIL(error, VB_CORRUPT, "the required field \"%s\" is missing",
                           child->field->name);
        else
            VB_TRY_ALLOC(VB_PUSH(arena, &self->missing, child), error);
    }
    return VB_OK;
}

vb_status vb_avro_rows_open(vb_avro_rows **out, vb_arena *arena, vb_file *file,
                            const vb_field *stored, const vb_field *projection, vb_error *error)
{
    vb_avro_rows *rows = *out = VB_NEW(arena, vb_avro_rows);
    VB_TRY_ALLOC(rows, error);
    vb_builder *builder;
    VB_TRY(open_container(&rows->container, arena, file, error));
    VB_TRY(vb_builder_new(&builder, arena, projection, error));
    rows->root = (decoder){.schema = vb_avro_reader_schema(rows->container), .stored = stored};
    return plan_decoder(&rows->root, arena, builder, error);
}

static void decode_scalar(const decoder *self, vb_cursor *cursor, const vb_avro_schema *schema)
{
    vb_kind kind = self->stored->kind;
    uint8_t uuid[VB_UUID_SIZE];
    vb_value value = vb_avro_read_scalar(cursor, schema);
    bool is_valid = !cursor->failed && vb_avro_to_column_value(&value, uuid, schema, kind) &&
                    (kind != VB_KIND_STRING || vb_utf8_is_valid(value.bytes));
    if (is_valid && kind == VB_KIND_DATE)
        is_valid = !vb_temporal_from_nanoseconds(&value.integer, self->builder->field->kind,
                                                 (vb_int128)value.integer * vb_temporal_unit(kind));
    if (is_valid)
        vb_builder_append_value(self->builder, value);
    else
        vb_cursor_fail(cursor);
}

static void decode(const decoder *self, vb_cursor *cursor);

static void decode_children(const decoder *self, vb_cursor *cursor)
{
    for (size_t i = 0; i < self->stored->child_count; i++)
        decode(&self->children[i], cursor);
    for (size_t i = 0; i < self->missing.count; i++)
        vb_builder_append_null(self->missing.items[i]);
}

static void decode_items(const decoder *self, vb_cursor *cursor, const vb_avro_schema *schema)
{
    size_t count = 0;
    for (uint64_t left = 0; vb_avro_next_item(cursor, &left);) {
        if (schema->items->is_empty && ++count > VB_AVRO_MAX_EMPTY_VALUES)
            vb_cursor_fail(cursor);
        decode_children(self, cursor);
    }
}

static void decode(const decoder *self, vb_cursor *cursor)
{
    if (!self->builder) {
        vb_avro_skip(cursor, self->schema);
        return;
    }
    const vb_avro_schema *schema = vb_avro_read_branch(cursor, self->schema);
    if (cursor->failed || (schema->type == VB_AVRO_NULL && self->builder->field->required)) {
        vb_cursor_fail(cursor);
    } else if (schema->type == VB_AVRO_NULL) {
        vb_builder_append_null(self->builder);
    } else if (schema->type <= VB_AVRO_FIXED) {
        decode_scalar(self, cursor, schema);
    } else {
        if (schema->type == VB_AVRO_RECORD)
            decode_children(self, cursor);
        else
            decode_items(self, cursor, schema);
        vb_builder_end_row(self->builder);
    }
}

vb_status vb_avro_rows_next(vb_batch **out, vb_avro_rows *rows, vb_error *error)
{
    vb_builder *builder = rows->root.builder;
    *out = NULL;
    /* The container reports a failed cursor when it is next called. */
    for (vb_cursor *cursor = NULL;
         (cursor && cursor->failed) ||
         (builder->length < BATCH_ROWS && vb_builder_byte_size(builder) < BATCH_BYTES);) {
        VB_TRY(vb_avro_reader_next(&cursor, rows->container, error));
        if (!cursor)
            break;
        decode(&rows->root, cursor);
    }
    if (builder->length == 0)
        return VB_OK;
    vb_batch *batch = vb_batch_new();
    VB_TRY_ALLOC(batch, error);
    return vb_batch_deliver(out, batch,
                            vb_builder_finish(&batch->rows, &batch->arena, builder, error));
}
