/* A request's path and query. We unescape them ourselves, for libmicrohttpd would cut a path at
 * %00 and turn %2F into a separator. */
#pragma once

#include "fitd/http/http.h"

#include <microhttpd.h>

enum { PATH_MAX_SEGMENTS = 8, MAX_QUERY_PARAMETERS = 1000 };

typedef struct {
    const char *segments[PATH_MAX_SEGMENTS];
    size_t count; /* may exceed PATH_MAX_SEGMENTS; the excess is not kept */
} Path;

/* Where the target is a whole URL, cuts it up in place: `target` becomes its path, and its
 * authority takes the place of the Host header (RFC 9112, section 3.2.2). */
bool target_take_authority(char **target, const char **host, Error *err);

/* Cuts up and unescapes `text` in place. */
bool path_split(char *text, Path *out, Error *err);

/* NULL if no route has this method and path. HEAD finds the route for GET. */
const HttpRoute *route_find(const HttpRoute *routes, const char *method, const Path *path,
                            const char *captures[HTTP_MAX_CAPTURES]);

/* The path's methods, as an Allow header lists them, or NULL. Free the result with g_free. */
char *route_methods(const HttpRoute *routes, const Path *path);

/* Advice for the error message about a path that no route has. Free the result with g_free. */
char *route_hint(const HttpRoute *routes, const Path *path);

/* For MHD_OPTION_URI_LOG_CALLBACK, which runs before libmicrohttpd splits the query. Replaces
 * each & so that the library sees one parameter. Otherwise it would keep a record of each, and
 * drop the connection with no reply when it ran out of room. */
void *query_hide_separators(void *context, const char *target, struct MHD_Connection *connection);

/* Parses the query into an object of strings, or NULL if there are no parameters. */
bool query_read(struct MHD_Connection *connection, cJSON **out, Error *err);
