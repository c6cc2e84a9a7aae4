/* The result of a search. */
#include "arrow.h"
#include "convert.h"
#include "module.h"

#include <string.h>

typedef struct hits_object {
    PyObject base;
    vb_hits *handle;
} hits_object;

PyObject *py_from_hits(vb_hits *hits)
{
    static py_import hits_class = {"vecberg._hits", "Hits", NULL};
    PyObject *self = py_instance_new(&hits_class);
    if (self)
        ((hits_object *)self)->handle = hits;
    else
        vb_hits_release(hits);
    return self;
}

static vb_hits *handle_of(PyObject *self)
{
    return ((hits_object *)self)->handle;
}

static const vb_hits_info *info_of(PyObject *self)
{
    return vb_hits_describe(handle_of(self));
}

static void destroy_hits(PyObject *self)
{
    vb_hits_release(handle_of(self));
    py_instance_free(self);
}

static Py_ssize_t count_rows(PyObject *self)
{
    return (Py_ssize_t)info_of(self)->row_count;
}

static PyObject *get_snapshot_id(PyObject *self, void *Py_UNUSED(closure))
{
    return py_from_id(info_of(self)->snapshot_id);
}

static PyObject *get_index_version(PyObject *self, void *Py_UNUSED(closure))
{
    return py_from_id(info_of(self)->index_version);
}

static PyObject *get_mode(PyObject *self, void *Py_UNUSED(closure))
{
    return py_from_text(info_of(self)->mode);
}

static PyObject *get_reasons(PyObject *self, void *Py_UNUSED(closure))
{
    vb_names reasons = info_of(self)->reasons;
    PyObject *list = PyList_New((Py_ssize_t)reasons.count);
    for (size_t i = 0; list && i < reasons.count; i++) {
        PyObject *reason = py_from_text(reasons.items[i]);
        if (!reason || PyList_SetItem(list, (Py_ssize_t)i, reason) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *get_explanation(PyObject *self, void *Py_UNUSED(closure))
{
    const char *json = info_of(self)->explanation;
    return json ? py_from_json(json) : Py_NewRef(Py_None);
}

/* A borrowed NumPy dtype for an Arrow format of vb_numbers. */
static PyObject *dtype_of(char format)
{
    static py_import int32 = {"vecberg._hits", "INT32", NULL};
    static py_import int64 = {"vecberg._hits", "INT64", NULL};
    static py_import float32 = {"vecberg._hits", "FLOAT32", NULL};
    static py_import float64 = {"vecberg._hits", "FLOAT64", NULL};
    switch (format) {
    case 'i':
        return py_resolve(&int32);
    case 'l':
        return py_resolve(&int64);
    case 'f':
        return py_resolve(&float32);
    default:
        return py_resolve(&float64);
    }
}

/* Copying is quicker than lending at these sizes, and the array does not pin the other columns. */
static PyObject *copy_numbers(py_call *call, const vb_numbers *numbers)
{
    static py_import empty = {"numpy", "empty", NULL};
    PyObject *dtype = dtype_of(numbers->format);
    if (!dtype || !py_resolve(&empty))
        return NULL;
    PyObject *length = py_hold(call, PyLong_FromSsize_t(count_rows(call->self)));
    if (!length)
        return NULL;
    PyObject *array =
        py_hold(call, PyObject_CallFunctionObjArgs(empty.object, length, dtype, NULL));
    if (!array || PyObject_GetBuffer(array, &call->view, PyBUF_WRITABLE) != 0)
        return NULL;
    if (call->view.len > 0)
        memcpy(call->view.buf, numbers->values, (size_t)call->view.len);
    return Py_NewRef(array);
}

PY_FUNCTION(to_numpy)
{
    const char *column;
    const py_parameter parameters[] = {{"column", py_to_text, &column}, {0}};
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    vb_numbers numbers;
    vb_status status = vb_hits_numbers(&numbers, handle_of(call->self), column, &call->error);
    if (status == VB_UNSUPPORTED)
        return PyObject_CallMethod(call->self, "_to_numpy_through_arrow", "s", column);
    return py_check(call, status) ? copy_numbers(call, &numbers) : NULL;
}

static PyObject *open_stream(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    struct ArrowArrayStream rows;
    vb_error error;
    if (vb_hits_export(&rows, handle_of(self), &error) == VB_OK)
        return py_from_stream(&rows);
    py_raise(error.status, "%s", error.message);
    return NULL;
}

PyDoc_STRVAR(to_numpy_doc,
             "to_numpy($self, column)\n--\n\n"
             "Copy one column into a NumPy array.\n\n"
             "Vectors make a matrix, and strings an array of objects. Numbers or vectors with\n"
             "nulls make a masked array.");

static PyMethodDef hits_methods[] = {
    PY_ENTRY(to_numpy, to_numpy_doc),
    {"_open", open_stream, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef hits_attributes[] = {
    {"snapshot_id", get_snapshot_id, NULL, "The snapshot searched; None if there is none.", NULL},
    {"index_version", get_index_version, NULL, "The index used; None if none was.", NULL},
    {"mode", get_mode, NULL, "'index', 'mixed' or 'scan'.", NULL},
    {"reasons", get_reasons, NULL, "Why files were scanned.", NULL},
    {"explanation", get_explanation, NULL, "With `explain`: the plan, the work and the times.",
     NULL},
    {0},
};

static PyType_Slot hits_slots[] = {
    PY_SLOT(Py_tp_dealloc, destroy_hits),
    PY_SLOT(Py_mp_length, count_rows),
    {Py_tp_methods, hits_methods},
    {Py_tp_getset, hits_attributes},
    {0},
};

PyType_Spec py_hits_spec = {
    .name = "vecberg._native.Hits",
    .basicsize = sizeof(hits_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = hits_slots,
};
