/* From Avro's binary encoding to values, and from those to JSON. */
#ifndef VB_AVRO_DECODE_H
#define VB_AVRO_DECODE_H

#include "avro/resolve.h"
#include "base/cursor.h"

enum {
    VB_AVRO_MAX_MESSAGE_SIZE = 64 << 20,
    VB_AVRO_MAX_VALUES = 1 << 24, /* in one message */
};

/* Resolves, and works out the reader's defaults. */
vb_status vb_avro_plan_decoding(vb_avro_plan *out, vb_arena *arena, const vb_avro_schema *writer,
                                const vb_avro_schema *reader, vb_error *error);

/* Where values go. All zero is empty; release `arena` at the end. */
typedef struct vb_datum_pool {
    vb_arena arena;
    vb_datum *first; /* a run of values that each message starts on again */
    bool has_grown;
} vb_datum_pool;

/* Reads the value at `cursor`, which borrows from its bytes and from the plan, and holds until
 * `pool` is used again. Fails as vb_avro_decoder_read does. */
vb_status vb_avro_decode(const vb_datum **out, vb_datum_pool *pool, const vb_avro_plan *plan,
                         vb_cursor *cursor, vb_error *error);

void vb_datum_write_json(vb_buffer *out, const vb_datum *datum, vb_avro_dialect dialect);

#endif
