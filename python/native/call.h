/* One call from Python: its arguments, what must outlive it, and running without the GIL.
 *
 * A function declares its parameters as a table, parses them straight into the library's option
 * structs, and brackets the library's call with py_begin and py_end. */
#ifndef PY_CALL_H
#define PY_CALL_H

#include <Python.h>

#include <vecberg/vecberg.h>

enum {
    PY_MAX_HELD = 32,
};

typedef struct py_call {
    const char *name;
    PyObject *self;
    PyObject *const *arguments;
    Py_ssize_t positional_count;
    PyObject *keywords;
    const char *parameter; /* the one being converted, for messages */

    PyObject *held[PY_MAX_HELD];
    size_t held_count;
    Py_buffer view; /* released with the call, if `obj` is set */

    PyThreadState *thread; /* between py_begin and py_end */
    struct py_call *outer; /* the call on this thread whose callback has made this one */
    int64_t next_signal_check_ms;
    PyObject *interruption; /* what a signal handler raised; it replaces the call's result */
    char *report;           /* for py_end_with_report */
    vb_error error;
} py_call;

typedef PyObject *(*py_body)(py_call *call);

/* Runs `body`, then releases what the call holds. */
PyObject *py_run(py_body body, const char *name, PyObject *self, PyObject *const *arguments,
                 Py_ssize_t count, PyObject *keywords);

/* Defines `name`, whose body follows and has `call`. List it with PY_ENTRY. */
#define PY_FUNCTION(name)                                                                          \
    static PyObject *name##_body(py_call *call);                                                   \
    static PyObject *name##_entry(PyObject *self, PyObject *const *arguments, Py_ssize_t count,    \
                                  PyObject *keywords)                                              \
    {                                                                                              \
        return py_run(name##_body, #name, self, arguments, count, keywords);                       \
    }                                                                                              \
    static PyObject *name##_body(py_call *call)

#define PY_ENTRY(name, doc)                                                                        \
    {                                                                                              \
#name, (PyCFunction)(void (*)(void))name##_entry, METH_FASTCALL | METH_KEYWORDS, doc       \
    }

/* Writes what `value` means to `out`, or raises and returns false. */
typedef bool (*py_converter)(void *out, PyObject *value, py_call *call);

typedef struct py_parameter {
    const char *name;
    py_converter convert;
    void *out;
} py_parameter;

/* `parameters` ends with {0}. The first `required` must be given; None leaves any other at its
 * default. Only the first `positional` may be given without a name. */
bool py_parse(py_call *call, const py_parameter *parameters, int required, int positional);

/* Takes a reference, which may be NULL after a failure, and keeps it until the call ends. */
PyObject *py_hold(py_call *call, PyObject *object);

/* Memory that lasts until the call ends. */
void *py_scratch(py_call *call, Py_ssize_t count, size_t size);

/* Releases the GIL, and lets Ctrl-C stop what runs under `run`, which may be NULL. A stream or a
 * transaction may keep the run: it then stops whichever call is using it. */
void py_begin(py_call *call, vb_run *run);

/* Takes the GIL back, then acts as py_check. */
bool py_end(py_call *call, vb_status status);

/* The same, for a call that has no result. */
PyObject *py_end_with_none(py_call *call, vb_status status);

/* Whether `status` is VB_OK. If not, raises `call->error`. */
bool py_check(py_call *call, vb_status status);

/* Raises the exception of `status`, and returns false. The format is PyErr_Format's. */
bool py_raise(vb_status status, const char *format, ...);

/* Something that is defined in Python, and imported when first needed. */
typedef struct py_import {
    const char *module;
    const char *name;
    PyObject *object;
} py_import;

/* A borrowed reference, or NULL. */
PyObject *py_resolve(py_import *import);

#endif
