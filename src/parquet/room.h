/* The large buffers that reading or writing a column needs. They pass from one row group to the
 * next, since malloc would return them to the system and then fault them in again, page by page. */
#ifndef VB_PARQUET_ROOM_H
#define VB_PARQUET_ROOM_H

#include "base/buffer.h"

/* As vb_buffer_reserve. */
bool vb_room_reserve(vb_buffer *buffer, size_t extra);

/* As vb_buffer_release. */
void vb_room_release(vb_buffer *buffer);

#endif
