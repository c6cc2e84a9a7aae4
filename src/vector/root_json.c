/* Every commit reads and writes the root, which may list thousands of segments, so no tree is
 * built. One table for each kind of object drives both the reader and the writer. */
#include "vector/root_json.h"

#include <math.h>
#include <stdlib.h>

#include "base/skim.h"
#include "column/escape.h"
#include "column/real.h"

/* Counts and sizes are added up freely, so one that no table could have is refused. */
#define MOST_COUNT (INT64_C(1) << 40)
#define MOST_SIZE (INT64_MAX >> 16)

typedef enum member_kind {
    TEXT,
    NUMBER, /* an int32_t */
    COUNT,  /* an int64_t */
    SIZE,   /* a uint64_t */
    HEX,    /* a uint64_t, as 16 digits in quotes */
    REAL,
    OBJECT,
    LIST, /* a VB_LIST of objects */
} member_kind;

typedef struct object_shape object_shape;

typedef struct member {
    const char *name;
    size_t offset;
    member_kind kind;
    bool is_optional; /* and left out if it is zero; only for text and checksums */
    const object_shape *shape;
} member;

struct object_shape {
    size_t size;
    bool is_nullable; /* null stands for all zero, and its first member, text, is otherwise set */
    const char *(*find_fault)(const void *object); /* optional */
    member members[11];                            /* up to one without a name */
};

typedef VB_LIST(uint8_t) any_list;

static const char *find_fault_in_blob(const void *object)
{
    const vb_blob_ref *blob = object;
    return blob->offset + blob->length > blob->file_size ? "a blob has an impossible range" : NULL;
}

static const char *find_fault_in_segment(const void *object)
{
    const vb_segment_entry *segment = object;
    return segment->model.type && segment->shards.count ? NULL
                                                        : "a segment lacks its model or its shards";
}

static const object_shape BLOB = {
    .size = sizeof(vb_blob_ref),
    .find_fault = find_fault_in_blob,
    .members =
        {
            {"file", offsetof(vb_blob_ref, file), .kind = TEXT},
            {"file-size", offsetof(vb_blob_ref, file_size), .kind = SIZE},
            {"offset", offsetof(vb_blob_ref, offset), .kind = SIZE},
            {"length", offsetof(vb_blob_ref, length), .kind = SIZE},
            {"xxh3", offsetof(vb_blob_ref, checksum), HEX, .is_optional = true},
        },
};

static const object_shape MODEL = {
    .size = sizeof(vb_model_entry),
    .is_nullable = true,
    .members =
        {
            {"type", offsetof(vb_model_entry, type), .kind = TEXT},
            {"format-version", offsetof(vb_model_entry, version), .kind = NUMBER},
            {"blob", offsetof(vb_model_entry, blob), OBJECT, .shape = &BLOB},
            {"trained-rows", offsetof(vb_model_entry, trained_rows), .kind = COUNT},
        },
};

static const object_shape SEGMENT = {
    .size = sizeof(vb_segment_entry),
    .find_fault = find_fault_in_segment,
    .members =
        {
            {"model", offsetof(vb_segment_entry, model), OBJECT, .shape = &MODEL},
            {"file-list", offsetof(vb_segment_entry, file_list), OBJECT, .shape = &BLOB},
            {"shards", offsetof(vb_segment_entry, shards), LIST, .shape = &BLOB},
            {"rows", offsetof(vb_segment_entry, rows), .kind = COUNT},
            {"vectors", offsetof(vb_segment_entry, vectors), .kind = COUNT},
            {"drift", offsetof(vb_segment_entry, drift), .kind = REAL},
            {"partition", offsetof(vb_segment_entry, partition), TEXT, .is_optional = true},
            {"stale", offsetof(vb_segment_entry, stale), TEXT, .is_optional = true},
            {"served-files", offsetof(vb_segment_entry, served_files), .kind = COUNT},
            {"served-rows", offsetof(vb_segment_entry, served_rows), .kind = COUNT},
        },
};

static const object_shape INDEX = {
    .size = sizeof(vb_index_entry),
    .members =
        {
            {"field-id", offsetof(vb_index_entry, field_id), .kind = NUMBER},
            {"generation", offsetof(vb_index_entry, generation), .kind = TEXT},
            {"model", offsetof(vb_index_entry, model), OBJECT, .shape = &MODEL},
            {"segments", offsetof(vb_index_entry, segments), LIST, .shape = &SEGMENT},
        },
};

