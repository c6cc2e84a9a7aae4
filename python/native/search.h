/* Converters for the options that searches and checks share. */
#ifndef PY_SEARCH_H
#define PY_SEARCH_H

#include "call.h"

bool py_to_queries(void *out, PyObject *value, py_call *call); /* vb_search_options */
bool py_to_share(void *out, PyObject *value, py_call *call);   /* double, in (0, 1] */

#endif
