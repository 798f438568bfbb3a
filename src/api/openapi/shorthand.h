/* Expands the shorthand of this folder's JSON files into OpenAPI.
 *
 * A schema may be a string, "TYPE" or "TYPE: description". The type is spelt as in TypeScript, from
 * JSON Schema's type names and the names of other schemas:
 *
 *     "integer: How many were scored."    "Label[][]"    "(number | null)[]"
 *     "Record<string, number>"            "'primary' | 'replica'"    "true"
 *
 * Otherwise it is JSON Schema, with shorthand allowed at any depth. "properties" implies the type
 * object and "items" the type array. A property is required unless its name ends in "?".
 *
 * A message is a request body or a response. It is the name of a shared one, or "TYPE: description"
 * for JSON of that type, or an object with any of these members:
 *
 *     "description", "required"   as in OpenAPI
 *     "headers"                   the names of its response headers
 *     "schema", "example"         its JSON form; the default example is the one named as the schema
 *     "text/csv" and the like     another media type, with an example or null
 *
 * Within an example, the member "...": "NAME" stands for all the members of the named example. */
#pragma once

#include "fitd/base/document.h"

/* NULL if the object, which may itself be NULL, has no such member. */
static inline cJSON *member_named(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

/* Writes {"$ref": "#/components/SECTION/NAME"}. */
void write_component_ref(Writer *out, const char *key, const char *section, const char *name);

void expand_schema(Writer *out, const char *key, const cJSON *schema);

/* Writes the "description" and "schema" of a parameter or header, given as "TYPE: description",
 * into an open object. */
void expand_parameter(Writer *out, const char *parameter);

/* Writes a message under its own key. `section` is "requestBodies" or "responses". */
void expand_message(Writer *out, const cJSON *message, const char *section, const cJSON *source);
