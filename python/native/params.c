/* The parameters of filters. `vecberg._arguments` has reduced their values to a few exact types. */
#include "convert.h"

static bool to_text_param(vb_param *out, PyObject *value)
{
    Py_ssize_t size = 0;
    if (PyBytes_Check(value)) {
        out->type = VB_PARAM_BYTES;
        out->data = PyBytes_AsString(value);
        size = PyBytes_Size(value);
    } else {
        out->type = PyUnicode_CheckExact(value) ? VB_PARAM_TEXT : VB_PARAM_DECIMAL;
        out->data = PyUnicode_AsUTF8AndSize(value, &size);
    }
    out->size = (size_t)size;
    return out->data != NULL;
}

/* A list takes the room for its items from `*spare`. */
static bool to_param(vb_param *out, vb_param **spare, PyObject *value)
{
    *out = (vb_param){.type = VB_PARAM_NULL};
    if (PyLong_Check(value)) {
        out->type = PyBool_Check(value) ? VB_PARAM_BOOLEAN : VB_PARAM_INTEGER;
        out->integer = PyLong_AsLongLong(value);
    } else if (PyFloat_Check(value)) {
        out->type = VB_PARAM_REAL;
        out->real = PyFloat_AsDouble(value);
    } else if (PyTuple_Check(value)) {
        vb_param *items = *spare;
        *out = (vb_param){.type = VB_PARAM_LIST, .items = items};
        *spare += PyTuple_Size(value);
        for (Py_ssize_t i = 0; i < PyTuple_Size(value); i++)
            if (!to_param(&items[out->size++], spare, PyTuple_GetItem(value, i)))
                return false;
    } else if (value != Py_None) {
        return to_text_param(out, value);
    }
    return true;
}

bool py_to_params(void *out, PyObject *value, py_call *call)
{
    static py_import plain = {"vecberg._arguments", "plain_params", NULL};
    PyObject *params = py_normalize(call, &plain, value);
    if (!params)
        return false;
    Py_ssize_t room = PyDict_Size(params);
    PyObject *name;
    for (Py_ssize_t at = 0; PyDict_Next(params, &at, &name, &value);)
        room += PyTuple_Check(value) ? PyTuple_Size(value) : 0;
    vb_param *next = py_scratch(call, room, sizeof *next);
    if (!next)
        return false;
    *(vb_params *)out = (vb_params){next, (size_t)PyDict_Size(params)};
    vb_param *spare = next + PyDict_Size(params);
    for (Py_ssize_t at = 0; PyDict_Next(params, &at, &name, &value); next++)
        if (!to_param(next, &spare, value) || !py_to_text((void *)&next->name, name, call))
            return false;
    return true;
}
