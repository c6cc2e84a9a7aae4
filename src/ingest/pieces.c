#include "ingest/pieces.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/run.h"

enum {
    PIECE_SIZE = 1 << 20,
    OVERSHOOT = 1 << 15, /* is read beyond that, to find the end of a record */
    PIECE_CELLS = 1 << 20,
    PIECES_PER_THREAD = 4,
    MEMORY_PER_PIECE = 16 * PIECE_SIZE,
};

typedef struct piece_slot {
    vb_piece piece;
    vb_buffer text;
    size_t line_count;
    vb_arena arena; /* holds `survey` */
    vb_type_survey *survey;
    vb_batch *batch;
    vb_status status;
    vb_error error;
} piece_slot;

typedef struct piece_reader {
    vb_stream stream; /* has no schema during a survey */
    vb_text_file *file;
    const vb_text_syntax *syntax;
    const vb_field *target; /* of a survey */
    vb_run run;
    piece_slot *slots;
    size_t slot_count;
    size_t most_rows;     /* of a piece */
    pthread_mutex_t lock; /* within a round, guards the file and what follows */
    vb_error failure;     /* to read the text after that of the filled slots */
    size_t filled_size;
    size_t filled;
    size_t taken;
    size_t first_line; /* of the slot that was taken last */
    bool started;
    bool finished;
} piece_reader;

static vb_status find_cut(size_t *out, piece_reader *self, vb_error *error)
{
    vb_text_file *file = self->file;
    for (size_t wanted = PIECE_SIZE + OVERSHOOT;;
         wanted = file->ahead.size + file->ahead.size / 2) {
        while (!file->ended && file->ahead.size + OVERSHOOT / 2 < wanted)
            VB_TRY(vb_text_file_read(file, wanted - file->ahead.size, error));
        *out = self->syntax->cut(self->syntax, vb_buffer_view(&file->ahead), PIECE_SIZE,
                                 self->most_rows);
        self->finished = *out == 0 && file->ended;
        if (self->finished)
            *out = file->ahead.size;
        if (*out || self->finished)
            return VB_OK;
    }
}

/* The slot takes the file's buffer, and gives its old one for the text after the cut. */
static vb_status fill_slot(piece_slot *slot, piece_reader *self, vb_error *error)
{
    size_t size = 0;
    VB_TRY(find_cut(&size, self, error));
    vb_buffer *ahead = &self->file->ahead;
    vb_buffer text = *ahead;
    *ahead = slot->text;
    ahead->size = 0;
    vb_buffer_append(ahead, text.data + size, text.size - size);
    vb_text_pad(ahead);
    text.size = size;
    vb_text_pad(&text);
    slot->text = text;
    vb_piece *piece = &slot->piece;
    piece->text = text.data;
    piece->size = size;
    piece->is_first = !self->started;
    piece->is_last = self->finished;
    piece->record_starts.size = piece->place = 0;
    self->started = true;
    return vb_buffer_check(ahead, error);
}

/* Threads take turns to read, each while the others parse. NULL if the round has enough. */
static piece_slot *fill_next_slot(piece_reader *self)
{
    pthread_mutex_lock(&self->lock);
    piece_slot *slot = &self->slots[self->filled];
    bool is_filled = !self->finished && self->failure.status == VB_OK &&
                     self->filled_size < self->slot_count * PIECE_SIZE &&
                     fill_slot(slot, self, &self->failure) == VB_OK;
    self->filled += is_filled;
    self->filled_size += is_filled ? slot->piece.size : 0;
    pthread_mutex_unlock(&self->lock);
    return is_filled ? slot : NULL;
}

static vb_status parse_slot(piece_slot *slot, const piece_reader *self, vb_error *error)
{
    vb_builder *rows = NULL;
    VB_TRY_ALLOC(slot->batch = vb_batch_new(), error);
    VB_TRY(vb_builder_new(&rows, &slot->arena, self->stream.schema, error));
    VB_TRY(self->syntax->parse(rows, self->syntax, &slot->piece, error));
    VB_TRY(vb_buffer_check(&slot->piece.record_starts, error));
    return vb_builder_finish(&slot->batch->rows, &slot->batch->arena, rows, error);
}

static vb_status survey_slot(piece_slot *slot, const piece_reader *self, vb_error *error)
{
    VB_TRY_ALLOC(slot->survey = vb_type_survey_new(&slot->arena, self->target), error);
    return self->syntax->survey(slot->survey, self->syntax, &slot->piece, error);
}

/* A failure waits in its slot, so that the first in the file is the one reported. */
static vb_status work_on_slot(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)task;
    (void)worker;
    (void)error;
    piece_reader *self = context;
    piece_slot *slot = fill_next_slot(self);
    if (!slot)
        return VB_OK;
    vb_arena_reset(&slot->arena);
    vb_arena_reset(&slot->piece.scratch);
    slot->line_count = vb_count_lines(slot->piece.text, slot->piece.size);
    slot->status = (self->stream.schema ? parse_slot : survey_slot)(slot, self, &slot->error);
    return VB_OK;
}

