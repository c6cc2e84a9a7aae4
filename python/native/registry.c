#include "avro.h"
#include "module.h"

static const char capsule_name[] = "vecberg.registry";

static void close_registry(PyObject *capsule)
{
    vb_registry_close(PyCapsule_GetPointer(capsule, capsule_name));
}

bool py_to_registry(void *out, PyObject *value, py_call *call)
{
    (void)call;
    return (*(vb_registry **)out = PyCapsule_GetPointer(value, capsule_name)) != NULL;
}

static bool to_int32(void *out, PyObject *value, py_call *call)
{
    uint64_t number;
    if (!py_to_positive(&number, value, call))
        return false;
    *(int32_t *)out = (int32_t)number;
    return number <= INT32_MAX ||
           py_raise(VB_INVALID_INPUT, "%s does not fit 31 bits", call->parameter);
}

/* From a tuple of (name, subject, version). `out` points to a vb_proposal. */
static bool to_references(void *out, PyObject *value, py_call *call)
{
    Py_ssize_t count = PyTuple_Size(value);
    vb_schema_reference *items = count < 0 ? NULL : py_scratch(call, count, sizeof *items);
    if (!items)
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!PyArg_ParseTuple(PyTuple_GetItem(value, i), "ssi", &items[i].name, &items[i].subject,
                              &items[i].version))
            return false;
    }
    ((vb_proposal *)out)->references = items;
    ((vb_proposal *)out)->reference_count = (size_t)count;
    return true;
}

PY_FUNCTION(open_registry)
{
    vb_registry_options options = {0};
    const py_parameter parameters[] = {
        {"address", py_to_text, &options.address},
        {"catalog", py_to_text, &options.catalog.name},
        {"properties", py_to_pairs, &options.catalog.properties},
        {"token", py_to_text, &options.token},
        {"client", py_to_text, &options.client},
        {0},
    };
    vb_registry *registry;
    if (!py_parse(call, parameters, 0, 1) ||
        !py_check(call, vb_registry_open(&registry, &options, &call->error)))
        return NULL;
    PyObject *capsule = PyCapsule_New(registry, capsule_name, close_registry);
    if (!capsule)
        vb_registry_close(registry);
    return capsule;
}

PY_FUNCTION(call_registry)
{
    vb_registry *registry;
    vb_registry_request request = {0};
    const py_parameter parameters[] = {
        {"registry", py_to_registry, &registry}, {"method", py_to_text, &request.method},
        {"route", py_to_text, &request.route},   {"parameters", py_to_pairs, &request.parameters},
        {"body", py_to_text, &request.body},     {0},
    };
    if (!py_parse(call, parameters, 3, 5))
        return NULL;
    py_begin(call, NULL);
    return py_end_with_report(
        call, vb_registry_call(&call->report, NULL, registry, &request, &call->error));
}

/* Checks, registers, or sets a consumer. */
PY_FUNCTION(propose)
{
    vb_registry *registry;
    vb_proposal proposal = {0};
    const char *consumer = NULL;
    bool stores = false;
    const py_parameter parameters[] = {
        {"registry", py_to_registry, &registry},
        {"subject", py_to_text, &proposal.subject},
        {"schema", py_to_text, &proposal.schema},
        {"references", to_references, &proposal},
        {"note", py_to_text, &proposal.note},
        {"business_version", py_to_text, &proposal.business_version},
        {"consumer", py_to_text, &consumer},
        {"store", py_to_flag, &stores},
        {0},
    };
    if (!py_parse(call, parameters, 4, 4))
        return NULL;
    char *json;
    vb_error *error = &call->error;
    py_begin(call, NULL);
    vb_status status = consumer
                           ? vb_registry_set_consumer(&json, registry, consumer, &proposal, error)
                       : stores ? vb_registry_register(&json, registry, &proposal, error)
                                : vb_registry_check(&json, registry, &proposal, error);
    return py_end(call, status) ? py_from_report(json) : NULL;
}

PY_FUNCTION(negotiate)
{
    vb_registry *registry;
    vb_negotiation known = {0};
    const py_parameter parameters[] = {
        {"registry", py_to_registry, &registry},
        {"crc64", py_to_text, &known.crc64},
        {"md5", py_to_text, &known.md5},
        {"sha256", py_to_text, &known.sha256},
        {"length", py_to_positive, &known.length},
        {"canonical", py_to_text, &known.canonical},
        {"canonicalizer", py_to_text, &known.canonicalizer},
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    py_begin(call, NULL);
    return py_end_with_report(call,
                              vb_registry_negotiate(&call->report, registry, &known, &call->error));
}

/* `number` is a version of the subject, or with no subject an id. */
PY_FUNCTION(fetch_schema)
{
    vb_registry *registry;
    const char *subject = NULL;
    int32_t number = 0;
    const py_parameter parameters[] = {{"registry", py_to_registry, &registry},
                                       {"subject", py_to_text, &subject},
                                       {"number", to_int32, &number},
                                       {0}};
    if (!py_parse(call, parameters, 1, 3))
        return NULL;
    vb_avsc *schema;
    py_begin(call, NULL);
    vb_status status =
        subject ? vb_registry_schema_of_subject(&schema, registry, subject, number, &call->error)
                : vb_registry_schema_of_id(&schema, registry, number, &call->error);
    return py_end(call, status) ? py_from_avsc(schema) : NULL;
}

static bool to_framing(void *out, PyObject *value, py_call *call)
{
    const int choice = py_choose(call, value, (const char *[]){"confluent", "single-object", NULL});
    *(vb_framing *)out = choice == 0 ? VB_FRAMING_CONFLUENT : VB_FRAMING_SINGLE_OBJECT;
    return choice >= 0;
}

PY_FUNCTION(encode_message)
{
    vb_registry *registry;
    vb_avsc *schema;
    const char *json;
    vb_framing framing;
    const py_parameter parameters[] = {
        {"registry", py_to_registry, &registry},
        {"schema", py_to_avsc, &schema},
        {"value", py_to_text, &json},
        {"framing", to_framing, &framing},
        {0},
    };
    if (!py_parse(call, parameters, 4, 4))
        return NULL;
    vb_encoded encoded;
    py_begin(call, NULL);
    vb_status status =
        vb_registry_encode(&encoded, registry, schema, json, VB_AVRO_PLAIN, framing, &call->error);
    return py_end(call, status) ? py_from_encoded(encoded) : NULL;
}

PY_FUNCTION(decode_message)
{
    vb_avro_decoder *decoder;
    vb_registry *registry;
    vb_message whole = {0}, message;
    const py_parameter parameters[] = {{"decoder", py_to_decoder, &decoder},
                                       {"registry", py_to_registry, &registry},
                                       {"message", py_to_message, &whole},
                                       {0}};
    if (!py_parse(call, parameters, 3, 3))
        return NULL;
    py_begin(call, NULL);
    vb_status status =
        vb_registry_unframe(&message, registry, whole.data, whole.size, &call->error);
    PyObject *value = py_end(call, status) ? py_decode(call, decoder, &message, false) : NULL;
    vb_avsc_release(message.writer);
    return value;
}

PyMethodDef py_registry_functions[] = {
    PY_ENTRY(open_registry, NULL),  PY_ENTRY(call_registry, NULL),
    PY_ENTRY(propose, NULL),        PY_ENTRY(negotiate, NULL),
    PY_ENTRY(fetch_schema, NULL),   PY_ENTRY(encode_message, NULL),
    PY_ENTRY(decode_message, NULL), {0},
};
