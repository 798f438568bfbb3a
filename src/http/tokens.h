/* Bearer tokens, from a file with a line for each:
 *
 *     SCOPE TOKEN [name=NAME] [models=PATTERNS] [datasets=PATTERNS]
 *
 * No message quotes the file or a
 * caller's token, for any part of either may be a secret. */
#pragma once

#include "fitd/http/http.h"

typedef struct Tokens Tokens;

/* What a token allows. The strings are interned and never freed, so a call may keep them while the
 * file is read again. */
typedef struct {
    HttpScope scope;
    const char *name;
    NamePatterns patterns;
} Grant;

/* Fails unless every line is sound and there is a token. The path must outlive the result. */
bool tokens_open(const char *path, Tokens **out, Error *err);
void tokens_free(Tokens *tokens);

/* Safe while other threads call tokens_find. On failure nothing changes. */
bool tokens_reload(Tokens *tokens, Error *err);

/* The grant of the token in an Authorization header, which may be NULL. Without a known token, its
 * scope is HTTP_PUBLIC. */
Grant tokens_find(Tokens *tokens, const char *authorization);

/* The scope's name in the token file. HTTP_PUBLIC has no name. */
const char *scope_name(HttpScope scope);
