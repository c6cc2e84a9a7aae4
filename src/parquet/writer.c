#include "parquet/writer.h"

#include <stdlib.h>

#include "parquet/codec.h"
#include "parquet/leaf_writer.h"

enum {
    VECTOR_PAGE_BYTES = 32 << 10,
    STEP_BYTES = 1 << 20, /* a row group can end after each step */
    MAX_GROUP_ROWS = 16 << 20,
};

typedef struct written_group {
    int64_t row_count;
    uint64_t size;
    vb_written_chunk *chunks;
} written_group;

struct vb_parquet_writer {
    vb_arena arena;
    vb_output *output;
    size_t row_group_bytes;
    VB_LIST(vb_leaf_writer *) leaves;
    vb_buffer schema; /* its elements */
    size_t element_count;
    vb_page_scratch scratch;
    vb_buffer indexes;
    VB_LIST(written_group) groups;
    size_t pending_rows;
    int64_t row_count;
};

typedef struct schema_walk {
    vb_parquet_writer *writer;
    const vb_parquet_options *options;
    vb_path_step path[VB_MAX_NESTING];
    vb_error *error;
} schema_walk;

static bool is_vector(const vb_field *field, const vb_parquet_options *options)
{
    bool is_chosen = !options->vector_ids;
    for (size_t i = 0; options->vector_ids && i < options->vector_id_count; i++)
        is_chosen |= options->vector_ids[i] == field->id;
    return is_chosen && vb_field_is_float_list(field);
}

static vb_status add_leaf(schema_walk *walk, const vb_field *parent, size_t path_length)
{
    vb_arena *arena = &walk->writer->arena;
    vb_leaf_writer *leaf = VB_NEW(arena, vb_leaf_writer);
    const vb_path_step *path = vb_arena_copy(arena, walk->path, path_length * sizeof *path);
    VB_TRY_ALLOC(leaf && path && VB_PUSH(arena, &walk->writer->leaves, leaf), walk->error);
    vb_page_builder_init(&leaf->page, path, path_length);
    leaf->is_vector = is_vector(parent, walk->options);
    leaf->codec = leaf->is_vector ? VB_CODEC_NONE : walk->options->codec;
    leaf->page_bytes = leaf->is_vector ? VECTOR_PAGE_BYTES : walk->options->page_bytes;
    leaf->scratch = &walk->writer->scratch;
    return vb_parquet_compression_of(&leaf->compression, leaf->codec, walk->error);
}

/* Iceberg leaves fields of the unknown type out of data files. */
static bool is_stored(const vb_field *parent, size_t child)
{
    return parent->kind != VB_KIND_STRUCT || parent->children[child].kind != VB_KIND_UNKNOWN;
}

static vb_status add_elements(schema_walk *walk, const vb_field *field, const char *name)
{
    if (field->kind == VB_KIND_FIXED && field->length == 0)
        return VB_FAIL(walk->error, VB_UNSUPPORTED, "cannot write \"%s\": Parquet has no fixed[0]",
                       name);
    if (field->kind == VB_KIND_DECIMAL && field->scale > field->precision)
        return VB_FAIL(walk->error, VB_UNSUPPORTED,
                       "cannot write \"%s\": Parquet has no decimal(%d, %d); use decimal(%d, %d)",
                       name, field->precision, field->scale, field->scale, field->scale);
    if (field->kind == VB_KIND_UNSUPPORTED)
        return VB_FAIL(walk->error, VB_UNSUPPORTED, "cannot write \"%s\": %s is not supported",
                       name, field->type_name);
    vb_element element = vb_element_of(field);
    element.name = vb_bytes_of_text(name);
    for (size_t i = 0; i < field->child_count; i++)
        element.child_count += is_stored(field, i);
    if (!element.is_leaf && !element.child_count)
        return VB_FAIL(walk->error, VB_UNSUPPORTED,
                       "cannot write \"%s\": Parquet needs a field that has a type", name);
    const char *group = vb_repeated_group_name(field->kind);
    if (group) {
        vb_element outer = element;
        outer.child_count = 1;
        vb_element_write(&walk->writer->schema, &outer);
        element = (vb_element){.name = vb_bytes_of_text(group),
                               .id = VB_NO_FIELD_ID,
                               .repetition = VB_REPETITION_REPEATED,
                               .child_count = element.child_count};
    }
    vb_element_write(&walk->writer->schema, &element);
    walk->writer->element_count += group ? 2 : 1;
    return VB_OK;
}

