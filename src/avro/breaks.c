#include "avro/resolve.h"

typedef struct break_finder {
    vb_avro_breaks *breaks;
    vb_arena *arena;
    bool *visited; /* by the ordinal of the parts */
    vb_buffer *path;
} break_finder;

static void enter_field(vb_buffer *path, const char *name)
{
    vb_buffer_append(path, ".", path->size > 0);
    vb_buffer_append(path, name, strnlen(name, VB_AVRO_MAX_NAME_SIZE));
}

static bool add(break_finder *self, const vb_avro_problem *problem)
{
    if (self->breaks->count == VB_AVRO_MAX_BREAKS)
        return true;
    size_t start = self->path->size;
    if (problem->field)
        enter_field(self->path, problem->field);
    const char *path = vb_arena_text(self->arena, vb_buffer_view(self->path));
    self->path->size = start;
    return path && VB_PUSH(self->arena, self->breaks,
                           (vb_avro_break){path, problem->kind, problem->message});
}

/* It meets parts in the order in which they were made, so it goes no deeper than resolving did. */
static bool visit(break_finder *self, const vb_avro_step *step)
{
    const vb_avro_parts *parts = step->parts;
    if (step->problem)
        return add(self, step->problem);
    if (!parts || self->visited[parts->ordinal])
        return true;
    self->visited[parts->ordinal] = true;
    for (size_t i = 0; i < parts->problems.count; i++) {
        if (!add(self, &parts->problems.items[i]))
            return false;
    }
    size_t start = self->path->size;
    for (size_t i = 0; i < parts->count; i++) {
        const vb_avro_step *part = &parts->steps[i];
        if (step->action == VB_AVRO_RECORD && part->action != VB_AVRO_SKIP)
            enter_field(self->path, step->shape.schema->fields[part->target].name);
        else if (step->writer->items)
            vb_buffer_append_text(self->path, step->action == VB_AVRO_ARRAY ? "[]" : "{}");
        if (!visit(self, part))
            return false;
        self->path->size = start;
    }
    return true;
}

vb_status vb_avro_find_breaks(vb_avro_breaks *out, vb_arena *arena, const vb_avro_plan *plan,
                              vb_error *error)
{
    *out = (vb_avro_breaks){0};
    break_finder self = {out, arena, VB_NEW_ARRAY(arena, bool, plan->parts.count),
                         vb_buffer_new(arena)};
    VB_TRY_ALLOC(self.visited && self.path && visit(&self, &plan->root), error);
    return vb_buffer_check(self.path, error);
}
