#include "avro/pairing.h"

#include "base/map.h"
#include "base/spelling.h"

typedef struct pairing {
    vb_arena *arena;
    vb_avro_parts *parts;
    const vb_avro_schema *writer;
    const vb_avro_schema *reader;
    vb_map written; /* the writer's fields by name */
    bool *is_fed;   /* for each of the reader's fields */
} pairing;

static void pair(pairing *self, size_t source, size_t target)
{
    vb_avro_step *step = &self->parts->steps[source];
    if (step->target != VB_AVRO_UNPAIRED || self->is_fed[target])
        return;
    step->target = (uint32_t)target;
    self->is_fed[target] = true;
}

static const vb_map_entry *find_written(const pairing *self, const char *name)
{
    return vb_map_find(&self->written, vb_bytes_of_text(name));
}

static void pair_by_name(pairing *self, const char *name, size_t target)
{
    const vb_map_entry *source = find_written(self, name);
    if (source)
        pair(self, (size_t)source->number, target);
}

static vb_status add_problem(pairing *self, vb_avro_problem problem, vb_error *error)
{
    VB_TRY_ALLOC(VB_PUSH(self->arena, &self->parts->problems, problem), error);
    return VB_OK;
}

/* ---- As a table ---- */

static vb_map_entry *entry_in_any_case(vb_map *map, vb_arena *arena, const char *name)
{
    char *folded = vb_arena_strdup(arena, name);
    for (char *at = folded; at && *at; at++)
        *at = (char)vb_fold_case((uint8_t)*at);
    return folded ? vb_map_entry_for(map, arena, vb_bytes_of_text(folded)) : NULL;
}

/* Numbers them from 1. A key has no default, and must keep its name. */
static vb_status index_free_columns(vb_map *out, const pairing *self, vb_error *error)
{
    for (size_t i = 0; i < self->reader->count; i++) {
        const vb_avro_field *column = &self->reader->fields[i];
        for (size_t j = 0; column->default_value && !self->is_fed[i] && j <= column->aliases.count;
             j++) {
            vb_map_entry *entry = entry_in_any_case(
                out, self->arena, j ? column->aliases.items[j - 1] : column->name);
            VB_TRY_ALLOC(entry, error);
            entry->number = j && entry->number ? entry->number : (int64_t)i + 1;
        }
    }
    return VB_OK;
}

static vb_status pair_loosely(pairing *self, vb_error *error)
{
    vb_map columns = {0};
    VB_TRY(index_free_columns(&columns, self, error));
    for (size_t i = 0; i < self->writer->count; i++) {
        const vb_avro_field *field = &self->writer->fields[i];
        for (size_t j = 0; j <= field->aliases.count; j++) {
            const vb_map_entry *column = entry_in_any_case(
                &columns, self->arena, j ? field->aliases.items[j - 1] : field->name);
            VB_TRY_ALLOC(column, error);
            if (column->number)
                pair(self, i, (size_t)column->number - 1);
        }
    }
    return VB_OK;
}

static vb_status check_new_names(pairing *self, vb_error *error)
{
    const char *message = "its name differs from another's only in case, which a column's cannot";
    vb_map uses = {0};
    for (size_t i = 0; i < self->writer->count; i++) {
        vb_map_entry *entry = entry_in_any_case(&uses, self->arena, self->writer->fields[i].name);
        VB_TRY_ALLOC(entry, error);
        entry->number++;
    }
    for (size_t i = 0; i < self->writer->count; i++) {
        const char *name = self->writer->fields[i].name;
        const vb_map_entry *entry = entry_in_any_case(&uses, self->arena, name);
        VB_TRY_ALLOC(entry, error);
        if (entry->number > 1 && self->parts->steps[i].target == VB_AVRO_UNPAIRED)
            VB_TRY(add_problem(self, (vb_avro_problem){"column", message, name}, error));
    }
    return VB_OK;
}

static vb_status check_former_names(pairing *self, vb_error *error)
{
    const char *message = "the writer lacks it but has its former name, which could mean it too";
    for (size_t i = 0; i < self->reader->count; i++) {
        const vb_avro_field *column = &self->reader->fields[i];
        for (size_t j = 0; !self->is_fed[i] && j < column->aliases.count; j++) {
            if (find_written(self, column->aliases.items[j]))
                VB_TRY(
                    add_problem(self, (vb_avro_problem){"column", message, column->name}, error));
        }
    }
    return VB_OK;
}

/* ---- For any reader ---- */

static vb_status list_unfed(pairing *self, vb_error *error)
{
    const char *message = "the writer lacks this field, and it has no default";
    for (size_t i = 0; i < self->reader->count; i++) {
        const vb_avro_field *field = &self->reader->fields[i];
        if (!self->is_fed[i] && field->default_value)
            VB_TRY_ALLOC(VB_PUSH(self->arena, &self->parts->defaulted, i), error);
        else if (!self->is_fed[i])
            VB_TRY(add_problem(self, (vb_avro_problem){"default", message, field->name}, error));
    }
    return VB_OK;
}

vb_status vb_avro_pair_fields(vb_avro_parts *parts, vb_arena *arena, const vb_avro_schema *writer,
                              bool as_table, vb_error *error)
{
    const vb_avro_schema *reader = parts->reader;
    pairing self = {arena, parts, writer, reader,
                    .is_fed = VB_NEW_ARRAY(arena, bool, reader->count)};
    VB_TRY_ALLOC(self.is_fed, error);
    for (size_t i = 0; i < writer->count; i++) {
        const vb_avro_field *field = &writer->fields[i];
        vb_map_entry *entry = vb_map_entry_for(&self.written, arena, vb_bytes_of_text(field->name));
        VB_TRY_ALLOC(entry, error);
        entry->number = (int64_t)i;
        parts->steps[i] = (vb_avro_step){VB_AVRO_SKIP, VB_AVRO_UNPAIRED, .writer = field->schema};
    }
    /* Names go first, so that an alias never takes a field from the one that bears its name. */
    for (size_t i = 0; i < reader->count; i++)
        pair_by_name(&self, reader->fields[i].name, i);
    for (size_t i = 0; i < reader->count; i++) {
        for (size_t j = 0; j < reader->fields[i].aliases.count; j++)
            pair_by_name(&self, reader->fields[i].aliases.items[j], i);
    }
    if (as_table) {
        VB_TRY(pair_loosely(&self, error));
        VB_TRY(check_new_names(&self, error));
        VB_TRY(check_former_names(&self, error));
    }
    return list_unfed(&self, error);
}
