#include "avro/resolve.h"

#include "avro/logical.h"
#include "avro/pairing.h"
#include "base/map.h"

enum {
    MAX_STEPS = 1 << 20, /* aliases can pair each named type with every other */
    COMPARISONS_IN_STEP = 32,
};

typedef struct resolver {
    vb_arena *arena;
    vb_avro_plan *plan;
    vb_avro_rules rules;
    vb_map known; /* the parts of each pair of named types */
    int depth;
} resolver;

static vb_status spend(resolver *self, size_t steps, vb_error *error)
{
    self->plan->steps += steps;
    if (self->plan->steps <= MAX_STEPS && self->depth <= VB_AVRO_MAX_DEPTH)
        return VB_OK;
    return VB_FAIL(error, VB_INVALID_INPUT,
                   "resolving the schemas is over the limit of %d steps or %d levels", MAX_STEPS,
                   VB_AVRO_MAX_DEPTH);
}

/* ---- Problems ---- */

static vb_status remark(vb_avro_step *step, resolver *self, const char *kind, const char *message,
                        vb_error *error)
{
    vb_avro_problem problem = {kind, message, NULL};
    step->problem = vb_arena_copy(self->arena, &problem, sizeof problem);
    VB_TRY_ALLOC(message && step->problem, error);
    return VB_OK;
}

static const char *describe(vb_arena *arena, const vb_avro_schema *schema)
{
    const char *text = vb_avro_type_name(schema->type);
    if (schema->precision)
        text = vb_arena_format(arena, "decimal(%d, %d)", schema->precision, schema->scale);
    else if (schema->logical)
        text = vb_avro_logical_name(schema->logical);
    else if (schema->type == VB_AVRO_FIXED)
        text = vb_arena_format(arena, "fixed %s of %zu bytes", schema->name, schema->count);
    else if (schema->name)
        text = vb_arena_format(arena, "%s %s", text, schema->name);
    return text ? text : "another type";
}

static vb_status mismatch(vb_avro_step *step, resolver *self, const char *kind,
                          const vb_avro_schema *reader, vb_error *error)
{
    const char *written = describe(self->arena, step->writer);
    const char *message =
        reader->type == VB_AVRO_UNION
            ? vb_arena_format(self->arena, "the reader's union has no branch for %s", written)
            : vb_arena_format(self->arena, "the writer has %s, but the reader expects %s", written,
                              describe(self->arena, reader));
    step->action = VB_AVRO_REFUSE;
    return remark(step, self, kind, message, error);
}

/* ---- Matching ---- */

static bool promotes(vb_avro_type from, vb_avro_type to)
{
    return (from >= VB_AVRO_INT && from < to && to <= VB_AVRO_DOUBLE) ||
           (from == VB_AVRO_BYTES && to == VB_AVRO_STRING) ||
           (from == VB_AVRO_STRING && to == VB_AVRO_BYTES);
}

typedef enum match {
    NO_MATCH,
    BY_PROMOTION,
    BY_SIMPLE_NAME,
    BY_ALIAS,
    EXACTLY,
} match;

static match match_of(const vb_avro_schema *writer, const vb_avro_schema *reader)
{
    if (writer->type != reader->type)
        return promotes(writer->type, reader->type) ? BY_PROMOTION : NO_MATCH;
    if (!writer->name || strcmp(writer->name, reader->name) == 0)
        return EXACTLY;
    if (vb_avro_find_name(reader->aliases, vb_bytes_of_text(writer->name)) < reader->aliases.count)
        return BY_ALIAS;
    return strcmp(vb_avro_simple_name(writer->name), vb_avro_simple_name(reader->name)) == 0
               ? BY_SIMPLE_NAME
               : NO_MATCH;
}

/* The first of the branches that match best, or -1. */
static vb_status choose_branch(int32_t *out, resolver *self, const vb_avro_schema *writer,
                               const vb_avro_schema *choice, vb_error *error)
{
    match best = NO_MATCH;
    size_t comparisons = 0;
    for (size_t i = 0; i < choice->count && best != EXACTLY; i++) {
        match found = match_of(writer, choice->branches[i]);
        comparisons += 1 + choice->branches[i]->aliases.count;
        *out = found > best ? (int32_t)i : *out;
        best = VB_MAX(best, found);
    }
    return spend(self, comparisons / COMPARISONS_IN_STEP, error);
}

/* More digits of precision change no value, nor does reading a UUID as the text that it is. */
static bool keeps_meaning(const vb_avro_schema *writer, const vb_avro_schema *reader)
{
    if (writer->logical == VB_AVRO_UUID && !reader->logical)
        return true;
    return writer->logical == reader->logical && writer->scale == reader->scale &&
           writer->precision <= reader->precision;
}

static vb_status resolve_scalar(vb_avro_step *step, resolver *self, const vb_avro_schema *reader,
                                vb_error *error)
{
    const vb_avro_schema *writer = step->writer;
    if (writer->count != reader->count)
        return mismatch(step, self, "size", reader, error);
    if (!(self->rules & VB_AVRO_IGNORE_LOGICAL) && !keeps_meaning(writer, reader)) {
        VB_TRY(mismatch(step, self, "logical_type", reader, error));
        if (writer->logical && reader->logical)
            return VB_OK;
    }
    step->action = (int)writer->type;
    if (reader->type == VB_AVRO_BYTES || reader->type == VB_AVRO_STRING)
        step->action = (int)reader->type;
    else if (writer->type <= VB_AVRO_LONG && reader->type >= VB_AVRO_FLOAT)
        step->action = VB_AVRO_PROMOTE;
    return VB_OK;
}

/* ---- Parts ---- */