static const object_shape ROOT = {
    .size = sizeof(vb_root),
    .members = {{"indexes", 0, LIST, .shape = &INDEX}},
};

static void write_digits(vb_buffer *out, uint64_t value, unsigned base, size_t fewest)
{
    char digits[20];
    size_t count = 0;
    for (; value || count < fewest; value /= base)
        digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
    vb_buffer_append(out, digits + sizeof digits - count, count);
}

static void write_object(vb_buffer *out, const object_shape *shape, const void *object);

static void write_list(vb_buffer *out, const object_shape *shape, const void *value)
{
    any_list list;
    memcpy(&list, value, sizeof list);
    vb_buffer_append_u8(out, '[');
    for (size_t i = 0; i < list.count; i++) {
        vb_buffer_append(out, ",", i > 0);
        write_object(out, shape, list.items + i * shape->size);
    }
    vb_buffer_append_u8(out, ']');
}

static void write_value(vb_buffer *out, const member *which, const void *value)
{
    switch (which->kind) {
    case TEXT:
        vb_escape_json(out, vb_bytes_of_text(*(const char *const *)value));
        break;
    case NUMBER:
        write_digits(out, *(const uint32_t *)value, 10, 1);
        break;
    case COUNT:
    case SIZE:
        write_digits(out, *(const uint64_t *)value, 10, 1);
        break;
    case HEX:
        vb_buffer_append_u8(out, '"');
        write_digits(out, *(const uint64_t *)value, 16, 16);
        vb_buffer_append_u8(out, '"');
        break;
    case REAL:
        vb_real_write(out, *(const double *)value, false);
        break;
    case OBJECT:
        write_object(out, which->shape, value);
        break;
    case LIST:
        write_list(out, which->shape, value);
        break;
    }
}

static bool is_set(const member *which, const void *object)
{
    const void *value = (const char *)object + which->offset;
    return which->kind == TEXT ? *(const char *const *)value != NULL
                               : *(const uint64_t *)value != 0;
}

static void write_object(vb_buffer *out, const object_shape *shape, const void *object)
{
    if (shape->is_nullable && !is_set(shape->members, object)) {
        vb_buffer_append_text(out, "null");
        return;
    }
    for (const member *which = shape->members; which->name; which++) {
        if (which->is_optional && !is_set(which, object))
            continue;
        vb_buffer_append(out, which == shape->members ? "{\"" : ",\"", 2);
        vb_buffer_append_text(out, which->name);
        vb_buffer_append(out, "\":", 2);
        write_value(out, which, (const char *)object + which->offset);
    }
    vb_buffer_append_u8(out, '}');
}

typedef struct reader {
    vb_skim skim;
    vb_arena *arena;
} reader;

static vb_status refuse(const member *which, vb_error *error)
{
    return VB_FAIL(error, VB_CORRUPT, "\"%s\" is missing, of the wrong type or out of range",
                   which->name);
}

static vb_status read_text(const char **out, reader *self, const member *which, vb_error *error)
{
    vb_bytes value = vb_skim_value(&self->skim);
    char *text = vb_arena_text(self->arena, value);
    VB_TRY_ALLOC(text, error);
    *out = text;
    bool is_sound = text[0] == '"' && vb_skim_unquote(text, value);
    return is_sound ? VB_OK : refuse(which, error);
}

static vb_status read_integer(void *out, reader *self, const member *which, vb_error *error)
{
    int64_t value = vb_skim_integer(&self->skim, -1);
    int64_t most = which->kind == NUMBER  ? INT32_MAX
                   : which->kind == COUNT ? MOST_COUNT
                                          : MOST_SIZE;
    if (which->kind == NUMBER)
        *(int32_t *)out = (int32_t)value;
    else
        *(int64_t *)out = value;
    return value >= 0 && value <= most ? VB_OK : refuse(which, error);
}

static vb_status read_object(void *out, reader *self, const object_shape *shape, vb_error *error);

static vb_status read_list(void *out, reader *self, const object_shape *shape, vb_error *error)
{
    any_list list = {0};
    for (size_t index = 0; vb_skim_element(&self->skim, &index); list.count++) {
        VB_TRY_ALLOC(vb_arena_grow(self->arena, (void *)&list.items, &list.capacity, list.count,
                                   shape->size),
                     error);
        VB_TRY(read_object(list.items + list.count * shape->size, self, shape, error));
    }
    memcpy(out, &list, sizeof list);
    return VB_OK;
}

