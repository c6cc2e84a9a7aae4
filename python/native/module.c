#include "module.h"

PyObject *py_instance_new(py_import *type)
{
    return py_resolve(type) ? PyType_GenericAlloc((PyTypeObject *)type->object, 0) : NULL;
}

void py_instance_free(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static bool add_type(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromSpec(spec);
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}

static bool fill(PyObject *module)
{
    PyMethodDef *const groups[] = {py_arrow_functions,    py_avro_functions,  py_catalog_functions,
                                   py_registry_functions, py_index_functions, py_ingest_functions,
                                   py_job_functions,      py_join_functions,  py_life_functions,
                                   py_table_functions,    py_write_functions, NULL};
    for (PyMethodDef *const *group = groups; *group; group++) {
        if (PyModule_AddFunctions(module, *group) != 0)
            return false;
    }
    return add_type(module, &py_table_spec) && add_type(module, &py_hits_spec) &&
           PyModule_AddStringConstant(module, "VERSION", vb_version()) == 0 &&
           PyModule_AddStringConstant(module, "SIMD", vb_simd()) == 0;
}

PyMODINIT_FUNC PyInit__native(void); /* NOLINT(bugprone-reserved-identifier) */

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "vecberg._native",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
