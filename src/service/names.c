#include "fitd/service/names.h"

#include "fitd/store/models.h"

static bool check_text(Text name, const char *kind, Error *err)
{
    bool sound = name.length > 0 && name.length <= NAME_MAX_LENGTH && g_ascii_isalnum(*name.bytes);
    for (size_t i = 1; sound && i < name.length; i++)
        sound = g_ascii_isalnum(name.bytes[i]) || strchr("._-", name.bytes[i]);
    return sound || fail(err, ERR_INVALID, NULL,
                         "\"%.*s\" is not a valid %s name; use up to %d ASCII letters, digits, "
                         "dots, dashes and underscores, beginning with a letter or a digit",
                         TEXT_EXCERPT(name), kind, NAME_MAX_LENGTH);
}

static bool is_digits(const char *text)
{
    return *text && text[strspn(text, "0123456789")] == '\0';
}

bool name_check(const char *name, const char *kind, Error *err)
{
    return check_text(text_of(name), kind, err);
}

bool alias_check(const char *alias, Error *err)
{
    TRY(name_check(alias, "alias", err));
    return !is_digits(alias) ||
           fail(err, ERR_INVALID, NULL,
                "the alias \"%s\" would read as a version number; put a letter in it", alias);
}

bool model_ref_parse(const char *text, ModelRef *out, Error *err)
{
    Text name = {text, strcspn(text, "@")};
    const char *suffix = text[name.length] == '@' ? text + name.length + 1 : NULL;
    TRY(check_text(name, "model", err));

    ModelRef ref = {.alias = LIVE_ALIAS};
    memcpy(ref.name, name.bytes, name.length);
    if (suffix && is_digits(suffix)) {
        ref.alias[0] = '\0';
        if (!g_ascii_string_to_signed(suffix, 10, 1, INT64_MAX, &ref.version, NULL))
            return fail(err, ERR_NOT_FOUND, NULL,
                        "the model \"%s\" has no version %.24s; versions count from 1", ref.name,
                        suffix);
    } else if (suffix) {
        TRY(alias_check(suffix, err));
        g_strlcpy(ref.alias, suffix, sizeof ref.alias);
    }
    *out = ref;
    return true;
}

ModelRef model_ref_to_version(const char *name, int64_t version)
{
    ModelRef ref = {.version = version};
    g_strlcpy(ref.name, name, sizeof ref.name);
    return ref;
}

ModelRef model_ref_to_alias(const char *name, const char *alias)
{
    ModelRef ref = model_ref_to_version(name, 0);
    g_strlcpy(ref.alias, alias, sizeof ref.alias);
    return ref;
}
