/* GET /openapi.json: puts the generated and the hand-written parts together. */
#include "api/embedded.h"
#include "api/handlers.h"
#include "api/request.h"
#include "fitd/api/api.h"
#include "openapi.h"
#include "shorthand.h"

/* Moves the members of `from` into `into`, merging objects and replacing any other value. The
 * parser limits the depth of this recursion. */
static void merge_objects(cJSON *into, cJSON *from)
{
    while (from->child) {
        g_autoptr(cJSON) member = cJSON_DetachItemViaPointer(from, from->child);
        g_autofree char *name = g_strdup(member->string);
        cJSON *old = member_named(into, name);
        if (cJSON_IsObject(old) && cJSON_IsObject(member))
            merge_objects(old, member);
        else if (old)
            cJSON_ReplaceItemViaPointer(into, old, g_steal_pointer(&member));
        else
            cJSON_AddItemToObject(into, name, g_steal_pointer(&member));
    }
}

/* Merges a file into the source, after giving each of its operations the file's tag. */
static bool add_file(cJSON *source, const EmbeddedFile *file, Error *err)
{
    g_autoptr(cJSON) part = NULL;
    TRY(document_parse((Text){(const char *)file->bytes, file->length}, &part, err));
    cJSON *operations = member_named(part, "operations"), *operation;
    cJSON_ArrayForEach (operation, operations)
        cJSON_AddStringToObject(operation, "tag", member_named(part, "tag")->valuestring);
    merge_objects(source, part);
    return true;
}

static void write_paths(Writer *out, const cJSON *source)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    write_object(out, "paths");
    for (const HttpRoute *first = api_routes; first->method; first++) {
        if (!first->operation || !g_hash_table_add(written, (void *)first->path))
            continue;
        write_object(out, first->path);
        for (const HttpRoute *route = first; route->method; route++)
            if (route->operation && g_str_equal(route->path, first->path))
                write_operation(out, route, source);
        write_end(out);
    }
    write_end(out);
}

/* Closes the writer's open object, and parses it. */
static bool parse_written(Writer *json, cJSON **out, Error *err)
{
    write_end(json);
    return writer_finish(json, err) && document_parse(buffer_text(&json->buffer), out, err);
}

/* A hand-written schema may add to a generated one, so both are made into trees and merged. */
static bool write_schemas(Writer *out, const cJSON *source, Error *err)
{
    g_auto(Writer) generated = {0};
    write_object(&generated, NULL);
    write_generated_schemas(&generated);
    g_auto(Writer) expanded = {0};
    write_object(&expanded, NULL);
    for (const cJSON *each = member_named(source, "schemas")->child; each; each = each->next)
        expand_schema(&expanded, each->string, each);

    g_autoptr(cJSON) schemas = NULL;
    g_autoptr(cJSON) hand_written = NULL;
    TRY(parse_written(&generated, &schemas, err) && parse_written(&expanded, &hand_written, err));
    merge_objects(schemas, hand_written);
    write_document(out, "schemas", schemas);
    return true;
}

static void write_messages(Writer *out, const char *section, const cJSON *source)
{
    write_object(out, section);
    for (const cJSON *each = member_named(source, section)->child; each; each = each->next)
        expand_message(out, each, section, source);
    write_end(out);
}

static void write_headers(Writer *out, const cJSON *source)
{
    write_object(out, "headers");
    for (const cJSON *each = member_named(source, "headers")->child; each; each = each->next) {
        write_object(out, each->string);
        expand_parameter(out, each->valuestring);
        write_end(out);
    }
    write_end(out);
}

bool write_openapi(Writer *out, Error *err)
{
    g_autoptr(cJSON) source = cJSON_CreateObject();
    for (const EmbeddedFile *file = openapi_files; file->name; file++)
        TRY(add_file(source, file, err));
    cJSON_AddStringToObject(member_named(source, "info"), "version", FITD_VERSION);

    write_object(out, NULL);
    write_string(out, "openapi", "3.1.0");
    write_document(out, "info", member_named(source, "info"));
    write_document(out, "servers", member_named(source, "servers"));
    write_document(out, "tags", member_named(source, "tags"));
    write_paths(out, source);
    write_object(out, "components");
    TRY(write_schemas(out, source, err));
    write_messages(out, "requestBodies", source);
    write_messages(out, "responses", source);
    write_headers(out, source);
    write_document(out, "securitySchemes", member_named(source, "securitySchemes"));
    write_end(out);
    write_end(out);
    return true;
}

bool get_openapi(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    return write_openapi(&call->reply, err);
}
