#include "convert.h"

#include <string.h>

static bool fail_type(const py_call *call, const char *wanted, PyObject *value)
{
    PyErr_Clear();
    PyObject *type = PyType_GetName(Py_TYPE(value));
    if (type)
        PyErr_Format(PyExc_TypeError, "%s takes %s, not %U", call->parameter, wanted, type);
    Py_XDECREF(type);
    return false;
}

/* Names the parameter in a TypeError that has just been raised. Other exceptions pass. */
static bool explain_failure(const py_call *call, const char *wanted, PyObject *value)
{
    return PyErr_ExceptionMatches(PyExc_TypeError) && fail_type(call, wanted, value);
}

bool py_to_text(void *out, PyObject *value, py_call *call)
{
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(value, &length);
    if (!text)
        return explain_failure(call, "text", value);
    if (strlen(text) != (size_t)length)
        return py_raise(VB_INVALID_INPUT, "%s holds a NUL character", call->parameter);
    *(const char **)out = text;
    return true;
}

bool py_to_names(void *out, PyObject *value, py_call *call)
{
    /* A tuple, as another thread could change a list while the GIL is released. */
    PyObject *tuple =
        py_hold(call, PyUnicode_Check(value) ? PyTuple_Pack(1, value) : PySequence_Tuple(value));
    if (!tuple)
        return explain_failure(call, "a name or a list of names", value);
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **items = py_scratch(call, count, sizeof *items);
    if (!items)
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!py_to_text((void *)&items[i], PyTuple_GetItem(tuple, i), call))
            return false;
    }
    *(vb_names *)out = (vb_names){items, (size_t)count};
    return true;
}

int py_choose(py_call *call, PyObject *value, const char *const *names)
{
    if (!PyUnicode_Check(value)) {
        fail_type(call, "text", value);
        return -1;
    }
    for (int i = 0; names[i]; i++) {
        if (PyUnicode_CompareWithASCIIString(value, names[i]) == 0)
            return i;
    }
    PyObject *listed = PyUnicode_FromFormat("'%s'", names[0]);
    for (int i = 1; listed && names[i]; i++)
        PyUnicode_AppendAndDel(
            &listed, PyUnicode_FromFormat("%s'%s'", names[i + 1] ? ", " : " or ", names[i]));
    if (py_hold(call, listed))
        py_raise(VB_INVALID_INPUT, "%s must be %U, not %R", call->parameter, listed, value);
    return -1;
}

PyObject *py_normalize(py_call *call, py_import *function, PyObject *value)
{
    if (!py_resolve(function))
        return NULL;
    return py_hold(call, PyObject_CallFunction(function->object, "sO", call->parameter, value));
}

bool py_to_pairs(void *out, PyObject *value, py_call *call)
{
    static py_import flatten = {"vecberg._arguments", "keys_and_values", NULL};
    PyObject *flat = py_normalize(call, &flatten, value);
    if (!flat)
        return false;
    Py_ssize_t count = PyTuple_Size(flat) / 2;
    vb_pair *items = py_scratch(call, count, sizeof *items);
    if (!items)
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!py_to_text((void *)&items[i].key, PyTuple_GetItem(flat, 2 * i), call) ||
            !py_to_text((void *)&items[i].value, PyTuple_GetItem(flat, 2 * i + 1), call))
            return false;
    }
    *(vb_pairs *)out = (vb_pairs){items, (size_t)count};
    return true;
}

bool py_to_time(void *out, PyObject *value, py_call *call)
{
    static py_import time_text = {"vecberg._arguments", "time_text", NULL};
    PyObject *text = py_normalize(call, &time_text, value);
    return text && py_to_text(out, text, call);
}

bool py_to_flag(void *out, PyObject *value, py_call *call)
{
    (void)call;
    int truth = PyObject_IsTrue(value);
    *(bool *)out = truth > 0;
    return truth >= 0;
}

