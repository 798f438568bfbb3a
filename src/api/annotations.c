#include "annotations.h"

#include "request.h"

enum { MAX_TAGS = 32, MAX_KEY_BYTES = 64, MAX_VALUE_BYTES = 256, MAX_REASON_BYTES = 1000 };

typedef struct {
    const char *tags, *reason;
} Annotations;

static const Param tags_rows[] = {PARAM_TAGS(Annotations)};
const ParamTable tags_params = PARAM_TABLE(Annotations, tags_rows);

static const Param reason_rows[] = {PARAM_REASON(Annotations)};
const ParamTable reason_params = PARAM_TABLE(Annotations, reason_rows);

static bool is_short_text(const char *text, size_t max_bytes)
{
    return strlen(text) <= max_bytes && g_utf8_validate(text, -1, NULL);
}

static bool add_tag(cJSON *tags, const char *key, const char *value, Error *err)
{
    if (cJSON_GetArraySize(tags) == MAX_TAGS)
        return fail(err, ERR_INVALID, "tags", "a version takes at most %d tags", MAX_TAGS);
    if (!*key || !is_short_text(key, MAX_KEY_BYTES))
        return fail(err, ERR_INVALID, "tags", "a tag's key must be 1 to %d bytes of UTF-8",
                    MAX_KEY_BYTES);
    if (!value || !is_short_text(value, MAX_VALUE_BYTES))
        return fail(err, ERR_INVALID, "tags",
                    "the tag \"%s\" must be a string of at most %d bytes of UTF-8", key,
                    MAX_VALUE_BYTES);
    if (cJSON_GetObjectItemCaseSensitive(tags, key))
        return fail(err, ERR_INVALID, "tags", "the tag \"%s\" is given twice; give it once", key);
    cJSON_AddStringToObject(tags, key, value);
    return true;
}

static bool refuse_tags(Error *err)
{
    return fail(err, ERR_INVALID, "tags",
                "tags must be an object of strings, such as {\"commit\": \"9f2c\"}, or a list of "
                "words");
}

static bool add_word(cJSON *tags, const char *word, Error *err)
{
    if (!word)
        return refuse_tags(err);
    const char *colon = strchr(word, ':');
    g_autofree char *key = g_strndup(word, strcspn(word, ":"));
    return add_tag(tags, key, colon ? colon + 1 : "", err);
}

static bool add_members(cJSON *tags, const cJSON *given, Error *err)
{
    if (!cJSON_IsObject(given) && !cJSON_IsArray(given))
        return refuse_tags(err);
    const cJSON *member;
    cJSON_ArrayForEach (member, given) {
        char storage[NUMBER_TEXT_SIZE];
        const char *text = document_spelling(member, storage);
        TRY(member->string ? add_tag(tags, member->string, text, err) : add_word(tags, text, err));
    }
    return true;
}

static bool add_spelling(cJSON *tags, const char *spelling, Error *err)
{
    if (*spelling == '{' || *spelling == '[') {
        g_autoptr(cJSON) given = NULL;
        if (!document_parse(text_of(spelling), &given, err))
            return fail(err, err->kind, "tags", "in tags, %s", err->message);
        return add_members(tags, given, err);
    }
    if (*spelling == '"')
        return fail(
            err, ERR_INVALID, "tags",
            "tags begins with a quote; curl drops the braces of a URL unless it is given -g");
    g_auto(GStrv) words = g_strsplit(spelling, ",", MAX_TAGS + 1);
    for (char **word = words; *word; word++)
        TRY(add_word(tags, g_strstrip(*word), err));
    return true;
}

bool parse_tags(const cJSON *given, Arena *arena, const char **out, Error *err)
{
    g_autoptr(cJSON) tags = cJSON_CreateObject();
    g_auto(Writer) json = {0};
    if (given && !cJSON_IsNull(given))
        TRY(cJSON_IsString(given) ? add_spelling(tags, given->valuestring, err)
                                  : add_members(tags, given, err));
    write_document(&json, NULL, tags);
    TRY(writer_finish(&json, err));
    return (*out = arena_text(arena, buffer_text(&json.buffer), err)) != NULL;
}

bool attribute(const HttpCall *call, const char *reason, Attribution *out, Error *err)
{
    if (reason && !is_short_text(reason, MAX_REASON_BYTES))
        return fail(err, ERR_INVALID, "reason", "the reason must be at most %d bytes of UTF-8",
                    MAX_REASON_BYTES);
    *out = (Attribution){call->caller, reason && *reason ? reason : NULL};
    return true;
}

bool bind_reason(HttpCall *call, Attribution *out, Error *err)
{
    Annotations given;
    return bind_query(call, &reason_params, &given, err) && attribute(call, given.reason, out, err);
}

bool bind_query_with_reason(HttpCall *call, const ParamTable *table, void *values, Attribution *out,
                            Error *err)
{
    const ParamTable *tables[] = {table, &reason_params};
    ParamTree *parts[G_N_ELEMENTS(tables)];
    Annotations given;
    TRY(params_split(tables, G_N_ELEMENTS(tables), call->query, &call->arena, parts, err));
    return params_bind(table, parts[0], &call->arena, values, err) &&
           params_bind(&reason_params, parts[1], &call->arena, &given, err) &&
           attribute(call, given.reason, out, err);
}
