/* Posts a spooled request to the primary. These are the only connections that fitd opens. */
#pragma once

#include "fitd/store/spool.h"

#include <stdatomic.h>

typedef struct PrimaryClient PrimaryClient;

/* Fails if the token's file, which may be NULL, cannot be read. The client borrows its arguments,
 * and gives up a request once `stopping` is set. One thread at a time may use it. */
bool primary_client_new(const char *url, const char *token_file, const atomic_bool *stopping,
                        PrimaryClient **out, Error *err);
void primary_client_free(PrimaryClient *client);

typedef enum {
    POST_ACCEPTED,
    POST_REFUSED,     /* for good: sending it again would not help */
    POST_MODEL_WAITS, /* the cause can be mended, and may concern this model alone */
    POST_ALL_WAIT,
} PostResult;

/* Unless the request is accepted, `why` says why. */
PostResult primary_client_post(PrimaryClient *client, const SpoolRecord *request, Error *why);
