#include "http/aws/profile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

enum {
    MAX_FILE_SIZE = 16 << 20,
    READ_SIZE = 16 << 10,
};

const char *vb_aws_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *vb_aws_environment_endpoint(const char *service)
{
    char name[64];
    snprintf(name, sizeof name, "AWS_ENDPOINT_URL_%s", service);
    const char *own = vb_aws_environment(name);
    return own ? own : vb_aws_environment("AWS_ENDPOINT_URL");
}

bool vb_aws_is_region(const char *text)
{
    while (isalnum((uint8_t)*text) || *text == '-' || *text == '_')
        text++;
    return !*text;
}

const char *vb_aws_domain(const char *region)
{
    return strncmp(region, "cn-", strlen("cn-")) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
}

static char *trim(char *text)
{
    for (char *end = text + strlen(text); end > text && isspace((uint8_t)end[-1]);)
        *--end = '\0';
    return text + strspn(text, " \t");
}

vb_status vb_aws_read_text(char **out, vb_arena *arena, const char *path, vb_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return VB_FAIL_ERRNO(error, "cannot open %s", path);
    vb_buffer text = {0};
    while (!feof(file) && !ferror(file) && text.size <= MAX_FILE_SIZE &&
           vb_buffer_reserve(&text, READ_SIZE))
        text.size += fread(text.data + text.size, 1, READ_SIZE, file);
    bool is_whole = feof(file);
    fclose(file);
    VB_TRY_ALLOC(*out = vb_buffer_finish(&text, arena), error);
    *out = trim(*out);
    return is_whole ? VB_OK : VB_FAIL(error, VB_IO, "cannot read %s, or it is over 16 MiB", path);
}

/* In `config`, all sections but the default one start with the word "profile". */
static bool is_section_of(char *line, const char *name, bool is_config)
{
    char *title = line + 1;
    title[strcspn(title, "]")] = '\0';
    title = trim(title);
    size_t word = strcspn(title, " \t");
    if (is_config && vb_bytes_equal(vb_bytes_of(title, word), vb_bytes_of_text("profile")))
        return strcmp(trim(title + word), name) == 0;
    return strcmp(title, name) == 0 && (!is_config || strcmp(name, "default") == 0);
}

static bool read_section(vb_pair_list *settings, vb_arena *arena, char *text, const char *name,
                         bool is_config)
{
    bool is_wanted = false;
    bool is_nested = false; /* below a key with no value, such as `s3 =` */
    for (char *raw; (raw = strsep(&text, "\n"));) {
        char *line = trim(raw);
        is_nested &= line != raw || !*line;
        if (*line == '[')
            is_wanted = is_section_of(line, name, is_config);
        if (!is_wanted || is_nested || strchr("[#;", *line) || !strchr(line, '='))
            continue;
        const char *key = trim(strsep(&line, "="));
        const char *value = trim(line);
        is_nested = !*value;
        if (*value && !VB_PUSH(arena, settings, (vb_pair){key, value}))
            return false;
    }
    return true;
}

static vb_status read_file(vb_pair_list *settings, vb_arena *arena, const char *name,
                           bool is_config, vb_error *error)
{
    const char *path =
        vb_aws_environment(is_config ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE");
    const char *home = vb_aws_environment("HOME");
    if (!path && !home)
        return VB_OK;
    if (!path)
        path = vb_arena_format(arena, "%s/.aws/%s", home, is_config ? "config" : "credentials");
    VB_TRY_ALLOC(path, error);
    char *text;
    vb_status status = vb_aws_read_text(&text, arena, path, error);
    if (status != VB_OK)
        return status == VB_NOT_FOUND ? VB_OK : status;
    VB_TRY_ALLOC(read_section(settings, arena, text, name, is_config), error);
    return VB_OK;
}

vb_status vb_aws_profile_read(vb_pairs *out, vb_arena *arena, const char *name, vb_error *error)
{
    vb_pair_list settings = {0};
    VB_TRY(read_file(&settings, arena, name, true, error));
    VB_TRY(read_file(&settings, arena, name, false, error));
    *out = vb_pair_list_view(&settings);
    return VB_OK;
}
