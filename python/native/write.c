/* Writes. The first argument of each is a table, or the capsule of a transaction. */
#include "arrow.h"
#include "convert.h"
#include "module.h"

static const char transaction_name[] = "vecberg.transaction";

typedef struct transaction_box {
    vb_transaction *handle; /* NULL once it is closed */
} transaction_box;

typedef struct write_call {
    vb_table *table;
    transaction_box *transaction;
    vb_write_options options;
    vb_commit_result commit;
} write_call;

#define WRITE_TARGET(write) "target", to_target, &(write)

static bool to_transaction(void *out, PyObject *value, py_call *call)
{
    (void)call;
    transaction_box *box = PyCapsule_GetPointer(value, transaction_name);
    *(transaction_box **)out = box;
    return box && (box->handle || py_raise(VB_INVALID_INPUT, "the transaction has ended"));
}

static bool to_target(void *out, PyObject *value, py_call *call)
{
    write_call *write = out;
    return PyCapsule_CheckExact(value) ? to_transaction(&write->transaction, value, call)
                                       : py_to_table(&write->table, value, call);
}

/* NULL if the target is a table. */
static vb_transaction *begin_write(py_call *call, write_call *write)
{
    py_begin(call, &write->options.run);
    return write->transaction ? write->transaction->handle : NULL;
}

static PyObject *end_write(py_call *call, const write_call *write, vb_status status)
{
    if (!py_end(call, status))
        return NULL;
    return write->transaction ? Py_NewRef(Py_None) : py_from_commit(&write->commit);
}