static vb_status resolve(vb_avro_step *step, resolver *self, const vb_avro_schema *writer,
                         const vb_avro_schema *reader, vb_error *error);

static vb_status resolve_symbols(vb_avro_parts *parts, resolver *self, const vb_avro_schema *writer,
                                 const vb_avro_schema *reader, vb_error *error)
{
    VB_TRY(spend(self, writer->symbols.count + reader->symbols.count, error));
    vb_map known = {0};
    for (size_t i = 0; i < reader->symbols.count; i++)
        VB_TRY_ALLOC(
            vb_map_entry_for(&known, self->arena, vb_bytes_of_text(reader->symbols.items[i])),
            error);
    vb_bytes *symbols = VB_NEW_ARRAY(self->arena, vb_bytes, writer->symbols.count);
    VB_TRY_ALLOC(parts->symbols = symbols, error);
    for (size_t i = 0; i < writer->symbols.count; i++) {
        const char *symbol = writer->symbols.items[i];
        bool is_known = vb_map_find(&known, vb_bytes_of_text(symbol));
        if (is_known || reader->default_symbol) {
            symbols[i] = vb_bytes_of_text(is_known ? symbol : reader->default_symbol);
            continue;
        }
        const char *message = vb_arena_format(
            self->arena, "the reader's enum lacks the symbol %s, and has no default", symbol);
        VB_TRY_ALLOC(message && VB_PUSH(self->arena, &parts->problems,
                                        (vb_avro_problem){"symbol", message, NULL}),
                     error);
    }
    return VB_OK;
}

static size_t count_names(const vb_avro_schema *record)
{
    size_t count = record->count;
    for (size_t i = 0; i < record->count; i++)
        count += record->fields[i].aliases.count;
    return count;
}

static vb_status resolve_fields(vb_avro_parts *parts, resolver *self, const vb_avro_schema *writer,
                                const vb_avro_schema *reader, vb_error *error)
{
    const bool as_table = self->rules & VB_AVRO_AS_TABLE;
    VB_TRY(
        spend(self, (as_table ? count_names(writer) : writer->count) + count_names(reader), error));
    VB_TRY(vb_avro_pair_fields(parts, self->arena, writer, as_table, error));
    for (vb_avro_step *step = parts->steps; step < parts->steps + parts->count; step++) {
        if (step->target != VB_AVRO_UNPAIRED)
            VB_TRY(resolve(step, self, step->writer, reader->fields[step->target].schema, error));
    }
    return VB_OK;
}

static vb_status fill_parts(vb_avro_parts *parts, resolver *self, const vb_avro_schema *writer,
                            const vb_avro_schema *reader, vb_error *error)
{
    parts->reader = reader;
    parts->count = writer->items ? 1 : writer->count;
    VB_TRY_ALLOC(parts->steps = VB_NEW_ARRAY(self->arena, vb_avro_step, parts->count), error);
    if (writer->type == VB_AVRO_ENUM)
        return resolve_symbols(parts, self, writer, reader, error);
    if (writer->type == VB_AVRO_RECORD)
        return resolve_fields(parts, self, writer, reader, error);
    if (writer->items)
        return resolve(parts->steps, self, writer->items, reader->items, error);
    for (size_t i = 0; i < writer->count; i++)
        VB_TRY(resolve(&parts->steps[i], self, writer->branches[i], reader, error));
    return VB_OK;
}

static vb_status resolve_parts(vb_avro_step *step, resolver *self, const vb_avro_schema *reader,
                               vb_error *error)
{
    const vb_avro_schema *pair[] = {step->writer, reader};
    vb_map_entry *entry =
        vb_map_entry_for(&self->known, self->arena, vb_bytes_of(pair, sizeof pair));
    VB_TRY_ALLOC(entry, error);
    step->action = (int)step->writer->type;
    step->parts = entry->pointer;
    if (step->parts)
        return VB_OK;
    entry->pointer = step->parts = VB_NEW(self->arena, vb_avro_parts);
    VB_TRY_ALLOC(step->parts, error);
    step->parts->ordinal = self->plan->parts.count;
    VB_TRY_ALLOC(VB_PUSH(self->arena, &self->plan->parts, step->parts), error);
    self->depth++;
    VB_TRY(fill_parts(step->parts, self, step->writer, reader, error));
    self->depth--;
    return VB_OK;
}

static vb_status resolve(vb_avro_step *step, resolver *self, const vb_avro_schema *writer,
                         const vb_avro_schema *reader, vb_error *error)
{
    VB_TRY(spend(self, 1, error));
    step->writer = writer;
    if (writer->type == VB_AVRO_UNION)
        return resolve_parts(step, self, reader, error);
    int32_t branch = -1;
    if (reader->type == VB_AVRO_UNION) {
        VB_TRY(choose_branch(&branch, self, writer, reader, error));
        if (branch < 0)
            return mismatch(step, self, "branch", reader, error);
        reader = reader->branches[branch];
    }
    step->shape = (vb_datum){reader->type, branch, .count = reader->count, .schema = reader};
    if (match_of(writer, reader) == NO_MATCH)
        return mismatch(step, self, writer->type == reader->type ? "name" : "type", reader, error);
    return writer->type <= VB_AVRO_FIXED ? resolve_scalar(step, self, reader, error)
                                         : resolve_parts(step, self, reader, error);
}

vb_status vb_avro_resolve(vb_avro_plan *out, vb_arena *arena, const vb_avro_schema *writer,
                          const vb_avro_schema *reader, vb_avro_rules rules, vb_error *error)
{
    *out = (vb_avro_plan){0};
    resolver self = {.arena = arena, .plan = out, .rules = rules};
    return resolve(&out->root, &self, writer, reader, error);
}
