/* Avro schemas and values, for the functions of schemas and of registries. */
#ifndef PY_AVRO_H
#define PY_AVRO_H

#include "convert.h"

/* Converters. `out` points to `vb_avsc *`, `vb_avro_decoder *`, and the bytes of a vb_message. */
bool py_to_avsc(void *out, PyObject *value, py_call *call);
bool py_to_decoder(void *out, PyObject *value, py_call *call);
bool py_to_message(void *out, PyObject *value, py_call *call);

/* Converts the handle of a vecberg.Registry to `vb_registry *`. */
bool py_to_registry(void *out, PyObject *value, py_call *call);

/* Each takes what it is given. */
PyObject *py_from_avsc(vb_avsc *schema);
PyObject *py_from_encoded(vb_encoded encoded);

/* The value as Python's objects, or as Avro's JSON encoding if `as_json`. */
PyObject *py_decode(py_call *call, vb_avro_decoder *decoder, const vb_message *message,
                    bool as_json);

#endif
