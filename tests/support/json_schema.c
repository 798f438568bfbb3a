#include "json_schema.h"

#include "api/openapi/shorthand.h"
#include "fitd/base/params.h"

/* One value under validation. Several schemas may apply to it, through $ref, allOf and anyOf. */
typedef struct {
    const cJSON *document, *value;
    bool *described;   /* for each member of an object, whether some schema has described it */
    size_t members;    /* 0 unless the value is an object */
    GString *rejected; /* why alternatives of anyOf and oneOf failed; NULL if none did */
} SchemaInstance;

static char *apply_schema(SchemaInstance *instance, const cJSON *schema);

static const cJSON *resolve(const cJSON *document, const char *pointer)
{
    g_autofree char *path = g_strdup(pointer + strlen("#/"));
    const cJSON *target = document;
    for (char *rest = path; rest;)
        target = member_named(target, strsep(&rest, "/"));
    if (!target)
        ck_abort_msg("the description has no %s", pointer);
    return target;
}

const cJSON *follow_ref(const cJSON *document, const cJSON *object)
{
    const cJSON *ref = member_named(object, "$ref");
    return ref ? resolve(document, ref->valuestring) : object;
}

static bool has_type(const cJSON *value, const char *type)
{
    if (cJSON_IsNumber(value))
        return g_str_equal(type, "number") ||
               (g_str_equal(type, "integer") && value->valuedouble == floor(value->valuedouble));
    return g_str_equal(type, cJSON_IsString(value)   ? "string"
                             : cJSON_IsBool(value)   ? "boolean"
                             : cJSON_IsArray(value)  ? "array"
                             : cJSON_IsObject(value) ? "object"
                                                     : "null");
}

/* Whether the value meets a keyword that holds no schema. As the standard says, a limit applies
 * only to values of the type that it suits. */
static bool satisfies(const cJSON *value, const cJSON *keyword)
{
    const char *name = keyword->string, *text = cJSON_GetStringValue(value);
    double number = cJSON_GetNumberValue(value), limit = keyword->valuedouble;
    bool is_type = g_str_equal(name, "type");
    if (is_type && cJSON_IsString(keyword))
        return has_type(value, keyword->valuestring);
    if (is_type || g_str_equal(name, "enum")) {
        for (const cJSON *each = keyword->child; each; each = each->next)
            if (is_type ? has_type(value, each->valuestring) : cJSON_Compare(value, each, true))
                return true;
        return false;
    }
    if (g_str_equal(name, "const"))
        return cJSON_Compare(value, keyword, true);
    if (g_str_equal(name, "minimum"))
        return isnan(number) || number >= limit;
    if (g_str_equal(name, "exclusiveMinimum"))
        return isnan(number) || number > limit;
    if (g_str_equal(name, "maximum"))
        return isnan(number) || number <= limit;
    if (g_str_equal(name, "minItems"))
        return !cJSON_IsArray(value) || cJSON_GetArraySize(value) >= limit;
    if (g_str_equal(name, "maxItems"))
        return !cJSON_IsArray(value) || cJSON_GetArraySize(value) <= limit;
    if (g_str_equal(name, "pattern"))
        return !text || g_regex_match_simple(keyword->valuestring, text, 0, 0);
    return g_strv_contains(PARAM_WORDS("description", "default", "format", "discriminator"), name);
}

static char *check_required(const cJSON *value, const cJSON *names)
{
    for (const cJSON *name = names->child; name && cJSON_IsObject(value); name = name->next)
        if (!member_named(value, name->valuestring))
            return g_strdup_printf(".%s: this required member is missing", name->valuestring);
    return NULL;
}

/* Applies "items" to an array's values, or "properties" and "additionalProperties" to an object's.
 */
static char *check_children(SchemaInstance *instance, const cJSON *schema)
{
    bool is_object = cJSON_IsObject(instance->value);
    const cJSON *properties = is_object ? member_named(schema, "properties") : NULL;
    const cJSON *others = member_named(schema, is_object ? "additionalProperties" : "items");
    if (cJSON_GetArraySize(others) == 1) /* A bare $ref is resolved once for all the children. */
        others = follow_ref(instance->document, others);
    size_t index = 0;
    for (const cJSON *child = instance->value->child; child; child = child->next, index++) {
        const cJSON *property = member_named(properties, child->string);
        if (!property && !others)
            continue;
        g_autofree char *violation =
            schema_violation(instance->document, property ? property : others, child);
        if (violation)
            return is_object ? g_strdup_printf(".%s%s", child->string, violation)
                             : g_strdup_printf(".%zu%s", index, violation);
        if (is_object)
            instance->described[index] = true;
    }
    return NULL;
}