static vb_status read_value(void *out, reader *self, const member *which, vb_error *error)
{
    const char *digits;
    switch (which->kind) {
    case TEXT:
        return read_text(out, self, which, error);
    case HEX:
        VB_TRY(read_text(&digits, self, which, error));
        *(uint64_t *)out = strtoull(digits, NULL, 16);
        return VB_OK;
    case REAL:
        return vb_real_scan(out, vb_skim_value(&self->skim)) && isfinite(*(double *)out)
                   ? VB_OK
                   : refuse(which, error);
    case OBJECT:
        return read_object(out, self, which->shape, error);
    case LIST:
        return read_list(out, self, which->shape, error);
    default:
        return read_integer(out, self, which, error);
    }
}

/* Members mostly come in the order of the table, so the search starts at `usual`. */
static const member *find_member(const object_shape *shape, size_t usual, vb_bytes name)
{
    for (size_t i = 0; i < VB_COUNT(shape->members); i++) {
        const member *which = &shape->members[(usual + i) % VB_COUNT(shape->members)];
        if (which->name && vb_skim_is(name, which->name))
            return which;
    }
    return NULL;
}

static vb_status read_object(void *out, reader *self, const object_shape *shape, vb_error *error)
{
    memset(out, 0, shape->size);
    if (shape->is_nullable && vb_skim_exact(&self->skim, vb_bytes_of_text("null")))
        return VB_OK;
    bool was_seen[VB_COUNT(shape->members)] = {0};
    vb_bytes name;
    for (size_t index = 0; vb_skim_member(&self->skim, &index, &name);) {
        const member *which = find_member(shape, index - 1, name);
        if (!which) {
            vb_skim_value(&self->skim);
            continue;
        }
        VB_TRY(read_value((char *)out + which->offset, self, which, error));
        was_seen[which - shape->members] = true;
    }
    if (self->skim.expected)
        return vb_skim_finish(&self->skim, error);
    for (const member *which = shape->members; which->name; which++)
        if (!which->is_optional && !was_seen[which - shape->members])
            return refuse(which, error);
    const char *fault = shape->find_fault ? shape->find_fault(out) : NULL;
    return fault ? VB_FAIL(error, VB_CORRUPT, "%s", fault) : VB_OK;
}

static vb_status decode(void *out, vb_arena *arena, const object_shape *shape, vb_bytes text,
                        vb_error *error)
{
    reader self = {.skim = {.text = text}, .arena = arena};
    VB_TRY(read_object(out, &self, shape, error));
    return vb_skim_finish(&self.skim, error);
}

static json_t *to_json(const object_shape *shape, const void *object)
{
    vb_buffer text = {0};
    write_object(&text, shape, object);
    vb_arena arena = {0};
    json_t *json = NULL;
    if (!text.failed)
        vb_json_parse(&json, &arena, vb_buffer_view(&text), &(vb_error){0});
    json_incref(json);
    vb_arena_release(&arena);
    vb_buffer_release(&text);
    return json;
}

static vb_status from_json(void *out, vb_arena *arena, const object_shape *shape,
                           const json_t *json, vb_error *error)
{
    vb_buffer *text = vb_buffer_new(arena);
    VB_TRY_ALLOC(text, error);
    vb_json_write(text, json);
    VB_TRY(vb_buffer_check(text, error));
    return decode(out, arena, shape, vb_buffer_view(text), error);
}

void vb_root_encode(vb_buffer *out, const vb_root *root)
{
    write_object(out, &ROOT, root);
}

vb_status vb_root_decode(vb_root *out, vb_arena *arena, vb_bytes text, vb_error *error)
{
    return decode(out, arena, &ROOT, text, error);
}

json_t *vb_model_entry_to_json(const vb_model_entry *model)
{
    return to_json(&MODEL, model);
}

json_t *vb_segment_entry_to_json(const vb_segment_entry *segment)
{
    return to_json(&SEGMENT, segment);
}

vb_status vb_model_entry_from_json(vb_model_entry *out, vb_arena *arena, const json_t *json,
                                   vb_error *error)
{
    return from_json(out, arena, &MODEL, json, error);
}

vb_status vb_segment_entry_from_json(vb_segment_entry *out, vb_arena *arena, const json_t *json,
                                     vb_error *error)
{
    return from_json(out, arena, &SEGMENT, json, error);
}
