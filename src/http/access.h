/* Who may call. A loopback port is within reach of every page in the user's browser: the Origin
 * rule stops a page that calls it directly, and the Host rule one that points its own domain name
 * at 127.0.0.1 (DNS rebinding). Such a page has no token, so tokens replace the Host rule. */
#pragma once

#include "head.h"
#include "tokens.h"

typedef struct {
    GPtrArray *origins; /* as browsers send them */
    GPtrArray *hosts;   /* without ports */
    Tokens *tokens;     /* NULL if none are needed */
    bool encrypted;
} AccessRules;

/* Start from {0}, and clear it even after a failure. */
bool access_init(AccessRules *access, const HttpConfig *config, Error *err);
void access_clear(AccessRules *access);

/* Applies the Host and Origin rules. */
bool access_check(const AccessRules *access, const RequestHead *head, Error *err);

/* What is open to the caller. */
Grant access_grant(const AccessRules *access, const RequestHead *head);

/* Whether cors-origins lets pages of this origin read our replies. `origin` may be NULL. */
bool access_allows_origin(const AccessRules *access, const char *origin);