/* An alternative describes members only if the value matches it. */
static bool matches_alternative(SchemaInstance *instance, const cJSON *schema)
{
    g_autofree bool *before = g_memdup2(instance->described, instance->members);
    g_autofree char *violation = apply_schema(instance, schema);
    if (!violation)
        return true;
    if (before)
        memcpy(instance->described, before, instance->members);
    if (!instance->rejected)
        instance->rejected = g_string_new(NULL);
    g_string_append_printf(instance->rejected, " [%.300s]", violation);
    return false;
}

static char *check_alternatives(SchemaInstance *instance, const cJSON *schema, const cJSON *keyword)
{
    /* A discriminator names the one alternative that can match, which saves trying the others. */
    const cJSON *discriminator = member_named(schema, "discriminator");
    const char *property = cJSON_GetStringValue(member_named(discriminator, "propertyName"));
    const char *word = cJSON_GetStringValue(member_named(instance->value, property));
    const cJSON *chosen = member_named(member_named(discriminator, "mapping"), word);
    if (chosen)
        return apply_schema(instance, resolve(instance->document, chosen->valuestring));

    /* One match settles anyOf, unless further alternatives could describe more members. */
    bool is_any_of = g_str_equal(keyword->string, "anyOf");
    size_t matches = 0, enough = is_any_of && instance->members == 0 ? 1 : SIZE_MAX;
    for (const cJSON *each = keyword->child; each && matches < enough; each = each->next)
        matches += matches_alternative(instance, each);
    if (matches == 1 || (matches > 1 && is_any_of))
        return NULL;
    return g_strdup_printf(": matches %zu alternatives of %s%s", matches, keyword->string,
                           instance->rejected ? instance->rejected->str : "");
}

static char *apply_keyword(SchemaInstance *instance, const cJSON *schema, const cJSON *keyword)
{
    const char *name = keyword->string;
    if (g_str_equal(name, "$ref"))
        return apply_schema(instance, resolve(instance->document, keyword->valuestring));
    if (g_str_equal(name, "required"))
        return check_required(instance->value, keyword);
    if (g_str_equal(name, "anyOf") || g_str_equal(name, "oneOf"))
        return check_alternatives(instance, schema, keyword);
    if (g_str_equal(name, "allOf")) {
        char *violation = NULL;
        for (const cJSON *each = keyword->child; each && !violation; each = each->next)
            violation = apply_schema(instance, each);
        return violation;
    }
    if (g_strv_contains(PARAM_WORDS("items", "properties", "additionalProperties"), name) ||
        satisfies(instance->value, keyword))
        return NULL;
    g_autofree char *actual = cJSON_PrintUnformatted(instance->value);
    g_autofree char *expected = cJSON_PrintUnformatted(keyword);
    return g_strdup_printf(": %.60s does not fit \"%s\": %.200s", actual, name, expected);
}

static char *apply_schema(SchemaInstance *instance, const cJSON *schema)
{
    for (const cJSON *keyword = schema->child; keyword; keyword = keyword->next) {
        char *violation = apply_keyword(instance, schema, keyword);
        if (violation)
            return violation;
    }
    return instance->value->child ? check_children(instance, schema) : NULL;
}

char *schema_violation(const cJSON *document, const cJSON *schema, const cJSON *value)
{
    if (cJSON_IsBool(schema))
        return cJSON_IsTrue(schema) ? NULL : g_strdup(": the schema forbids this member");
    size_t members = cJSON_IsObject(value) ? (size_t)cJSON_GetArraySize(value) : 0;
    g_autofree bool *described = g_new0(bool, members);
    SchemaInstance instance = {document, value, described, members, NULL};
    char *violation = apply_schema(&instance, schema);
    g_autoptr(GString) rejected = instance.rejected;
    const cJSON *member = value->child;
    for (size_t i = 0; i < members && !violation; i++, member = member->next)
        if (!described[i])
            violation = g_strdup_printf(".%s: the schema lacks this member%s", member->string,
                                        rejected ? rejected->str : "");
    return violation;
}
