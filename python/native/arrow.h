/* Arrow's structs in capsules, as its PyCapsule interface lays down. */
#ifndef PY_ARROW_H
#define PY_ARROW_H

#include "call.h"

/* Each takes its struct, also on failure. */
PyObject *py_from_schema(struct ArrowSchema *schema);
PyObject *py_from_stream(struct ArrowArrayStream *stream);

/* Converters to a pointer into the capsule. The library takes a stream by moving it out, and the
 * capsule releases one that was not taken. */
bool py_to_schema(void *out, PyObject *value, py_call *call);
bool py_to_stream(void *out, PyObject *value, py_call *call);

#endif
