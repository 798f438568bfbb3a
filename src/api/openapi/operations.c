/* What a route's row says of its operation: its parameters, who may call it, and how it may fail.
 */
#include "api/queries.h"
#include "fitd/api/api.h"
#include "generated.h"

static void write_path_parameters(const char *path, const cJSON *segments, Writer *out)
{
    for (const char *brace = strchr(path, '{'); brace; brace = strchr(brace + 1, '{')) {
        g_autofree char *name = g_strndup(brace + 1, strcspn(brace + 1, "}"));
        write_object(out, NULL);
        write_string(out, "name", name);
        write_string(out, "in", "path");
        write_bool(out, "required", true);
        const cJSON *segment = cJSON_GetObjectItemCaseSensitive(segments, name), *member;
        cJSON_ArrayForEach (member, segment)
            write_document(out, member->string, member);
        write_end(out);
    }
}

static void write_query_parameters(const ParamTable *table, Writer *out)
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

static void write_parameters(const HttpRoute *route, const cJSON *by_hand, const cJSON *segments,
                             Writer *out)
{
    const Query *query = route_query(route);
    write_array(out, "parameters");
    write_path_parameters(route->path, segments, out);
    if (query && !query->takes_body)
        write_query_parameters(&query->params, out);
    for (size_t i = 0; i < HTTP_MAX_PARAM_TABLES && route->params[i]; i++)
        write_query_parameters(route->params[i], out);
    const cJSON *others = cJSON_GetObjectItemCaseSensitive(by_hand, "parameters"), *other;
    cJSON_ArrayForEach (other, others)
        write_document(out, NULL, other);
    write_end(out);
}

static void write_access(const HttpRoute *route, Writer *out)
{
    static const char *const scopes[] = {[HTTP_ADMIN] = "admin",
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
        return has_body || route->scope == HTTP_ADMIN;
    default: /* it shares a status with one of those, or is listed by hand */
        return false;
    }
}

static void write_failures(const HttpRoute *route, bool has_body, Writer *out)
{
    write_object(out, "responses");
    for (ErrorKind kind = 0; kind < ERR_KINDS; kind++) {
        if (!may_fail_with(route, has_body, kind))
            continue;
        g_autofree char *status = g_strdup_printf("%u", error_status(kind));
        g_autofree char *response = g_strconcat("#/components/responses/Error", status, NULL);
        write_object(out, status);
        write_string(out, "$ref", response);
        write_end(out);
    }
    write_end(out);
}

void write_operation(const HttpRoute *route, const cJSON *by_hand, const cJSON *segments,
                     Writer *out)
{
    const Query *query = route_query(route);
    write_string(out, "operationId", route->operation);
    write_string(out, "summary", route->summary);
    if (query)
        write_string(out, "description", query->help);
    write_access(route, out);
    write_parameters(route, by_hand, segments, out);
    write_failures(route, tree_has(by_hand, "requestBody"), out);
}