static size_t line_at(const piece_reader *self, size_t offset)
{
    return self->first_line + vb_count_lines(self->slots[self->taken - 1].piece.text, offset);
}

/* NULL at the end. */
static vb_status take_slot(piece_slot **out, piece_reader *self, vb_error *error)
{
    *out = NULL;
    while (self->taken == self->filled) {
        if (self->failure.status != VB_OK) {
            *error = self->failure;
            return vb_failure(error);
        }
        if (self->finished)
            return VB_OK;
        /* The first round has one piece, so that a small file starts no threads. */
        size_t count = self->started ? self->slot_count : 1;
        self->taken = self->filled = self->filled_size = 0;
        VB_TRY(vb_run_tasks(&self->run, "", count, work_on_slot, self, error));
    }
    piece_slot *slot = *out = &self->slots[self->taken++];
    self->first_line = self->file->line;
    self->file->line += slot->line_count;
    if (slot->status == VB_OK)
        return VB_OK;
    *error = slot->error;
    return VB_FAIL_AT(error, "%s, line %zu", self->file->name, line_at(self, slot->piece.place));
}

static vb_status next_batch(vb_batch **out, vb_stream *stream, vb_error *error)
{
    for (*out = NULL;;) {
        piece_slot *slot = NULL;
        VB_TRY(take_slot(&slot, (piece_reader *)stream, error));
        if (!slot)
            return VB_OK;
        vb_batch *batch = slot->batch;
        slot->batch = NULL;
        if (batch->rows.length)
            return vb_batch_deliver(out, batch, VB_OK);
        vb_batch_release(batch);
    }
}

static void locate_row(char *out, size_t size, const vb_stream *stream, size_t row)
{
    const piece_reader *self = (const piece_reader *)stream;
    const uint32_t *starts = (const void *)self->slots[self->taken - 1].piece.record_starts.data;
    (void)snprintf(out, size, "%s, line %zu", self->file->name, line_at(self, starts[row]));
}

static void close_reader(vb_stream *stream)
{
    piece_reader *self = (piece_reader *)stream;
    for (size_t i = 0; i < self->slot_count; i++) {
        piece_slot *slot = &self->slots[i];
        vb_batch_release(slot->batch);
        vb_arena_release(&slot->arena);
        vb_arena_release(&slot->piece.scratch);
        vb_buffer_release(&slot->piece.record_starts);
        vb_buffer_release(&slot->text);
    }
    pthread_mutex_destroy(&self->lock);
    free(self->slots);
    free(self);
}

static size_t count_fields(const vb_field *field)
{
    size_t count = 1;
    for (size_t i = 0; i < field->child_count; i++)
        count += count_fields(&field->children[i]);
    return count;
}

vb_status vb_pieces_stream(vb_stream **out, vb_text_file *file, const vb_text_syntax *syntax,
                           const vb_field *schema, const vb_run *run, vb_error *error)
{
    size_t threads = vb_run_threads(run);
    size_t count = VB_CLAMP(vb_run_memory_limit(run) / MEMORY_PER_PIECE, 1,
                            threads == 1 ? 1 : threads * PIECES_PER_THREAD);
    piece_reader *self = malloc(sizeof *self);
    VB_TRY_ALLOC(self, error);
    *self = (piece_reader){.stream = {schema, next_batch, close_reader, locate_row},
                           .file = file,
                           .syntax = syntax,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .most_rows =
                               schema ? vb_divide_up(PIECE_CELLS, count_fields(schema)) : SIZE_MAX,
                           .run = {.threads = (int)threads},
                           .slots = calloc(count, sizeof *self->slots)};
    self->slot_count = self->slots ? count : 0;
    if (self->slots)
        return vb_stream_deliver(out, &self->stream, VB_OK);
    close_reader(&self->stream);
    return VB_FAIL_MEMORY(error);
}

static vb_status merge_slots(vb_type_survey *survey, piece_reader *self, const vb_run *run,
                             vb_error *error)
{
    self->target = survey->target;
    for (;;) {
        piece_slot *slot = NULL;
        VB_TRY(take_slot(&slot, self, error));
        if (!slot)
            return VB_OK;
        VB_TRY_AT(vb_type_survey_merge(survey, slot->survey, false, error), error, "%s",
                  self->file->name);
        VB_TRY(vb_run_report(run, "surveying lines", (int64_t)self->file->line, 0, error));
    }
}

vb_status vb_pieces_survey(vb_type_survey *survey, vb_text_file *file, const vb_text_syntax *syntax,
                           const vb_run *run, vb_error *error)
{
    vb_stream *reader = NULL;
    VB_TRY(vb_pieces_stream(&reader, file, syntax, NULL, run, error));
    vb_status status = merge_slots(survey, (piece_reader *)reader, run, error);
    close_reader(reader);
    return status;
}
