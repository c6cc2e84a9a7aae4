/* What each file adds to `vecberg._native`. The package's classes give it its public face. */
#ifndef PY_MODULE_H
#define PY_MODULE_H

#include "call.h"

extern PyMethodDef py_arrow_functions[];
extern PyMethodDef py_avro_functions[];
extern PyMethodDef py_catalog_functions[];
extern PyMethodDef py_index_functions[];
extern PyMethodDef py_ingest_functions[];
extern PyMethodDef py_job_functions[];
extern PyMethodDef py_join_functions[];
extern PyMethodDef py_life_functions[];
extern PyMethodDef py_registry_functions[];
extern PyMethodDef py_table_functions[];
extern PyMethodDef py_write_functions[];

extern PyType_Spec py_hits_spec;
extern PyType_Spec py_table_spec;

/* The methods of the table's type, which are those too quick to afford a Python frame. */
extern PyMethodDef py_search_methods[];

/* Type slots hold functions as `void *`, which POSIX allows and ISO C does not. */
#define PY_SLOT(slot, function)                                                                    \
    {                                                                                              \
        slot, __extension__(void *)(function)                                                      \
    }

/* An instance of the Python class that completes one of the types above, or NULL. */
PyObject *py_instance_new(py_import *type);

/* The end of a destructor. */
void py_instance_free(PyObject *self);

/* Each takes its handle, also on failure, and returns a vecberg.Table or a vecberg.Hits. */
PyObject *py_from_table(vb_table *table);
PyObject *py_from_hits(vb_hits *hits);

/* Converts the handle of a vecberg.Catalog to `vb_catalog *`. */
bool py_to_catalog(void *out, PyObject *value, py_call *call);

/* Converts a vecberg.Table to `vb_table *`. */
bool py_to_table(void *out, PyObject *value, py_call *call);

/* The same for an object that is known to be one, such as the `self` of a method. */
vb_table *py_table_handle(PyObject *table);

#endif