static vb_status add_children(schema_walk *walk, vb_path_step parent, size_t nesting)
{
    if (nesting == VB_MAX_NESTING)
        return VB_FAIL(walk->error, VB_UNSUPPORTED, "\"%s\" is nested more than %d deep",
                       walk->path->field->name, VB_MAX_NESTING);
    bool repeats = parent.field->kind != VB_KIND_STRUCT;
    for (size_t i = 0; i < parent.field->child_count; i++) {
        if (!is_stored(parent.field, i))
            continue;
        const vb_field *field = &parent.field->children[i];
        walk->path[nesting] =
            (vb_path_step){field, i, (uint8_t)(parent.depth + repeats),
                           (uint8_t)(parent.present_level + repeats + !field->required)};
        VB_TRY(add_elements(walk, field, vb_stored_name(parent.field, i)));
        VB_TRY(vb_kind_is_nested(field->kind) ? add_children(walk, walk->path[nesting], nesting + 1)
                                              : add_leaf(walk, parent.field, nesting + 1));
    }
    return VB_OK;
}

static vb_status start(vb_parquet_writer *writer, const vb_field *schema,
                       const vb_parquet_options *options, vb_error *error)
{
    schema_walk walk = {.writer = writer, .options = options, .error = error};
    vb_field root = *schema;
    root.id = VB_NO_FIELD_ID;
    VB_TRY(add_elements(&walk, &root, "table"));
    VB_TRY(add_children(&walk, (vb_path_step){.field = schema}, 0));
    VB_TRY(vb_buffer_check(&writer->schema, error));
    return vb_output_write(writer->output, vb_bytes_of_text(VB_PARQUET_MAGIC), error);
}

vb_status vb_parquet_writer_new(vb_parquet_writer **out, vb_output *output, const vb_field *schema,
                                const vb_parquet_options *options, vb_error *error)
{
    vb_parquet_options chosen = options ? *options : VB_PARQUET_DEFAULTS;
    chosen.page_bytes = VB_MIN(chosen.page_bytes, VB_PARQUET_MAX_DECODED_SIZE / 2);
    vb_parquet_writer *writer = malloc(sizeof *writer);
    VB_TRY_ALLOC(writer, error);
    *writer = (vb_parquet_writer){.output = output,
                                  .row_group_bytes = chosen.row_group_bytes,
                                  .scratch.queue.threads = chosen.threads};
    if (start(writer, schema, &chosen, error) != VB_OK) {
        vb_parquet_writer_release(writer);
        return vb_failure(error);
    }
    *out = writer;
    return VB_OK;
}

static size_t pending_size(const vb_parquet_writer *writer)
{
    size_t size = 0;
    for (size_t i = 0; i < writer->leaves.count; i++)
        size += vb_leaf_writer_size(writer->leaves.items[i]);
    return size;
}

uint64_t vb_parquet_writer_size(const vb_parquet_writer *writer)
{
    return writer->output->size + pending_size(writer) + writer->indexes.size;
}

static vb_status end_group(vb_parquet_writer *writer, vb_error *error)
{
    if (!writer->pending_rows)
        return VB_OK;
    vb_arena *arena = &writer->arena;
    written_group group = {.row_count = (int64_t)writer->pending_rows,
                           .chunks = VB_NEW_ARRAY(arena, vb_written_chunk, writer->leaves.count)};
    VB_TRY_ALLOC(group.chunks, error);
    for (size_t i = 0; i < writer->leaves.count; i++)
        VB_TRY(vb_leaf_writer_end_chunk(writer->leaves.items[i], error));
    VB_TRY(vb_page_queue_drain(&writer->scratch.queue, error));
    for (size_t i = 0; i < writer->leaves.count; i++)
        VB_TRY(vb_leaf_writer_flush(&group.chunks[i], arena, writer->leaves.items[i],
                                    writer->output, &writer->indexes, error));
    group.size = writer->output->size - group.chunks[0].offset;
    VB_TRY_ALLOC(VB_PUSH(arena, &writer->groups, group), error);
    writer->row_count += group.row_count;
    writer->pending_rows = 0;
    return vb_buffer_check(&writer->indexes, error);
}

vb_status vb_parquet_writer_append(vb_parquet_writer *writer, const vb_column *rows,
                                   vb_error *error)
{
    size_t row_size = vb_column_byte_size(rows) / VB_MAX(rows->length, 1) + 1;
    size_t step = VB_MIN(writer->row_group_bytes, STEP_BYTES) / row_size + 1;
    for (size_t first = 0; first < rows->length; first += step) {
        size_t count = VB_MIN(step, rows->length - first);
        for (size_t i = 0; i < writer->leaves.count; i++)
            VB_TRY(vb_leaf_writer_add(writer->leaves.items[i], rows, first, count, error));
        VB_TRY(vb_page_queue_drain(&writer->scratch.queue, error));
        writer->pending_rows += count;
        if (pending_size(writer) >= writer->row_group_bytes ||
            writer->pending_rows >= MAX_GROUP_ROWS)
            VB_TRY(end_group(writer, error));
    }
    return VB_OK;
}

