/* Splits a metadata file into its snapshots, its logs and its other members. */
#include "iceberg/spec/document.h"

#include <inttypes.h>

#include "base/skim.h"

const vb_member *vb_document_member(const vb_document *document, const char *name)
{
    for (size_t i = 0; document && i < document->members.count; i++)
        if (strcmp(document->members.items[i].name, name) == 0)
            return &document->members.items[i];
    return NULL;
}

const vb_map_entry *vb_document_position(const vb_document *document, int64_t snapshot_id)
{
    return document
               ? vb_map_find(&document->positions, vb_bytes_of(&snapshot_id, sizeof snapshot_id))
               : NULL;
}

/* Takes the reference to `snapshot`, also on failure. */
static vb_status add_snapshot(vb_document *document, const vb_snapshot *snapshot, vb_error *error)
{
    size_t position = document->snapshots.count;
    if (!VB_PUSH(&document->arena, &document->snapshots, snapshot)) {
        vb_snapshot_release(snapshot);
        return VB_FAIL_MEMORY(error);
    }
    vb_map_entry *entry = vb_map_entry_for(&document->positions, &document->arena,
                                           vb_bytes_of(&snapshot->id, sizeof snapshot->id));
    VB_TRY_ALLOC(entry, error);
    if (document->positions.entries.count == position)
        return VB_FAIL(error, VB_CORRUPT, "two snapshots have the id %" PRId64, snapshot->id);
    entry->number = (int64_t)position;
    return VB_OK;
}

static vb_status read_snapshots(vb_document *document, vb_skim *skim, const vb_document *previous,
                                vb_error *error)
{
    size_t known_count = previous ? previous->snapshots.count : 0;
    size_t next_known = 0;
    for (size_t index = 0; vb_skim_element(skim, &index);) {
        const vb_snapshot *snapshot = NULL;
        if (next_known < known_count &&
            vb_skim_exact(skim, previous->snapshots.items[next_known]->text)) {
            snapshot = vb_snapshot_retain(previous->snapshots.items[next_known++]);
        } else {
            vb_bytes text = vb_skim_value(skim);
            if (skim->expected)
                break;
            VB_TRY_AT(vb_snapshot_parse(&snapshot, text, error), error, "snapshot number %zu",
                      index);
            /* Finds the place again after snapshots that have expired. */
            const vb_map_entry *known = vb_document_position(previous, snapshot->id);
            next_known = known ? (size_t)known->number + 1 : next_known;
        }
        VB_TRY(add_snapshot(document, snapshot, error));
    }
    return VB_OK;
}

static vb_status read_log_entry(vb_log_entry *entry, vb_arena *arena, vb_skim *skim,
                                vb_error *error)
{
    size_t start = skim->position;
    vb_bytes name = {0};
    for (size_t index = 0; vb_skim_member(skim, &index, &name);) {
        if (vb_skim_is(name, "timestamp-ms")) {
            entry->timestamp_ms = vb_skim_integer(skim, 0);
        } else if (vb_skim_is(name, "snapshot-id")) {
            entry->snapshot_id = vb_skim_integer(skim, VB_NO_SNAPSHOT);
        } else if (vb_skim_is(name, "metadata-file")) {
            vb_bytes value = vb_skim_value(skim);
            char *file = vb_arena_alloc(arena, value.size + 1, 1);
            VB_TRY_ALLOC(file, error);
            if (!vb_skim_unquote(file, value))
                return VB_FAIL(error, VB_CORRUPT, "a string in the metadata log is malformed");
            entry->file = file;
        } else {
            vb_skim_value(skim);
        }
    }
    entry->text = vb_bytes_of(skim->text.data + start, skim->position - start);
    return VB_OK;
}

static vb_status read_log(vb_log_entries *log, vb_arena *arena, vb_skim *skim, vb_error *error)
{
    for (size_t index = 0; vb_skim_element(skim, &index);) {
        vb_log_entry entry = {.snapshot_id = VB_NO_SNAPSHOT, .file = ""};
        VB_TRY(read_log_entry(&entry, arena, skim, error));
        VB_TRY_ALLOC(VB_PUSH(arena, log, entry), error);
    }
    return VB_OK;
}

static vb_status read_member(vb_document *document, vb_bytes name, vb_bytes text,
                             const vb_document *previous, vb_error *error)
{
    vb_arena *arena = &document->arena;
    vb_member member = {.name = vb_arena_text(arena, name), .text = text};
    VB_TRY_ALLOC(member.name, error);
    const vb_member *known = vb_document_member(previous, member.name);
    json_t *json = NULL;
    /* A copy, as any thread may release a version and jansson's counts are not fully ordered. */
    if (known && vb_bytes_equal(known->text, text))
        json = vb_json_own(arena, json_deep_copy(known->json));
    else
        VB_TRY_AT(vb_json_parse(&json, arena, text, error), error, "%s", member.name);
    member.json = json;
    VB_TRY_ALLOC(json && VB_PUSH(arena, &document->members, member), error);
    return VB_OK;
}

/* Follows each line of parents once, marking it with the place where the walk began. */
static vb_status refuse_cycles(const vb_document *document, size_t *marks, vb_error *error)
{
    for (size_t walk = 1; walk <= document->snapshots.count; walk++) {
        for (size_t position = walk - 1; !marks[position];) {
            marks[position] = walk;
            int64_t parent_id = document->snapshots.items[position]->parent_id;
            const vb_map_entry *parent = vb_document_position(document, parent_id);
            if (!parent)
                break;
            position = (size_t)parent->number;
            if (marks[position] == walk)
                return VB_FAIL(error, VB_CORRUPT, "snapshot %" PRId64 " is its own ancestor",
                               parent_id);
        }
    }
    return VB_OK;
}

vb_status vb_document_read(vb_document *document, const vb_document *previous, vb_error *error)
{
    vb_arena *arena = &document->arena;
    vb_skim skim = {.text = document->text};
    vb_bytes name = {0};
    for (size_t index = 0; vb_skim_member(&skim, &index, &name);) {
        if (vb_skim_is(name, "snapshots"))
            VB_TRY(read_snapshots(document, &skim, previous, error));
        else if (vb_skim_is(name, "snapshot-log"))
            VB_TRY(read_log(&document->metadata.snapshot_log, arena, &skim, error));
        else if (vb_skim_is(name, "metadata-log"))
            VB_TRY(read_log(&document->metadata.metadata_log, arena, &skim, error));
        else
            VB_TRY(read_member(document, name, vb_skim_value(&skim), previous, error));
    }
    VB_TRY(vb_skim_finish(&skim, error));
    document->metadata.snapshots = document->snapshots.items;
    document->metadata.snapshot_count = document->snapshots.count;
    size_t *marks = VB_NEW_ARRAY(arena, size_t, document->snapshots.count);
    VB_TRY_ALLOC(marks, error);
    VB_TRY(refuse_cycles(document, marks, error));
    return vb_document_interpret(document, error);
}
