#include "ingest/kafka/groups.h"

#include "base/map.h"

typedef struct sorting {
    vb_event_groups *groups;
    vb_arena *arena;
    vb_find_writer_fn find;
    void *context;
    vb_map places[2]; /* by frame, from 1: of groups of values, and of tombstones */
} sorting;

static vb_bytes framed_bytes(const vb_kafka_messages *messages, size_t message, bool is_tombstone)
{
    return is_tombstone ? vb_kafka_key(messages, message) : vb_kafka_value(messages, message);
}

/* A binary key may start with 1 by chance, and no serializer puts a GUID there. */
static vb_bytes frame_of(const vb_kafka_messages *messages, size_t message, bool is_tombstone)
{
    const vb_bytes bytes = framed_bytes(messages, message, is_tombstone);
    const vb_frame_kind kind = vb_frame_read(bytes).kind;
    const bool is_chance =
        kind == VB_FRAME_GUID && is_tombstone && !vb_kafka_at(messages, message)->has_key_header;
    return vb_bytes_of(bytes.data, is_chance ? 0 : vb_frame_size(kind));
}

static vb_status find_group(vb_event_group **out, sorting *self, bool is_tombstone, vb_bytes frame,
                            vb_error *error)
{
    vb_map_entry *place = vb_map_entry_for(&self->places[is_tombstone], self->arena, frame);
    VB_TRY_ALLOC(place, error);
    if (!place->number) {
        vb_event_group added = {is_tombstone, .frame = vb_frame_read(frame).kind};
        if (frame.size || !is_tombstone)
            VB_TRY(self->find(self->context, &added, self->arena, frame, error));
        VB_TRY_ALLOC(VB_PUSH(self->arena, self->groups, added), error);
        place->number = (int64_t)self->groups->count;
    }
    *out = &self->groups->items[place->number - 1];
    return VB_OK;
}

vb_status vb_group_events(vb_event_groups *out, vb_arena *arena, const vb_kafka_messages *messages,
                          vb_find_writer_fn find, void *context, vb_error *error)
{
    *out = (vb_event_groups){0};
    sorting self = {out, arena, find, .context = context};
    vb_event_group *group = NULL;
    vb_bytes last_frame = {0};
    for (size_t i = 0, count = vb_kafka_count(messages); i < count; i++) {
        const int32_t size = vb_kafka_at(messages, i)->value_size;
        if (size == VB_KAFKA_GAP)
            continue;
        const bool is_tombstone = size == VB_KAFKA_NULL;
        if (!group || is_tombstone || group->is_tombstones || !last_frame.size ||
            !vb_bytes_starts_with(vb_kafka_value(messages, i), last_frame)) {
            last_frame = frame_of(messages, i, is_tombstone);
            VB_TRY(find_group(&group, &self, is_tombstone, last_frame, error));
        }
        VB_TRY_ALLOC(VB_PUSH(arena, &group->messages, (uint32_t)i), error);
    }
    return VB_OK;
}

vb_bytes vb_group_payload(const vb_event_group *group, const vb_kafka_messages *messages,
                          size_t message)
{
    const vb_bytes bytes = framed_bytes(messages, message, group->is_tombstones);
    const size_t skipped = vb_frame_size(group->frame);
    return skipped ? vb_bytes_of(bytes.data + skipped, bytes.size - skipped) : bytes;
}