static void write_group(vb_buffer *out, const written_group *group, size_t leaf_count,
                        uint64_t indexes_offset)
{
    vb_thrift_writer fields = vb_thrift_begin(out);
    vb_thrift_put_list(&fields, 1, VB_THRIFT_STRUCT, leaf_count);
    size_t original_size = 0;
    for (size_t i = 0; i < leaf_count; i++) {
        const vb_written_chunk *chunk = &group->chunks[i];
        vb_thrift_writer column = vb_thrift_begin(out);
        vb_thrift_put_i64(&column, 2, 0);
        vb_thrift_writer metadata = vb_thrift_put_struct(&column, 3);
        vb_buffer_append_bytes(out, chunk->metadata);
        vb_thrift_end(&metadata);
        vb_thrift_put_i64(&column, 4, (int64_t)(indexes_offset + chunk->offset_index.offset));
        vb_thrift_put_i32(&column, 5, (int64_t)chunk->offset_index.size);
        vb_thrift_end(&column);
        original_size += chunk->original_size;
    }
    vb_thrift_put_i64(&fields, 2, (int64_t)original_size);
    vb_thrift_put_i64(&fields, 3, group->row_count);
    vb_thrift_put_i64(&fields, 5, (int64_t)group->chunks[0].offset);
    vb_thrift_put_i64(&fields, 6, (int64_t)group->size);
    vb_thrift_end(&fields);
}

static void write_footer(vb_buffer *out, const vb_parquet_writer *writer)
{
    size_t start = out->size;
    vb_thrift_writer footer = vb_thrift_begin(out);
    vb_thrift_put_i32(&footer, 1, 1);
    vb_thrift_put_list(&footer, 2, VB_THRIFT_STRUCT, writer->element_count);
    vb_buffer_append_bytes(out, vb_buffer_view(&writer->schema));
    vb_thrift_put_i64(&footer, 3, writer->row_count);
    vb_thrift_put_list(&footer, 4, VB_THRIFT_STRUCT, writer->groups.count);
    for (size_t i = 0; i < writer->groups.count; i++)
        write_group(out, &writer->groups.items[i], writer->leaves.count, writer->output->size);
    vb_thrift_put_binary(&footer, 6, vb_bytes_of_text("vecberg version " VB_VERSION " (build 0)"));
    /* Readers trust statistics only if each leaf is said to follow the order of its type. */
    vb_thrift_put_list(&footer, 7, VB_THRIFT_STRUCT, writer->leaves.count);
    for (size_t i = 0; i < writer->leaves.count; i++) {
        vb_thrift_writer order = vb_thrift_begin(out);
        vb_thrift_put_empty_struct(&order, VB_ORDER_OF_TYPE);
        vb_thrift_end(&order);
    }
    vb_thrift_end(&footer);
    vb_buffer_append_u32(out, (uint32_t)(out->size - start));
    vb_buffer_append_text(out, VB_PARQUET_MAGIC);
}

static vb_status summarize(vb_parquet_summary *out, vb_arena *arena,
                           const vb_parquet_writer *writer, vb_error *error)
{
    *out = (vb_parquet_summary){
        .file_size = (int64_t)writer->output->size,
        .row_count = writer->row_count,
        .split_offsets = VB_NEW_ARRAY(arena, int64_t, writer->groups.count),
        .group_count = writer->groups.count,
        .leaves = VB_NEW_ARRAY(arena, vb_parquet_leaf_summary, writer->leaves.count),
        .leaf_count = writer->leaves.count,
    };
    VB_TRY_ALLOC(out->split_offsets && out->leaves, error);
    for (size_t i = 0; i < out->group_count; i++)
        out->split_offsets[i] = (int64_t)writer->groups.items[i].chunks[0].offset;
    for (size_t i = 0; i < out->leaf_count; i++) {
        const vb_leaf_writer *leaf = writer->leaves.items[i];
        out->leaves[i].field = leaf->page.leaf->field;
        out->leaves[i].size = leaf->file_size;
        VB_TRY(
            vb_tally_bounds(&out->leaves[i].bounds, arena, &leaf->file_tally, &leaf->page, error));
    }
    return VB_OK;
}

vb_status vb_parquet_writer_finish(vb_parquet_summary *out, vb_arena *arena,
                                   vb_parquet_writer *writer, vb_error *error)
{
    VB_TRY(end_group(writer, error));
    vb_buffer *tail = &writer->indexes;
    size_t indexes_size = tail->size;
    write_footer(tail, writer);
    VB_TRY(vb_buffer_check(tail, error));
    if (tail->size - indexes_size > VB_PARQUET_MAX_FOOTER_SIZE)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "%s would have too large a footer: use larger row groups",
                       writer->output->path);
    VB_TRY(vb_output_write(writer->output, vb_buffer_view(tail), error));
    tail->size = 0;
    return summarize(out, arena, writer, error);
}

void vb_parquet_writer_release(vb_parquet_writer *writer)
{
    if (!writer)
        return;
    for (size_t i = 0; i < writer->leaves.count; i++)
        vb_leaf_writer_release(writer->leaves.items[i]);
    vb_buffer_release(&writer->schema);
    vb_buffer_release(&writer->scratch.body);
    vb_page_queue_release(&writer->scratch.queue);
    vb_buffer_release(&writer->indexes);
    vb_arena_release(&writer->arena);
    free(writer);
}
