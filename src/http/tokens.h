/* Bearer tokens, from a file with a line of SCOPE TOKEN for each. No message quotes the file or a
 * caller's token, for any part of either may be a secret. */
#pragma once

#include "fitd/http/http.h"

typedef struct Tokens Tokens;

/* Fails unless every line is sound and there is a token. The path must outlive the result. */
bool tokens_open(const char *path, Tokens **out, Error *err);
void tokens_free(Tokens *tokens);

/* Safe while other threads call tokens_find_scope. On failure nothing changes. */
bool tokens_reload(Tokens *tokens, Error *err);

/* The scope of the token in an Authorization header, which may be NULL; else HTTP_PUBLIC. */
HttpScope tokens_find_scope(Tokens *tokens, const char *authorization);

/* The scope's name in the token file. HTTP_PUBLIC has no name. */
const char *scope_name(HttpScope scope);
