/* Validates JSON against the part of JSON Schema that /openapi.json uses. Any other keyword is
 * reported as a violation, so none is ignored by accident; "format" is only an annotation.
 *
 * It is stricter than the standard in one way. The description leaves objects open, so that later
 * releases may add members, but here a member that no schema describes is a violation. */
#pragma once

#include "test.h"

/* Returns the first violation, which starts with the path of the value at fault, or NULL
 * if there is none. Free it with g_free. Each "$ref" points into `document`. */
char *schema_violation(const cJSON *document, const cJSON *schema, const cJSON *value);

/* Follows the object's "$ref", if it has one. The object may be NULL. */
const cJSON *follow_ref(const cJSON *document, const cJSON *object);