static bool to_integer(int64_t *out, PyObject *value, int64_t minimum, const py_call *call)
{
    int overflow;
    *out = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (*out == -1 && PyErr_Occurred())
        return explain_failure(call, "an integer", value);
    if (overflow)
        return py_raise(VB_INVALID_INPUT, "%s does not fit 64 bits", call->parameter);
    if (*out < minimum)
        return py_raise(VB_INVALID_INPUT, "%s must be at least %lld, not %lld", call->parameter,
                        (long long)minimum, (long long)*out);
    return true;
}

bool py_to_positive(void *out, PyObject *value, py_call *call)
{
    return to_integer(out, value, 1, call);
}

bool py_to_snapshot_id(void *out, PyObject *value, py_call *call)
{
    /* JSON holds them as text. */
    PyObject *number = PyUnicode_Check(value) ? PyNumber_Long(value) : Py_NewRef(value);
    int64_t id = 0;
    const bool has_failed = number && !to_integer(&id, number, INT64_MIN, call);
    Py_XDECREF(number);
    if (has_failed)
        return false;
    PyErr_Clear();
    *(int64_t *)out = id;
    return id != 0 || py_raise(VB_INVALID_INPUT, "%R is not a snapshot id", value);
}

bool py_to_threads(void *out, PyObject *value, py_call *call)
{
    int64_t threads;
    if (!to_integer(&threads, value, 1, call))
        return false;
    *(int *)out = (int)Py_MIN(threads, INT_MAX);
    return true;
}

bool py_to_optional_count(void *out, PyObject *value, py_call *call)
{
    int64_t count;
    if (!to_integer(&count, value, 0, call))
        return false;
    *(py_optional_count *)out = (py_optional_count){true, (uint64_t)count};
    return true;
}

bool py_to_optional_number(void *out, PyObject *value, py_call *call)
{
    double number = PyFloat_AsDouble(value);
    if (number == -1 && PyErr_Occurred())
        return explain_failure(call, "a number", value);
    *(py_optional_number *)out = (py_optional_number){true, number};
    return true;
}

static bool to_vector_column(vb_vector_column *out, PyObject *pair, py_call *call)
{
    PyObject *name;
    PyObject *given;
    uint64_t dimension = 0;
    if (!PyArg_UnpackTuple(pair, call->parameter, 2, 2, &name, &given) ||
        !py_to_text((void *)&out->name, name, call) ||
        (given != Py_None && !py_to_positive(&dimension, given, call)))
        return false;
    out->dimension = (int32_t)Py_MIN(dimension, INT32_MAX);
    return true;
}

bool py_to_vector_columns(void *out, PyObject *value, py_call *call)
{
    Py_ssize_t count = PyTuple_Size(value);
    vb_vector_column *columns = count < 0 ? NULL : py_scratch(call, count, sizeof *columns);
    if (!columns)
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!to_vector_column(&columns[i], PyTuple_GetItem(value, i), call))
            return false;
    }
    *(py_vector_columns *)out = (py_vector_columns){columns, (size_t)count};
    return true;
}

PyObject *py_from_text(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *py_from_json(const char *json)
{
    static py_import loads = {"json", "loads", NULL};
    return py_resolve(&loads) ? PyObject_CallFunction(loads.object, "s", json) : NULL;
}

PyObject *py_from_report(char *json)
{
    PyObject *report = py_from_json(json);
    vb_free(json);
    return report;
}

PyObject *py_end_with_report(py_call *call, vb_status status)
{
    return py_end(call, status) ? py_from_report(call->report) : NULL;
}

PyObject *py_from_id(int64_t id)
{
    return id ? PyLong_FromLongLong(id) : Py_NewRef(Py_None);
}

PyObject *py_from_commit(const vb_commit_result *commit)
{
    static py_import type = {"vecberg._reports", "Commit", NULL};
    if (!py_resolve(&type))
        return NULL;
    return PyObject_CallFunction(type.object, "NLLLLO", py_from_id(commit->snapshot_id),
                                 (long long)commit->added_rows, (long long)commit->added_files,
                                 (long long)commit->retries, (long long)commit->deleted_rows,
                                 commit->repeated ? Py_True : Py_False);
}
