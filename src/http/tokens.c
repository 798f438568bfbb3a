#include "tokens.h"

#include "fitd/base/log.h"

#include <errno.h>
#include <pthread.h>
#include <sys/random.h>

enum { MAX_TOKEN_LENGTH = 255, MIN_SAFE_TOKEN_LENGTH = 16, NEW_TOKEN_BYTES = 32 };

#define BLANKS " \t\r"

typedef struct {
    char secret[MAX_TOKEN_LENGTH + 1]; /* padded with zeros */
    HttpScope scope;
} Token;

struct Tokens {
    const char *path;
    pthread_rwlock_t lock;
    GArray *list; /* of Token */
};

static const char *const scope_names[HTTP_PUBLIC] = {
    [HTTP_ADMIN] = "admin", [HTTP_READ] = "read", [HTTP_PREDICT] = "predict"};

const char *scope_name(HttpScope scope)
{
    return scope_names[scope];
}

static HttpScope scope_named(const char *name)
{
    HttpScope scope = 0;
    while (scope < HTTP_PUBLIC && g_ascii_strcasecmp(name, scope_names[scope]) != 0)
        scope++;
    return scope;
}

/* Compares in constant time: every token is compared in full, so the time depends on the
 * candidate's length and not on how much of it is right. The terminator is compared too, so a
 * prefix of a token does not match. */
static HttpScope scope_of(const GArray *list, const char *candidate, size_t length)
{
    HttpScope scope = HTTP_PUBLIC;
    for (size_t i = 0; i < list->len; i++) {
        const Token *token = &g_array_index(list, Token, i);
        unsigned char difference = (unsigned char)token->secret[length];
        for (size_t at = 0; at < length; at++)
            difference |= (unsigned char)(token->secret[at] ^ candidate[at]);
        scope = difference ? scope : token->scope;
    }
    return scope;
}

static bool is_visible_ascii(const char *text)
{
    while (g_ascii_isgraph(*text))
        text++;
    return !*text;
}

/* Returns what is wrong with the line, or NULL. A word that opens with # starts a comment. */
static const char *add_line(GArray *list, char *line)
{
    char *rest;
    const char *name = strtok_r(line, BLANKS, &rest);
    if (!name || *name == '#')
        return NULL;
    const char *secret = strtok_r(NULL, BLANKS, &rest), *more = strtok_r(NULL, BLANKS, &rest);
    Token token = {.scope = scope_named(name)};
    if (token.scope == HTTP_PUBLIC)
        return "does not start with admin, read or predict";
    if (!secret || *secret == '#')
        return "has no token";
    if (more && *more != '#')
        return "has more than a scope and a token";
    size_t length = g_strlcpy(token.secret, secret, sizeof token.secret);
    if (length > MAX_TOKEN_LENGTH || !is_visible_ascii(secret))
        return "has a token that is not ASCII, or is longer than 255 characters";
    HttpScope earlier = scope_of(list, secret, length);
    if (earlier != HTTP_PUBLIC && earlier != token.scope)
        return "gives an earlier token another scope";
    if (length < MIN_SAFE_TOKEN_LENGTH)
        log_event(LOG_WARNING, "a token is short enough to guess; make one with `fitd token %s`",
                  scope_name(token.scope));
    g_array_append_val(list, token);
    return NULL;
}

bool tokens_reload(Tokens *tokens, Error *err)
{
    const char *path = tokens->path;
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, &cause))
        return fail(err, ERR_INVALID, "token-file", "cannot read token-file: %s", cause->message);
    if (strlen(text) != size)
        return fail(err, ERR_INVALID, "token-file",
                    "token-file %s is not plain text; save it as UTF-8", path);

    g_autoptr(GArray) list = g_array_new(false, false, sizeof(Token));
    char *rest = (char *)text_without_bom(text_of(text)).bytes;
    for (size_t line = 1; rest; line++) {
        const char *fault = add_line(list, strsep(&rest, "\n"));
        if (fault)
            return fail(err, ERR_INVALID, "token-file",
                        "line %zu of token-file %s %s; write SCOPE TOKEN, as `fitd token` does",
                        line, path, fault);
    }
    if (list->len == 0)
        return fail(err, ERR_INVALID, "token-file",
                    "token-file %s has no tokens; add the line that `fitd token admin` prints",
                    path);
    pthread_rwlock_wrlock(&tokens->lock);
    g_clear_pointer(&tokens->list, g_array_unref);
    tokens->list = g_steal_pointer(&list);
    pthread_rwlock_unlock(&tokens->lock);
    return true;
}

bool tokens_open(const char *path, Tokens **out, Error *err)
{
    g_autofree Tokens *tokens = g_new0(Tokens, 1);
    tokens->path = path;
    TRY(tokens_reload(tokens, err));
    *out = g_steal_pointer(&tokens);
    return true;
}

void tokens_free(Tokens *tokens)
{
    g_array_unref(tokens->list);
    g_free(tokens);
}

HttpScope tokens_find_scope(Tokens *tokens, const char *authorization)
{
    static const char scheme[] = "Bearer ";
    if (!authorization || g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return HTTP_PUBLIC;
    const char *candidate = authorization + strlen(scheme);
    candidate += strspn(candidate, BLANKS);
    size_t length = strcspn(candidate, BLANKS);
    const char *rest = candidate + length;
    if (length > MAX_TOKEN_LENGTH || rest[strspn(rest, BLANKS)])
        return HTTP_PUBLIC;

    pthread_rwlock_rdlock(&tokens->lock);
    HttpScope scope = scope_of(tokens->list, candidate, length);
    pthread_rwlock_unlock(&tokens->lock);
    return scope;
}

bool http_token_line(const char *scope, char **out, Error *err)
{
    HttpScope named = scope_named(scope);
    if (named == HTTP_PUBLIC)
        return fail(err, ERR_INVALID, "scope",
                    "\"%.*s\" is not a scope; use admin, read or predict",
                    TEXT_EXCERPT(text_of(scope)));
    unsigned char bytes[NEW_TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return fail(err, ERR_UNAVAILABLE, NULL, "the system gave no random bytes: %s",
                    g_strerror(errno));
    GString *line = g_string_new(scope_name(named));
    g_string_append(line, " fitd_"); /* so that scanners for leaked secrets can know it */
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(line, "%02x", bytes[i]);
    *out = g_string_free(line, false);
    return true;
}
