/* A route's operation. Its row in the route table gives its parameters, who may call it and how it
 * may fail. The hand-written part adds its body and its replies. */
#include "api/queries.h"
#include "fitd/api/api.h"
#include "openapi.h"
#include "shorthand.h"

/* `location` is "path" or "header". */
static void write_named_parameter(Writer *out, const char *name, const char *location,
                                  const cJSON *source)
{
    write_object(out, NULL);
    write_string(out, "name", name);
    write_string(out, "in", location);
    if (g_str_equal(location, "path"))
        write_bool(out, "required", true);
    expand_parameter(out, member_named(member_named(source, "parameters"), name)->valuestring);
    write_end(out);
}

static void write_query_parameters(Writer *out, const ParamTable *table)
{
    for (const Param *param = table->rows; param < table->rows + table->count; param++) {
        write_object(out, NULL);
        write_string(out, "name", param->name);
        write_string(out, "in", "query");
        write_string(out, "description", param->help);
        if (param->kind == PARAM_KIND_NAMES)
            write_bool(out, "explode", false);
        write_object(out, "schema");
        param_write_schema(param, PARAM_IN_QUERY, out);
        write_end(out);
        write_end(out);
    }
}

static void write_parameters(Writer *out, const HttpRoute *route, const cJSON *hand_written,
                             const cJSON *source)
{
    write_array(out, "parameters");
    for (const char *brace = strchr(route->path, '{'); brace; brace = strchr(brace + 1, '{')) {
        g_autofree char *name = g_strndup(brace + 1, strcspn(brace + 1, "}"));
        write_named_parameter(out, name, "path", source);
    }
    const Query *query = route_query(route);
    if (query && !query->takes_body)
        write_query_parameters(out, &query->params);
    for (size_t i = 0; i < HTTP_MAX_PARAM_TABLES && route->params[i]; i++)
        write_query_parameters(out, route->params[i]);

    const cJSON *others = member_named(hand_written, "parameters");
    const cJSON *headers = member_named(hand_written, "headers"), *each;
    cJSON_ArrayForEach (each, others)
        write_document(out, NULL, each);
    cJSON_ArrayForEach (each, headers)
        write_named_parameter(out, each->valuestring, "header", source);
    write_end(out);
}

static void write_security(Writer *out, const HttpRoute *route)
{
    static const char *const scopes[] = {[HTTP_ADMIN] = "admin",
                                         [HTTP_TRAIN] = "train",
                                         [HTTP_READ] = "read",
                                         [HTTP_PREDICT] = "predict",
                                         [HTTP_PUBLIC] = "public"};
    write_string(out, "x-scope", scopes[route->scope]);
    write_bool(out, "x-on-replicas", !route_needs_primary(route));
    write_array(out, "security");
    if (route->scope != HTTP_PUBLIC) {
        write_object(out, NULL);
        write_strings(out, "token", (Names){&scopes[route->scope], 1});
        write_end(out);
    }
    write_end(out);
}

static bool may_fail_with(const HttpRoute *route, bool has_body, ErrorKind kind)
{
    switch (kind) {
    case ERR_MALFORMED:
    case ERR_FORBIDDEN:
    case ERR_TOO_LARGE:
    case ERR_UNAVAILABLE:
        return true;
    case ERR_UNAUTHORIZED:
    case ERR_INVALID:
    case ERR_INTERNAL:
        return route->scope != HTTP_PUBLIC;
    case ERR_NOT_FOUND:
        return strchr(route->path, '{') != NULL;
    case ERR_READ_ONLY:
        return route_needs_primary(route) || route->read_parameter;
    case ERR_MEDIA_TYPE:
        return has_body;
    case ERR_DISK_FULL:
        return has_body || route->scope <= HTTP_TRAIN;
    default: /* The other kinds share a status with one above, or are listed by hand. */
        return false;
    }
}

static void write_responses(Writer *out, const HttpRoute *route, const cJSON *hand_written,
                            const cJSON *source)
{
    write_object(out, "responses");
    const cJSON *member;
    cJSON_ArrayForEach (member, hand_written)
        if (g_ascii_isdigit(member->string[0]))
            expand_message(out, member, "responses", source);

    bool has_body = member_named(hand_written, "requestBody");
    for (ErrorKind kind = 0; kind < ERR_KINDS; kind++) {
        g_autofree char *status = g_strdup_printf("%u", error_status(kind));
        g_autofree char *name = g_strconcat("Error", status, NULL);
        if (may_fail_with(route, has_body, kind) && !member_named(hand_written, status))
            write_component_ref(out, status, "responses", name);
    }
    write_end(out);
}

void write_operation(Writer *out, const HttpRoute *route, const cJSON *source)
{
    const cJSON *hand_written = member_named(member_named(source, "operations"), route->operation);
    const char *tag = cJSON_GetStringValue(member_named(hand_written, "tag"));
    const cJSON *body = member_named(hand_written, "requestBody");
    const Query *query = route_query(route);
    const char *description =
        query ? query->help : cJSON_GetStringValue(member_named(hand_written, "description"));

    g_autofree char *method = g_ascii_strdown(route->method, -1);
    write_object(out, method);
    write_string(out, "operationId", route->operation);
    write_string(out, "summary", route->summary);
    if (description)
        write_string(out, "description", description);
    if (tag)
        write_strings(out, "tags", (Names){&tag, 1});
    write_security(out, route);
    write_parameters(out, route, hand_written, source);
    if (body)
        expand_message(out, body, "requestBodies", source);
    write_responses(out, route, hand_written, source);
    write_end(out);
}
