/* The API's description in OpenAPI 3.1. What the route, parameter and algorithm tables know is
 * generated from them. The rest is written by hand in this folder's JSON files, in the shorthand
 * that shorthand.h describes. The API tests check the replies that they get against the result.
 *
 * The files are merged into one object, called the source. A file may have these members:
 *
 *     "info", "servers", "tags", "securitySchemes"   as in OpenAPI
 *     "tag"                         the tag of the file's operations
 *     "operations"                  by HttpRoute.operation; see below
 *     "schemas"                     named schemas; one that is also generated is merged into that
 *     "requestBodies", "responses"  named messages
 *     "parameters"                  each {segment} of a path and each request header, as a schema
 *     "headers"                     each response header, as a schema
 *     "examples"                    named examples
 *
 * An operation has a message for each status that is not one of the common errors. It may also have
 * a "description", a "requestBody" message, the names of its request "headers", and further
 * "parameters" as in OpenAPI. */
#pragma once

#include "fitd/http/http.h"

/* Writes the whole document. */
bool write_openapi(Writer *out, Error *err);

/* Writes the schemas that come from tables, as members of an open object. */
void write_generated_schemas(Writer *out);

/* Writes a route's operation, with its method as the key. */
void write_operation(Writer *out, const HttpRoute *route, const cJSON *source);
