/* Checks replies against /openapi.json. The test clients call this for each reply of a daemon, so
 * every API test also tests the description. */
#pragma once

#include "daemon.h"

/* The description. It is built in this process, by the daemon's own code, because a request for it
 * would disturb the tests that count calls or connections. */
const cJSON *openapi_document(void);

/* Says how the reply's status, media type, headers or JSON depart from what is described for the
 * request, or returns NULL. Free the result with g_free. `target` is the path with any query. */
char *reply_violation(const char *method, const char *target, const Reply *reply);

void assert_reply_conforms(const char *method, const char *target, const Reply *reply);
