/* The few bytes before a message that name its schema. */
#ifndef VB_AVRO_FRAME_H
#define VB_AVRO_FRAME_H

#include "base/buffer.h"
#include "base/random.h"

typedef enum vb_frame_kind {
    VB_FRAME_NONE,
    VB_FRAME_ID,    /* Confluent's: 0, then the id in four bytes, big-endian */
    VB_FRAME_GUID,  /* Confluent's: 1, then the GUID */
    VB_FRAME_CRC64, /* Avro's, for a single object: 0xc3 0x01, then the fingerprint */
} vb_frame_kind;

typedef struct vb_frame {
    vb_frame_kind kind;
    union {
        uint64_t number; /* the id or the fingerprint, with zeros after it */
        uint8_t guid[VB_UUID_SIZE];
    };
} vb_frame;

vb_frame vb_frame_of_number(vb_frame_kind kind, uint64_t number);

/* The frame that `message` starts with, which may be none. */
vb_frame vb_frame_read(vb_bytes message);

size_t vb_frame_size(vb_frame_kind kind);

/* Appends the frame of an id or of a fingerprint. */
void vb_frame_write(vb_buffer *out, vb_frame_kind kind, uint64_t number);

#endif
