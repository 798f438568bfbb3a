#include "conformance.h"

#include "api/openapi/openapi.h"
#include "api/openapi/shorthand.h"
#include "json_schema.h"

#include <pthread.h>

static cJSON *document;

static void build_document(void)
{
    Error err;
    g_auto(Writer) json = {0};
    assert_ok(write_openapi(&json, &err) && writer_finish(&json, &err));
    document = cJSON_Parse(buffer_text(&json.buffer).bytes);
}

const cJSON *openapi_document(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_document);
    return document;
}

/* Whether the target's path fits a template such as "/v1/jobs/{id}". */
static bool path_matches(const char *template, const char *target)
{
    while (*template) {
        if (*template == '{') {
            template = strchr(template, '}') + 1;
            target += strcspn(target, "/?");
        } else if (*template ++ != *target++) {
            return false;
        }
    }
    return !*target || *target == '?';
}

static const cJSON *find_operation(const char *method, const char *target)
{
    const cJSON *paths = member_named(openapi_document(), "paths");
    for (const cJSON *path = paths->child; path; path = path->next) {
        /* This look-up ignores case, as the description's methods are in lower case. */
        const cJSON *operation = cJSON_GetObjectItem(path, method);
        if (operation && path_matches(path->string, target))
            return operation;
    }
    return NULL;
}

static char *check_header(const cJSON *response, const Reply *reply, const char *line)
{
    g_autofree char *name = g_strndup(line, strcspn(line, ":"));
    bool needs_description = g_str_has_prefix(name, "Fitd-") ||
                             g_str_has_prefix(name, "Inference-") ||
                             (g_str_equal(name, "Location") && reply->status < 300);
    if (needs_description && !member_named(member_named(response, "headers"), name))
        return g_strdup_printf("the header %s is not described", name);
    if (!g_str_equal(name, "Content-Type") || reply->length == 0)
        return NULL;

    const char *value = line + strlen("Content-Type: ");
    g_autofree char *media_type = g_strndup(value, strcspn(value, ";\r"));
    const cJSON *content = member_named(member_named(response, "content"), media_type);
    if (!content)
        return g_strdup_printf("the media type %s is not described", media_type);
    return g_str_equal(media_type, "application/json")
               ? schema_violation(document, member_named(content, "schema"), reply->json)
               : NULL;
}

char *reply_violation(const char *method, const char *target, const Reply *reply)
{
    const cJSON *operation = find_operation(method, target);
    if (!operation) { /* JSON that answers an unknown path or method can only be an error. */
        const cJSON *schemas = member_named(member_named(document, "components"), "schemas");
        return reply->json ? schema_violation(document, member_named(schemas, "Error"), reply->json)
                           : NULL;
    }
    g_autofree char *status = g_strdup_printf("%d", reply->status);
    const cJSON *responses = member_named(operation, "responses");
    const cJSON *response = follow_ref(document, member_named(responses, status));
    if (!response)
        return g_strdup("the status is not described");

    char *violation = NULL;
    for (const char *at = strchr(reply->headers, '\n'); at && !violation; at = strchr(at + 1, '\n'))
        violation = check_header(response, reply, at + 1);
    return violation;
}

void assert_reply_conforms(const char *method, const char *target, const Reply *reply)
{
    g_autofree char *violation = reply_violation(method, target, reply);
    /* tests/api/damage.c misspells a member of a stored summary, which replies copy as it is. */
    if (violation && !strstr(reply->text, "\"rowz\":"))
        ck_abort_msg("the %d reply to %s %.200s departs from src/api/openapi: %.1500s\n%.1000s",
                     reply->status, method, target, violation, reply->text);
}
