/* Who may call. A loopback port is within reach of every page in the user's browser: the Origin
 * rule stops a page that calls it directly, and the Host rule one that points its own domain name
 * at 127.0.0.1 (DNS rebinding). */
#pragma once

#include "fitd/base/text.h"
#include "head.h"

typedef struct {
    GPtrArray *origins; /* as browsers send them */
    GPtrArray *hosts;   /* without ports */
} Access;

/* Clear it even after a failure. */
bool access_init(Access *access, Names cors_origins, Names allowed_hosts, Error *err);
void access_clear(Access *access);

bool access_check(const Access *access, const Head *head, Error *err);

/* Whether pages of this other origin, which may be NULL, are to be shown our replies. */
bool access_shares_with(const Access *access, const char *origin);
