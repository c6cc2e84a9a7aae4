/* The file and the environment are flattened into one list of dotted keys, such as
 * `catalog.prod.s3.endpoint`. Values may be secrets, so no message quotes one. */
#include "iceberg/catalog/config.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>
#include <yaml.h>

#include "io/local.h"

#define DEFAULT_NAME "default"
#define VARIABLE_PREFIX "PYICEBERG_"

enum {
    MAX_DEPTH = 8,
    MAX_NODES = 10000, /* aliases can multiply a small file */
};

typedef struct yaml_walk {
    vb_properties *settings;
    vb_arena *arena;
    yaml_document_t document;
    size_t visited;
} yaml_walk;

static char *lower_case(char *text)
{
    for (char *next = text; next && *next; next++)
        *next = (char)tolower((unsigned char)*next);
    return text;
}

static vb_status refuse_size(vb_error *error)
{
    return VB_FAIL(error, VB_INVALID_INPUT, "more than %d levels or %d settings", MAX_DEPTH,
                   MAX_NODES);
}

/* Before the whole is loaded, which takes libyaml the square of its depth. */
static vb_status check_depth(vb_bytes text, vb_error *error)
{
    yaml_parser_t parser;
    VB_TRY_ALLOC(yaml_parser_initialize(&parser), error);
    yaml_parser_set_input_string(&parser, text.data, text.size);
    int depth = 0;
    yaml_event_t event;
    while (depth <= MAX_DEPTH + 1 && yaml_parser_parse(&parser, &event) && event.type) {
        depth += event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        depth -= event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return depth <= MAX_DEPTH + 1 ? VB_OK : refuse_size(error);
}

static vb_status flatten(yaml_walk *walk, const yaml_node_t *node, const char *key, int depth,
                         vb_error *error)
{
    if (depth > MAX_DEPTH || ++walk->visited > MAX_NODES)
        return refuse_size(error);
    if (node->type == YAML_SCALAR_NODE)
        return vb_properties_set(walk->settings, walk->arena, key,
                                 (const char *)node->data.scalar.value, error);
    if (node->type != YAML_MAPPING_NODE)
        return VB_OK;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = yaml_document_get_node(&walk->document, pair->key);
        if (name->type != YAML_SCALAR_NODE)
            return VB_FAIL(error, VB_INVALID_INPUT, "line %zu: a key must be text",
                           name->start_mark.line + 1);
        const char *inner = lower_case(vb_arena_format(walk->arena, "%s%s%s", key, *key ? "." : "",
                                                       (const char *)name->data.scalar.value));
        VB_TRY_ALLOC(inner, error);
        VB_TRY(flatten(walk, yaml_document_get_node(&walk->document, pair->value), inner, depth + 1,
                       error));
    }
    return VB_OK;
}

static vb_status parse_yaml(vb_properties *settings, vb_arena *arena, vb_bytes text,
                            vb_error *error)
{
    VB_TRY(check_depth(text, error));
    yaml_parser_t parser;
    VB_TRY_ALLOC(yaml_parser_initialize(&parser), error);
    yaml_parser_set_input_string(&parser, text.data, text.size);
    yaml_walk walk = {.settings = settings, .arena = arena};
    vb_status status = VB_OK;
    if (yaml_parser_load(&parser, &walk.document)) {
        const yaml_node_t *root = yaml_document_get_root_node(&walk.document);
        if (root && root->type != YAML_MAPPING_NODE)
            status = VB_FAIL(error, VB_INVALID_INPUT, "expected keys, such as `catalog:`");
        else if (root)
            status = flatten(&walk, root, "", 0, error);
        yaml_document_delete(&walk.document);
    } else {
        status = VB_FAIL(error, VB_INVALID_INPUT, "line %zu: %s", parser.problem_mark.line + 1,
                         parser.problem ? parser.problem : "out of memory");
    }
    yaml_parser_delete(&parser);
    return status;
}

/* Only the first file that has any settings counts. */
static vb_status read_file(vb_properties *settings, vb_arena *arena, vb_error *error)
{
    const char *const folders[] = {getenv("PYICEBERG_HOME"), getenv("HOME"), "."};
    for (size_t i = 0; i < VB_COUNT(folders) && !settings->count; i++) {
        if (!folders[i] || !*folders[i])
            continue;
        const char *path = vb_arena_format(arena, "%s/.pyiceberg.yaml", folders[i]);
        VB_TRY_ALLOC(path, error);
        if (access(path, F_OK) != 0)
            continue;
        vb_bytes text;
        VB_TRY(vb_io_load(&text, arena, vb_local_io(), path, error));
        VB_TRY_AT(parse_yaml(settings, arena, text, error), error, "%s", path);
    }
    return VB_OK;
}

/* `CATALOG__PROD__S3__ACCESS_KEY_ID` becomes `catalog.prod.s3.access-key-id`. */
static void spell_as_key(char *name)
{
    char *out = name;
    for (const char *next = lower_case(name); *next; next++) {
        bool is_dot = next[0] == '_' && next[1] == '_';
        next += is_dot;
        *out++ = (char)(is_dot ? '.' : *next == '_' ? '-' : *next);
    }
    *out = '\0';
}

static vb_status read_environment(vb_properties *settings, vb_arena *arena, vb_error *error)
{
    for (char **variable = environ; variable && *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || strncasecmp(*variable, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) != 0)
            continue;
        const char *name = *variable + strlen(VARIABLE_PREFIX);
        char *key = vb_arena_text(arena, vb_bytes_of(name, (size_t)(equals - name)));
        VB_TRY_ALLOC(key, error);
        spell_as_key(key);
        VB_TRY(vb_properties_set(settings, arena, key, equals + 1, error));
    }
    return VB_OK;
}

