#ifndef VB_API_AVRO_H
#define VB_API_AVRO_H

#include "registry/avsc.h"

/* Appends a value to the frame that `message` holds, and hands over or releases the buffer. */
vb_status vb_encoded_deliver(vb_encoded *out, vb_buffer *message, vb_framing framing,
                             const vb_avsc *schema, const char *json, vb_avro_dialect dialect,
                             vb_error *error);

#endif
