#include "avro.h"

#include "module.h"

static const char schema_name[] = "vecberg.schema";
static const char decoder_name[] = "vecberg.decoder";

static void release_schema(PyObject *capsule)
{
    vb_avsc_release(PyCapsule_GetPointer(capsule, schema_name));
}

static void free_decoder(PyObject *capsule)
{
    vb_avro_decoder_free(PyCapsule_GetPointer(capsule, decoder_name));
}

bool py_to_avsc(void *out, PyObject *value, py_call *call)
{
    (void)call;
    return (*(vb_avsc **)out = PyCapsule_GetPointer(value, schema_name)) != NULL;
}

bool py_to_decoder(void *out, PyObject *value, py_call *call)
{
    (void)call;
    return (*(vb_avro_decoder **)out = PyCapsule_GetPointer(value, decoder_name)) != NULL;
}

bool py_to_message(void *out, PyObject *value, py_call *call)
{
    if (PyObject_GetBuffer(value, &call->view, PyBUF_SIMPLE) != 0)
        return false;
    ((vb_message *)out)->data = call->view.buf;
    ((vb_message *)out)->size = (size_t)call->view.len;
    return true;
}

PyObject *py_from_avsc(vb_avsc *schema)
{
    PyObject *capsule = PyCapsule_New(schema, schema_name, release_schema);
    if (!capsule)
        vb_avsc_release(schema);
    return capsule;
}

PyObject *py_from_encoded(vb_encoded encoded)
{
    PyObject *bytes = PyBytes_FromStringAndSize((char *)encoded.data, (Py_ssize_t)encoded.size);
    vb_free(encoded.data);
    return bytes;
}

/* ---- Values ---- */

static PyObject *from_datum(const vb_datum *datum);