PY_FUNCTION(append)
{
    write_call write = {0};
    struct ArrowArrayStream *rows;
    const py_parameter parameters[] = {
        {WRITE_TARGET(write)},
        {"rows", py_to_stream, &rows},
        PY_WRITE_PARAMETERS(write.options),
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    vb_transaction *transaction = begin_write(call, &write);
    return end_write(call, &write,
                     transaction ? vb_transaction_append(transaction, rows, &call->error)
                                 : vb_table_append(&write.commit, write.table, rows, &write.options,
                                                   &call->error));
}

PY_FUNCTION(delete_rows)
{
    write_call write = {0};
    vb_filter filter = {0};
    const py_parameter parameters[] = {
        {WRITE_TARGET(write)},
        PY_FILTER_PARAMETERS("delete_filter", filter),
        PY_WRITE_PARAMETERS(write.options),
        {0},
    };
    if (!py_parse(call, parameters, 1, 2))
        return NULL;
    vb_transaction *transaction = begin_write(call, &write);
    return end_write(call, &write,
                     transaction ? vb_transaction_delete(transaction, &filter, &call->error)
                                 : vb_table_delete(&write.commit, write.table, &filter,
                                                   &write.options, &call->error));
}

/* Moves the stream out of what `function` returns for the capsule `given`. */
static bool apply_function(struct ArrowArrayStream *out, PyObject *function, PyObject *given)
{
    py_call call = {.parameter = "the result of the function"};
    struct ArrowArrayStream *stream = NULL;
    PyObject *result = PyObject_CallFunctionObjArgs(function, given, NULL);
    const bool is_stream = result && py_to_stream(&stream, result, &call);
    if (is_stream) {
        *out = *stream;
        stream->release = NULL;
    }
    Py_XDECREF(result);
    return is_stream;
}

/* An exception stays set on the thread, and py_end raises it. */
static vb_status call_function(struct ArrowArrayStream *out, void *function,
                               struct ArrowArrayStream *rows, vb_error *error)
{
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *given = py_from_stream(rows);
    const bool succeeded = given && apply_function(out, function, given);
    if (given) {
        /* A traceback may keep the capsule for longer than the rows' files stay open. */
        struct ArrowArrayStream *unread = PyCapsule_GetPointer(given, PyCapsule_GetName(given));
        if (unread->release)
            unread->release(unread);
        Py_DECREF(given);
    }
    PyGILState_Release(state);
    if (succeeded)
        return VB_OK;
    *error = (vb_error){VB_CANCELLED, "the function of the update has raised an exception"};
    return VB_CANCELLED;
}

/* SET text, or a function from a capsule to a capsule, which the caller keeps alive. */
static bool to_change(void *out, PyObject *value, py_call *call)
{
    vb_update *update = out;
    if (!PyCallable_Check(value))
        return py_to_text(&update->set, value, call);
    update->function = call_function;
    update->context = value;
    return true;
}

PY_FUNCTION(update)
{
    write_call write = {0};
    vb_update update = {0};
    const py_parameter parameters[] = {
        {WRITE_TARGET(write)},
        {"set", to_change, &update},
        PY_FILTER_PARAMETERS("row_filter", update.filter),
        PY_WRITE_PARAMETERS(write.options),
        {0},
    };
    if (!py_parse(call, parameters, 2, 3))
        return NULL;
    vb_transaction *transaction = begin_write(call, &write);
    return end_write(call, &write,
                     transaction ? vb_transaction_update(transaction, &update, &call->error)
                                 : vb_table_update(&write.commit, write.table, &update,
                                                   &write.options, &call->error));
}

PY_FUNCTION(upsert)
{
    write_call write = {0};
    struct ArrowArrayStream *rows;
    vb_names join_cols = {0};
    const py_parameter parameters[] = {
        {WRITE_TARGET(write)},
        {"rows", py_to_stream, &rows},
        {"join_cols", py_to_names, &join_cols},
        PY_WRITE_PARAMETERS(write.options),
        {0},
    };
    if (!py_parse(call, parameters, 2, 3))
        return NULL;
    vb_transaction *transaction = begin_write(call, &write);
    return end_write(call, &write,
                     transaction ? vb_transaction_upsert(transaction, rows, join_cols, &call->error)
                                 : vb_table_upsert(&write.commit, write.table, rows, join_cols,
                                                   &write.options, &call->error));
}

PY_FUNCTION(overwrite)
{
    write_call write = {0};
    struct ArrowArrayStream *rows;
    vb_filter filter = {0};
    const py_parameter parameters[] = {
        {WRITE_TARGET(write)},
        {"rows", py_to_stream, &rows},
        PY_FILTER_PARAMETERS("overwrite_filter", filter),
        PY_WRITE_PARAMETERS(write.options),
        {0},
    };
    if (!py_parse(call, parameters, 2, 3))
        return NULL;
    vb_transaction *transaction = begin_write(call, &write);
    return end_write(call, &write,
                     transaction
                         ? vb_transaction_overwrite(transaction, rows, &filter, &call->error)
                         : vb_table_overwrite(&write.commit, write.table, rows, &filter,
                                              &write.options, &call->error));
}

static void destroy_transaction(PyObject *capsule)
{
    transaction_box *box = PyCapsule_GetPointer(capsule, transaction_name);
    vb_transaction_close(box->handle);
    PyMem_Free(box);
}

PY_FUNCTION(transaction_begin)
{
    vb_table *table;
    vb_write_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        PY_WRITE_PARAMETERS(options),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    transaction_box *box = PyMem_Calloc(1, sizeof *box);
    PyObject *capsule =
        box ? PyCapsule_New(box, transaction_name, destroy_transaction) : PyErr_NoMemory();
    if (!box || !capsule) {
        PyMem_Free(box);
        return NULL;
    }
    py_begin(call, &options.run);
    if (!py_end(call, vb_transaction_begin(&box->handle, table, &options, &call->error)))
        Py_CLEAR(capsule);
    return capsule;
}

PY_FUNCTION(transaction_commit)
{
    transaction_box *box;
    const py_parameter parameters[] = {{"transaction", to_transaction, &box}, {0}};
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    vb_commit_result commit;
    py_begin(call, NULL);
    const vb_status status = vb_transaction_commit(&commit, box->handle, &call->error);
    return py_end(call, status) ? py_from_commit(&commit) : NULL;
}

PY_FUNCTION(transaction_close)
{
    transaction_box *box;
    const py_parameter parameters[] = {{"transaction", to_transaction, &box}, {0}};
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    vb_transaction *transaction = box->handle;
    box->handle = NULL;
    py_begin(call, NULL);
    vb_transaction_close(transaction);
    return py_end_with_none(call, VB_OK);
}

PyMethodDef py_write_functions[] = {
    PY_ENTRY(append, NULL),
    PY_ENTRY(delete_rows, NULL),
    PY_ENTRY(update, NULL),
    PY_ENTRY(upsert, NULL),
    PY_ENTRY(overwrite, NULL),
    PY_ENTRY(transaction_begin, NULL),
    PY_ENTRY(transaction_commit, NULL),
    PY_ENTRY(transaction_close, NULL),
    {0},
};
