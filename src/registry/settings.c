/* Compatibility levels and modes. */
#include "base/pairs.h"
#include "base/spelling.h"
#include "registry/routes.h"

static const char *const levels[] = {
    "NONE",
    "BACKWARD",
    "BACKWARD_TRANSITIVE",
    "FORWARD",
    "FORWARD_TRANSITIVE",
    "FULL",
    "FULL_TRANSITIVE",
    NULL,
};
static const char *const modes[] = {"READWRITE", "READONLY", "READONLY_OVERRIDE", "IMPORT", NULL};
static const char *const logical_rules[] = {"STRICT", "IGNORE", NULL};
static const char *const unsupported[] = {
    "alias",
    "aliasForDeks",
    "compatibilityGroup",
    "compatibilityPolicy",
    "defaultMetadata",
    "defaultRuleSet",
    "overrideMetadata",
    "overrideRuleSet",
    "validateFields",
    NULL,
};

vb_status vb_settings_of_subject(vb_subject_settings *out, vb_exchange *exchange, vb_error *error)
{
    const char *text =
        "SELECT name, value FROM vecberg_settings WHERE subject IN ('', $1) AND name"
        " IN ('level', 'mode', 'logical_types', 'canonicalizer', 'other', 'migration')"
        " ORDER BY length(subject)";
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange, VB_SQL(text, exchange->subject), error));
    vb_pair items[16] = {{"level", "BACKWARD"}, {"mode", "READWRITE"}, {"logical_types", "STRICT"}};
    vb_pairs found = {items, 3};
    for (size_t i = 0; i < rows.count && found.count < VB_COUNT(items); i++) {
        vb_pair setting = {vb_sql_value(&rows, i, 0), vb_sql_value(&rows, i, 1)};
        if (strcmp(setting.key, "mode") != 0 ||
            strcmp(vb_pairs_get(found, "mode"), "READONLY_OVERRIDE") != 0)
            items[found.count++] = setting;
    }
    *out = (vb_subject_settings){
        .level = vb_pairs_get(found, "level"),
        .mode = vb_pairs_get(found, "mode"),
        .logical_types = vb_pairs_get(found, "logical_types"),
        .migration = vb_pairs_get(found, "migration"),
    };
    if (out->migration)
        VB_TRY(vb_canonicalizer_find(&out->other, vb_pairs_get(found, "other"), error));
    return vb_canonicalizer_find(&out->canonicalizer, vb_pairs_get(found, "canonicalizer"), error);
}

vb_status vb_check_writable(vb_subject_settings *out, vb_exchange *exchange, vb_error *error)
{
    VB_TRY(vb_settings_of_subject(out, exchange, error));
    if (strncmp(out->mode, "READONLY", strlen("READONLY")) != 0)
        return VB_OK;
    return VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error, "%s is in read-only mode",
                     exchange->subject ? exchange->subject : "the registry");
}

/* The one of `choices` that a member of the body spells; NULL if it is absent. */
static vb_status read_choice(const char **out, vb_exchange *exchange, const char *member,
                             const char *const *choices, int code, vb_error *error)
{
    VB_TRY(vb_exchange_text(out, exchange, member, error));
    char known[128] = "";
    for (; *out && *choices; choices++) {
        if (vb_name_matches(vb_bytes_of_text(*out), vb_bytes_of_text(*choices))) {
            *out = *choices;
            return VB_OK;
        }
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s", *choices);
    }
    return *out ? VB_REFUSE(exchange, code, error, "\"%s\" must be one of:%s", member, known)
                : VB_OK;
}

/* A subject has a config or a mode of its own only once one has been set. */
static vb_status check_is_set(vb_exchange *exchange, int code, vb_error *error)
{
    bool is_mode = code == VB_CODE_NO_MODE;
    const char *found;
    VB_TRY(vb_store_value(&found, exchange,
                          VB_SQL("SELECT 1 FROM vecberg_settings WHERE subject = $1 AND name IN"
                                 " ($2, $3)",
                                 exchange->subject, is_mode ? "mode" : "level",
                                 is_mode ? "mode" : "logical_types"),
                          error));
    if (found || !exchange->subject || vb_exchange_flag(exchange, "defaultToGlobal"))
        return VB_OK;
    return VB_REFUSE(exchange, code, error, "the subject %s has no %s of its own",
                     exchange->subject, is_mode ? "mode" : "compatibility level");
}

vb_status vb_answer_get_config(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    VB_TRY(check_is_set(exchange, VB_CODE_NO_CONFIG, error));
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    return VB_REPLY(exchange, error, "{ss ss}", "compatibilityLevel", settings.level,
                    "logicalTypes", settings.logical_types);
}

vb_status vb_answer_set_config(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    const char *level, *rule;
    const int code = VB_CODE_BAD_LEVEL;
    VB_TRY(vb_check_writable(&settings, exchange, error));
    VB_TRY(vb_exchange_refuse_members(exchange, unsupported, error));
    VB_TRY(read_choice(&level, exchange, "compatibility", levels, code, error));
    if (!level)
        VB_TRY(read_choice(&level, exchange, "compatibilityLevel", levels, code, error));
    VB_TRY(read_choice(&rule, exchange, "logicalTypes", logical_rules, code, error));
    if (level)
        VB_TRY(vb_setting_set(exchange, exchange->subject, "level", level, error));
    if (rule)
        VB_TRY(vb_setting_set(exchange, exchange->subject, "logical_types", rule, error));
    return VB_REPLY(exchange, error, "{ss* ss*}", "compatibility", level, "logicalTypes", rule);
}

vb_status vb_answer_delete_config(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    VB_TRY(vb_check_writable(&settings, exchange, error));
    VB_TRY(check_is_set(exchange, VB_CODE_NO_SUBJECT, error));
    VB_TRY(vb_answer_get_config(exchange, error));
    VB_TRY(vb_setting_set(exchange, exchange->subject, "level", NULL, error));
    return vb_setting_set(exchange, exchange->subject, "logical_types", NULL, error);
}

vb_status vb_answer_get_mode(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    VB_TRY(check_is_set(exchange, VB_CODE_NO_MODE, error));
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    return VB_REPLY(exchange, error, "{ss}", "mode", settings.mode);
}

static vb_status check_may_import(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    const char *found;
    VB_TRY(vb_store_value(&found, exchange,
                          VB_SQL("SELECT 1 FROM vecberg_versions WHERE deleted = 0"
                                 " AND subject = COALESCE($1, subject) LIMIT 1",
                                 exchange->subject),
                          error));
    if (!found || vb_exchange_flag(exchange, "force") || strcmp(settings.mode, "IMPORT") == 0)
        return VB_OK;
    return VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error,
                     "cannot import where there are schemas already, unless forced");
}

vb_status vb_answer_set_mode(vb_exchange *exchange, vb_error *error)
{
    const char *mode;
    VB_TRY(read_choice(&mode, exchange, "mode", modes, VB_CODE_BAD_MODE, error));
    if (!mode)
        return VB_REFUSE(exchange, VB_CODE_BAD_MODE, error, "\"mode\" is missing");
    if (strcmp(mode, "IMPORT") == 0)
        VB_TRY(check_may_import(exchange, error));
    VB_TRY(vb_setting_set(exchange, exchange->subject, "mode", mode, error));
    return VB_REPLY(exchange, error, "{ss}", "mode", mode);
}

vb_status vb_answer_delete_mode(vb_exchange *exchange, vb_error *error)
{
    VB_TRY(vb_answer_get_mode(exchange, error));
    return vb_setting_set(exchange, exchange->subject, "mode", NULL, error);
}