/* Takes the settings whose keys start with `prefix`. An empty value overrides nothing. */
static vb_status take_settings(vb_properties *out, vb_arena *arena, const vb_properties *settings,
                               const char *prefix, vb_error *error)
{
    for (size_t i = 0; settings && i < settings->count; i++) {
        const vb_setting *setting = &settings->items[i];
        if (!setting->value || !*setting->value ||
            strncmp(setting->key, prefix, strlen(prefix)) != 0)
            continue;
        char *key = vb_arena_strdup(arena, setting->key + strlen(prefix));
        VB_TRY_ALLOC(key, error);
        /* Alone among PyIceberg's keys these have underscores, which a variable cannot spell. */
        if (strncmp(key, "auth.", strlen("auth.")) == 0)
            spell_as_key(key);
        VB_TRY(vb_properties_set(out, arena, key, setting->value, error));
    }
    return VB_OK;
}

/* A table's location is stored, so it must not depend on the working folder. */
static vb_status absolute_location(const char **out, vb_arena *arena, const char *path,
                                   vb_error *error)
{
    char *folder = *path == '/' ? strdup("") : getcwd(NULL, 0);
    VB_TRY_ALLOC(folder || errno != ENOMEM, error);
    if (!folder)
        return VB_FAIL_ERRNO(error, "cannot find the working folder");
    vb_buffer location = {0};
    vb_buffer_format(&location, "file://%s", strcmp(folder, "/") == 0 ? "" : folder);
    bool may_ascend = true; /* the working folder holds no link, but the path may */
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        char *last = strrchr(folder, '/');
        if (length == 2 && strncmp(path, "..", 2) == 0 && may_ascend && last && last[1] &&
            !location.failed) {
            location.size -= strlen(last);
            *last = '\0';
        } else if (length && !(length == 1 && *path == '.')) {
            vb_buffer_format(&location, "/%.*s", (int)length, path);
            may_ascend = false;
        }
    }
    free(folder);
    *out = vb_buffer_finish(&location, arena);
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

static vb_status settle_type(vb_properties *properties, vb_arena *arena, vb_error *error)
{
    const char *type = vb_properties_get(properties, "type");
    const char *uri = vb_properties_get(properties, "uri");
    if (!type && vb_properties_get(properties, "py-catalog-impl"))
        return VB_FAIL(error, VB_UNSUPPORTED, "`py-catalog-impl` is not supported");
    if (uri && !strstr(uri, "://"))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "`uri` must start with sqlite://, postgresql://, http:// or https://");
    if (!type)
        type = !uri                             ? "sql"
               : strncmp(uri, "http", 4) == 0   ? "rest"
               : strncmp(uri, "thrift", 6) == 0 ? "hive"
                                                : "sql";
    const char *lowered = lower_case(vb_arena_strdup(arena, type));
    VB_TRY_ALLOC(lowered, error);
    if (strcmp(lowered, "sql") != 0 && strcmp(lowered, "rest") != 0)
        return VB_FAIL(error, VB_UNSUPPORTED, "\"%s\" catalogs are not supported: use sql or rest",
                       lowered);
    return vb_properties_set(properties, arena, "type", lowered, error);
}

static vb_status fill_defaults(vb_catalog_config *config, vb_arena *arena, vb_error *error)
{
    vb_properties *properties = &config->properties;
    VB_TRY(settle_type(properties, arena, error));
    bool is_sql = strcmp(vb_properties_get(properties, "type"), "sql") == 0;
    bool has_uri = vb_properties_get(properties, "uri");
    const char *warehouse = vb_properties_get(properties, "warehouse");
    if (!warehouse && !has_uri)
        warehouse = "warehouse";
    const char *path = is_sql && warehouse ? vb_local_path(warehouse) : NULL;
    if (path) {
        VB_TRY(absolute_location(&warehouse, arena, path, error));
        VB_TRY(vb_properties_set(properties, arena, "warehouse", warehouse, error));
    }
    if (has_uri)
        return VB_OK;
    if (!path)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "`uri` is not set; only a local warehouse can do without one");
    const char *file = vb_arena_format(arena, "%s/catalog.db", vb_local_path(warehouse));
    VB_TRY_ALLOC(file, error);
    config->name = DEFAULT_NAME;
    return vb_properties_set(properties, arena, "uri", file, error);
}

vb_status vb_catalog_config_load(vb_catalog_config *out, vb_arena *arena, const char *name,
                                 const vb_properties *given, vb_error *error)
{
    vb_properties settings = {0};
    VB_TRY(read_file(&settings, arena, error));
    VB_TRY(read_environment(&settings, arena, error));
    if (!name)
        name = vb_properties_get(&settings, "default-catalog");
    if (!name || !*name)
        name = DEFAULT_NAME;

    *out = (vb_catalog_config){.name = vb_arena_strdup(arena, name)};
    const char *prefix = lower_case(vb_arena_format(arena, "catalog.%s.", name));
    VB_TRY_ALLOC(out->name && prefix, error);
    VB_TRY(take_settings(&out->properties, arena, &settings, prefix, error));
    VB_TRY(take_settings(&out->properties, arena, given, "", error));
    if (!out->properties.count && strcmp(name, DEFAULT_NAME) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "there is no catalog \"%s\" in .pyiceberg.yaml or PYICEBERG_CATALOG__*",
                       name);
    VB_TRY_AT(fill_defaults(out, arena, error), error, "catalog \"%s\"", name);
    return VB_OK;
}
