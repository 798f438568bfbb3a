/* GET /openapi.json. What the route, parameter and algorithm tables know is generated. The rest is
 * written by hand in this folder's JSON files, which are laid over it, object by object.
 *
 * Beside OpenAPI's own members, a file may have:
 *     "tag"         the tag of its operations
 *     "operations"  the bodies, replies and examples of routes, by HttpRoute.operation
 *     "segments"    the description and schema of each {segment} of a path */
#include "api/embedded.h"
#include "api/handlers.h"
#include "api/request.h"
#include "fitd/api/api.h"
#include "generated.h"

/* Moves the members of `top` into `base`, merging objects and replacing any other value. It
 * recurses, but the parser limits the depth. */
static void overlay(cJSON *base, cJSON *top)
{
    while (top && top->child) {
        g_autoptr(cJSON) member = cJSON_DetachItemViaPointer(top, top->child);
        g_autofree char *name = g_strdup(member->string);
        cJSON *old = cJSON_GetObjectItemCaseSensitive(base, name);
        if (cJSON_IsObject(old) && cJSON_IsObject(member))
            overlay(old, member);
        else if (old)
            cJSON_ReplaceItemViaPointer(base, old, g_steal_pointer(&member));
        else
            cJSON_AddItemToObject(base, name, g_steal_pointer(&member));
    }
}

static bool parse_written(Writer *json, cJSON **out, Error *err)
{
    return writer_finish(json, err) && document_parse(buffer_text(&json->buffer), out, err);
}

static bool generate_frame(cJSON **out, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_string(&json, "openapi", "3.1.0");
    write_object(&json, "info");
    write_string(&json, "version", FITD_VERSION);
    write_end(&json);
    write_object(&json, "paths");
    write_end(&json);
    write_object(&json, "components");
    write_object(&json, "schemas");
    write_schemas(&json);
    write_end(&json);
    write_end(&json);
    write_end(&json);
    return parse_written(&json, out, err);
}

static bool add_file(cJSON *document, const EmbeddedFile *file, Error *err)
{
    g_autoptr(cJSON) part = NULL;
    TRY(document_parse((Text){(const char *)file->bytes, file->length}, &part, err));
    g_autoptr(cJSON) tag = cJSON_DetachItemFromObjectCaseSensitive(part, "tag");
    cJSON *operations = cJSON_GetObjectItemCaseSensitive(part, "operations"), *operation;
    cJSON_ArrayForEach (operation, operations)
        cJSON_AddItemToArray(cJSON_AddArrayToObject(operation, "tags"), cJSON_Duplicate(tag, true));
    overlay(document, part);
    return true;
}

static bool add_route(cJSON *paths, const HttpRoute *route, cJSON *by_hand, const cJSON *segments,
                      Error *err)
{
    g_auto(Writer) json = {0};
    g_autoptr(cJSON) operation = NULL;
    write_object(&json, NULL);
    write_operation(route, by_hand, segments, &json);
    write_end(&json);
    TRY(parse_written(&json, &operation, err));
    cJSON_DeleteItemFromObjectCaseSensitive(by_hand, "parameters"); /* they follow the generated */
    overlay(operation, by_hand);

    g_autofree char *method = g_ascii_strdown(route->method, -1);
    cJSON *path = cJSON_GetObjectItemCaseSensitive(paths, route->path);
    cJSON_AddItemToObject(path ? path : cJSON_AddObjectToObject(paths, route->path), method,
                          g_steal_pointer(&operation));
    return true;
}

bool get_openapi(HttpCall *call, Error *err)
{
    USE_RESERVE;
    g_autoptr(cJSON) document = NULL;
    TRY(generate_frame(&document, err));
    for (const EmbeddedFile *file = openapi_files; file->name; file++)
        TRY(add_file(document, file, err));

    g_autoptr(cJSON) operations = cJSON_DetachItemFromObjectCaseSensitive(document, "operations");
    g_autoptr(cJSON) segments = cJSON_DetachItemFromObjectCaseSensitive(document, "segments");
    cJSON *paths = cJSON_GetObjectItemCaseSensitive(document, "paths");
    for (const HttpRoute *route = api_routes; route->method; route++)
        if (route->operation)
            TRY(add_route(paths, route,
                          cJSON_GetObjectItemCaseSensitive(operations, route->operation), segments,
                          err));
    write_document(&call->reply, NULL, document);
    return true;
}
