/* Who may call. A loopback port is within reach of every page in the user's browser: the Origin
 * rule stops a page that calls it directly, and the Host rule one that points its own domain name
 * at 127.0.0.1 (DNS rebinding). Such a page has no token, so tokens replace the Host rule. */
#pragma once

#include "fitd/base/text.h"
#include "head.h"
#include "tokens.h"

typedef struct {
    GPtrArray *origins; /* as browsers send them */
    GPtrArray *hosts;   /* without ports */
    Tokens *tokens;     /* NULL if none are needed */
    bool encrypted;
} Access;

/* Start from {0}, and clear it even after a failure. */
bool access_init(Access *access, const HttpConfig *config, Error *err);
void access_clear(Access *access);

/* The Host and Origin rules. */
bool access_check(const Access *access, const Head *head, Error *err);

/* The widest scope that is open to the caller. */
HttpScope access_scope(const Access *access, const Head *head);

/* Whether pages of this other origin, which may be NULL, are to be shown our replies. */
bool access_shares_with(const Access *access, const char *origin);
