/* Reads, in one pass, what a request's headers say about its framing, its sender and the reply
 * that it wants. */
#pragma once

#include "fitd/base/error.h"

#include <microhttpd.h>

typedef struct {
    const char *host, *origin, *authorization; /* NULL where absent */
    const char *request_id;                    /* NULL unless it is sane */
    size_t length;                             /* of the body, where it is declared */
    bool chunked, compressed, prefers_csv;
} RequestHead;

/* Refuses headers that a proxy in front might read differently from us. On failure `head` holds
 * what could be read, so that the refusal can still be addressed to its origin. */
bool head_read(struct MHD_Connection *connection, const char *version, RequestHead *head,
               Error *err);

/* The value for MHD_OPTION_STRICT_FOR_CLIENT. Unless it is strict, libmicrohttpd 1 unfolds a header
 * and leaves us no sign of it. Earlier versions leave all such checks to head_read. */
int head_strictness(void);
