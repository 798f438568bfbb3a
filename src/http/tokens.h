/* Bearer tokens, from a file with a line of SCOPE TOKEN for each. No message quotes the file or a
 * caller's token, for any part of either may be a secret. */
#pragma once

#include "fitd/http/http.h"

typedef struct Tokens Tokens;

/* Fails unless every line is sound and there is a token. The path must outlive the result. */
bool tokens_open(const char *path, Tokens **out, Error *err);
void tokens_free(Tokens *tokens);

/* Safe while other threads call tokens_grant. On failure nothing changes. */
bool tokens_reload(Tokens *tokens, Error *err);

/* The scope of the token in an Authorization header, which may be NULL; else HTTP_PUBLIC. */
HttpScope tokens_grant(Tokens *tokens, const char *authorization);

/* As the file spells it. HTTP_PUBLIC has no name. */
const char *scope_name(HttpScope scope);