static PyObject *from_items(const vb_datum *array)
{
    PyObject *list = PyList_New((Py_ssize_t)array->count);
    for (size_t i = 0; list && i < array->count; i++) {
        PyObject *item = from_datum(&array->items[i]);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *from_members(const vb_datum *datum)
{
    PyObject *members = PyDict_New();
    const vb_datum *item = datum->items;
    for (size_t i = 0; members && i < datum->count; i++) {
        PyObject *key = datum->type == VB_AVRO_MAP
                            ? from_datum(item++)
                            : PyUnicode_FromString(vb_datum_field_name(datum, i));
        PyObject *value = key ? from_datum(item++) : NULL;
        if (!value || PyDict_SetItem(members, key, value) != 0)
            Py_CLEAR(members);
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return members;
}

static PyObject *from_stored(const vb_datum *datum)
{
    switch (datum->type) {
    case VB_AVRO_NULL:
        Py_RETURN_NONE;
    case VB_AVRO_BOOLEAN:
        return PyBool_FromLong(datum->integer != 0);
    case VB_AVRO_INT:
    case VB_AVRO_LONG:
        return PyLong_FromLongLong(datum->integer);
    case VB_AVRO_FLOAT:
    case VB_AVRO_DOUBLE:
        return PyFloat_FromDouble(datum->real);
    case VB_AVRO_BYTES:
    case VB_AVRO_FIXED:
        return PyBytes_FromStringAndSize(datum->bytes, (Py_ssize_t)datum->count);
    case VB_AVRO_STRING:
    case VB_AVRO_ENUM:
        return PyUnicode_FromStringAndSize(datum->bytes, (Py_ssize_t)datum->count);
    case VB_AVRO_ARRAY:
        return from_items(datum);
    default:
        return from_members(datum);
    }
}

static PyObject *from_datum(const vb_datum *datum)
{
    static py_import from_logical = {"vecberg._values", "from_logical", NULL};
    int32_t scale;
    const char *logical = vb_datum_logical_type(&scale, datum);
    if (logical && !py_resolve(&from_logical))
        return NULL;
    PyObject *stored = from_stored(datum);
    return logical ? PyObject_CallFunction(from_logical.object, "sNi", logical, stored, scale)
                   : stored;
}

PyObject *py_decode(py_call *call, vb_avro_decoder *decoder, const vb_message *message,
                    bool as_json)
{
    const vb_datum *datum;
    char *json;
    if (!py_check(call, vb_avro_decoder_read(&datum, decoder, message, &call->error)))
        return NULL;
    if (!as_json)
        return from_datum(datum);
    if (!py_check(call, vb_datum_json(&json, datum, VB_AVRO_TAGGED, &call->error)))
        return NULL;
    PyObject *text = py_from_text(json);
    vb_free(json);
    return text;
}

/* ---- Functions ---- */

PY_FUNCTION(parse_schema)
{
    const char *text;
    vb_names references = {0};
    const py_parameter parameters[] = {
        {"schema", py_to_text, &text}, {"references", py_to_names, &references}, {0}};
    vb_avsc *schema;
    if (!py_parse(call, parameters, 1, 2) ||
        !py_check(call, vb_avsc_parse(&schema, text, references, &call->error)))
        return NULL;
    return py_from_avsc(schema);
}

PY_FUNCTION(describe_schema)
{
    vb_avsc *schema;
    const py_parameter parameters[] = {{"schema", py_to_avsc, &schema}, {0}};
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    return Py_BuildValue("ssKi", vb_avsc_text(schema), vb_avsc_canonical(schema),
                         (unsigned long long)vb_avsc_crc64(schema), vb_avsc_id(schema));
}

PY_FUNCTION(fingerprints)
{
    vb_avsc *schema;
    const char *canonicalizer = NULL;
    const py_parameter parameters[] = {
        {"schema", py_to_avsc, &schema}, {"canonicalizer", py_to_text, &canonicalizer}, {0}};
    char *json;
    if (!py_parse(call, parameters, 1, 2) ||
        !py_check(call, vb_avsc_fingerprints(&json, schema, canonicalizer, &call->error)))
        return NULL;
    return py_from_report(json);
}

PY_FUNCTION(breaks)
{
    vb_avsc *writer, *reader;
    const py_parameter parameters[] = {
        {"writer", py_to_avsc, &writer}, {"reader", py_to_avsc, &reader}, {0}};
    char *json;
    if (!py_parse(call, parameters, 2, 2) ||
        !py_check(call, vb_avsc_breaks(&json, writer, reader, &call->error)))
        return NULL;
    return py_from_report(json);
}

PY_FUNCTION(encode)
{
    vb_avsc *schema;
    const char *json;
    bool is_tagged = false;
    const py_parameter parameters[] = {{"schema", py_to_avsc, &schema},
                                       {"value", py_to_text, &json},
                                       {"tagged", py_to_flag, &is_tagged},
                                       {0}};
    vb_encoded encoded;
    if (!py_parse(call, parameters, 2, 3))
        return NULL;
    vb_avro_dialect dialect = is_tagged ? VB_AVRO_TAGGED : VB_AVRO_PLAIN;
    return py_check(call, vb_avsc_encode(&encoded, schema, json, dialect, &call->error))
               ? py_from_encoded(encoded)
               : NULL;
}

PY_FUNCTION(new_decoder)
{
    vb_avsc *reader = NULL;
    const py_parameter parameters[] = {{"reader", py_to_avsc, &reader}, {0}};
    vb_avro_decoder *decoder;
    if (!py_parse(call, parameters, 0, 1) ||
        !py_check(call, vb_avro_decoder_new(&decoder, reader, &call->error)))
        return NULL;
    PyObject *capsule = PyCapsule_New(decoder, decoder_name, free_decoder);
    if (!capsule)
        vb_avro_decoder_free(decoder);
    return capsule;
}

PY_FUNCTION(decode)
{
    vb_avro_decoder *decoder;
    vb_message message = {0};
    bool as_json = false;
    const py_parameter parameters[] = {
        {"decoder", py_to_decoder, &decoder},
        {"writer", py_to_avsc, &message.writer},
        {"data", py_to_message, &message},
        {"as_json", py_to_flag, &as_json},
        {0},
    };
    return py_parse(call, parameters, 3, 4) ? py_decode(call, decoder, &message, as_json) : NULL;
}

PyMethodDef py_avro_functions[] = {
    PY_ENTRY(parse_schema, NULL), PY_ENTRY(describe_schema, NULL),
    PY_ENTRY(fingerprints, NULL), PY_ENTRY(breaks, NULL),
    PY_ENTRY(encode, NULL),       PY_ENTRY(new_decoder, NULL),
    PY_ENTRY(decode, NULL),       {0},
};
