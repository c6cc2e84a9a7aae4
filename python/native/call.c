#include "call.h"

#include <string.h>
#include <time.h>

enum {
    /* Looking for signals needs the GIL, which may take milliseconds to get. */
    SIGNAL_CHECK_MS = 50,
};

static _Thread_local py_call *running;

PyObject *py_run(py_body body, const char *name, PyObject *self, PyObject *const *arguments,
                 Py_ssize_t count, PyObject *keywords)
{
    /* Set one by one, as clearing the whole would show in the time of a search. */
    py_call call;
    call.name = name;
    call.self = self;
    call.arguments = arguments;
    call.positional_count = count;
    call.keywords = keywords;
    call.held_count = 0;
    call.view.obj = NULL;
    call.interruption = NULL;

    PyObject *result = body(&call);
    if (call.view.obj)
        PyBuffer_Release(&call.view);
    for (size_t i = 0; i < call.held_count; i++)
        Py_DECREF(call.held[i]);
    if (call.interruption) {
        PyErr_Clear(); /* the cancellation that it caused */
        Py_CLEAR(result);
        PyErr_SetObject((PyObject *)Py_TYPE(call.interruption), call.interruption);
        Py_DECREF(call.interruption);
    }
    return result;
}

PyObject *py_hold(py_call *call, PyObject *object)
{
    if (!object)
        return NULL;
    if (call->held_count == PY_MAX_HELD) {
        Py_DECREF(object);
        return PyErr_NoMemory();
    }
    call->held[call->held_count++] = object;
    return object;
}

void *py_scratch(py_call *call, Py_ssize_t count, size_t size)
{
    PyObject *bytes = py_hold(call, PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)size));
    return bytes ? PyByteArray_AsString(bytes) : NULL;
}

static void fail_keyword(const py_call *call, const py_parameter *named, PyObject *keyword)
{
    PyObject *text =
        PyUnicode_FromFormat("%s() got an unexpected keyword argument %R", call->name, keyword);
    for (const py_parameter *next = named; text && next->name; next++)
        PyUnicode_AppendAndDel(
            &text, PyUnicode_FromFormat("%s%s", next == named ? "; it has " : ", ", next->name));
    if (text)
        PyErr_SetObject(PyExc_TypeError, text);
    Py_XDECREF(text);
}

/* The parameter's place, or -1 after raising. */
static int find_parameter(const py_call *call, const py_parameter *parameters, int positional,
                          PyObject *keyword)
{
    const char *name = PyUnicode_AsUTF8AndSize(keyword, NULL);
    if (!name)
        return -1;
    for (int i = 0; parameters[i].name; i++) {
        if (parameters[i].name[0] != name[0] || strcmp(parameters[i].name, name) != 0)
            continue;
        if (i >= call->positional_count)
            return i;
        PyErr_Format(PyExc_TypeError, "%s() got multiple values for argument %R", call->name,
                     keyword);
        return -1;
    }
    fail_keyword(call, parameters + positional, keyword);
    return -1;
}

bool py_parse(py_call *call, const py_parameter *parameters, int required, int positional)
{
    Py_ssize_t unnamed = call->positional_count;
    if (unnamed > positional) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %d positional arguments (%zd given)",
                     call->name, positional, unnamed);
        return false;
    }

    unsigned missing = (1U << required) - 1;
    Py_ssize_t count = unnamed + (call->keywords ? PyTuple_Size(call->keywords) : 0);
    for (Py_ssize_t i = 0; i < count; i++) {
        int place = i < unnamed ? (int)i
                                : find_parameter(call, parameters, positional,
                                                 PyTuple_GetItem(call->keywords, i - unnamed));
        if (place < 0)
            return false;
        if (place < required)
            missing &= ~(1U << place);
        else if (call->arguments[i] == Py_None)
            continue;
        call->parameter = parameters[place].name;
        if (!parameters[place].convert(parameters[place].out, call->arguments[i], call))
            return false;
    }
    if (missing)
        PyErr_Format(PyExc_TypeError, "%s() is missing the argument '%s'", call->name,
                     parameters[__builtin_ctz(missing)].name);
    return !missing;
}

static bool is_signal_check_due(py_call *call)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    const int64_t now = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (now < call->next_signal_check_ms)
        return false;
    const bool is_first = call->next_signal_check_ms == 0;
    call->next_signal_check_ms = now + SIGNAL_CHECK_MS;
    return !is_first;
}

static PyObject *take_exception(void)
{
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

static bool check_signals(void *context, const char *stage, int64_t done, int64_t total)
{
    (void)context, (void)stage, (void)done, (void)total;
    py_call *call = running;
    if (!call) /* another library is pulling a stream */
        return true;
    if (!call->interruption && is_signal_check_due(call)) {
        const PyGILState_STATE state = PyGILState_Ensure();
        if (!PyErr_Occurred() && PyErr_CheckSignals() != 0)
            call->interruption = take_exception();
        PyGILState_Release(state);
    }
    return !call->interruption;
}

void py_begin(py_call *call, vb_run *run)
{
    if (run)
        run->progress = check_signals;
    call->next_signal_check_ms = 0;
    call->outer = running;
    running = call;
    call->thread = PyEval_SaveThread();
}

bool py_end(py_call *call, vb_status status)
{
    PyEval_RestoreThread(call->thread);
    running = call->outer;
    /* What the function of an update raised comes before the cancellation that it caused. */
    return !PyErr_Occurred() && py_check(call, status);
}

PyObject *py_end_with_none(py_call *call, vb_status status)
{
    return py_end(call, status) ? Py_NewRef(Py_None) : NULL;
}

bool py_check(py_call *call, vb_status status)
{
    return status == VB_OK || py_raise(status, "%s", call->error.message);
}

static const char *exception_name(vb_status status)
{
    switch (status) {
    case VB_INVALID_INPUT:
        return "InvalidInputError";
    case VB_NO_SUCH_TABLE:
        return "NoSuchTableError";
    case VB_TABLE_EXISTS:
        return "TableAlreadyExistsError";
    case VB_NOT_FOUND:
        return "NotFoundError";
    case VB_CORRUPT:
        return "CorruptDataError";
    case VB_UNSUPPORTED:
        return "UnsupportedError";
    case VB_IO:
        return "StorageError";
    case VB_NO_MEMORY:
        return "OutOfMemoryError";
    case VB_COMMIT_FAILED:
        return "CommitFailedException";
    case VB_COMMIT_UNKNOWN:
        return "CommitStateUnknownException";
    case VB_CONFLICT:
        return "ValidationException";
    case VB_INDEX_UNAVAILABLE:
        return "IndexUnavailableError";
    default:
        return "VecbergError";
    }
}

bool py_raise(vb_status status, const char *format, ...)
{
    py_import exception = {"vecberg.exceptions", exception_name(status), NULL};
    if (!py_resolve(&exception))
        return false;
    va_list arguments;
    va_start(arguments, format);
    PyErr_FormatV(exception.object, format, arguments);
    va_end(arguments);
    Py_DECREF(exception.object);
    return false;
}

PyObject *py_resolve(py_import *import)
{
    if (!import->object) {
        PyObject *module = PyImport_ImportModule(import->module);
        if (!module)
            return NULL;
        import->object = PyObject_GetAttrString(module, import->name);
        Py_DECREF(module);
    }
    return import->object;
}
