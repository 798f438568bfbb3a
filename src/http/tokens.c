#include "tokens.h"

#include "fitd/base/log.h"

#include <errno.h>
#include <pthread.h>
#include <sys/random.h>

enum {
    MAX_TOKEN_LENGTH = 255,
    MIN_SAFE_TOKEN_LENGTH = 16,
    MIN_HASHED_TOKEN_LENGTH = 32,
    NEW_TOKEN_BYTES = 32,
};

#define BLANKS " \t\r"
#define SCOPES "admin, train, read or predict"
#define NAME_SYNTAX "^[A-Za-z0-9][\\w.@-]{0,63}\\z"
#define NAME_RULE "1 to 64 letters, digits and . _ - @ that start with a letter or digit"
#define PATTERNS_SYNTAX "^[\\w.*?-]+(,[\\w.*?-]+)*\\z"
#define PATTERNS_RULE "names with * or ? as wildcards, joined by commas"

/* A token's characters, padded with zeros, to be compared a word at a time. */
typedef struct {
    uint64_t words[MAX_TOKEN_LENGTH / sizeof(uint64_t) + 1];
} Secret;

typedef struct {
    Secret secret;
    Grant grant;
} Token;

struct Tokens {
    const char *path;
    pthread_rwlock_t lock;
    GArray *list; /* of Token */
};

static const Grant no_grant = {HTTP_PUBLIC, NULL, {"", ""}};

static const char *const scope_names[HTTP_PUBLIC] = {[HTTP_ADMIN] = "admin",
                                                     [HTTP_TRAIN] = "train",
                                                     [HTTP_READ] = "read",
                                                     [HTTP_PREDICT] = "predict"};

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

static Secret secret_of(const char *text, size_t length)
{
    Secret secret = {0};
    memcpy(secret.words, text, length);
    return secret;
}

/* Compares in constant time: every token is compared in full, so the time depends on the
 * candidate's length and not on how much of it is right. The terminator is compared too, so a
 * prefix of a token does not match. */
static const Grant *grant_of(const GArray *list, const char *text, size_t length)
{
    const Secret candidate = secret_of(text, length);
    const Grant *grant = &no_grant;
    for (size_t i = 0; i < list->len; i++) {
        const Token *token = &g_array_index(list, Token, i);
        uint64_t difference = 0;
        for (size_t at = 0; at <= length / sizeof(uint64_t); at++)
            difference |= token->secret.words[at] ^ candidate.words[at];
        grant = difference ? grant : &token->grant;
    }
    return grant;
}

static bool is_visible_ascii(const char *text)
{
    while (g_ascii_isgraph(*text))
        text++;
    return !*text;
}

static bool is_absent_or_like(const char *text, const char *syntax)
{
    return !text || (is_visible_ascii(text) && g_regex_match_simple(syntax, text, 0, 0));
}

/* Returns what is wrong with the name or the patterns, or NULL. */
static const char *check_options(const Grant *grant)
{
    if (!is_absent_or_like(grant->name, NAME_SYNTAX))
        return "has a name that is not " NAME_RULE;
    if (!is_absent_or_like(grant->patterns.models, PATTERNS_SYNTAX))
        return "has models that are not " PATTERNS_RULE;
    if (!is_absent_or_like(grant->patterns.datasets, PATTERNS_SYNTAX))
        return "has datasets that are not " PATTERNS_RULE;
    return NULL;
}

/* Reads the KEY=VALUE words that follow the token. Returns what is wrong with them, or NULL. */
static const char *read_options(char *rest, Grant *grant)
{
    for (char *value; (value = strtok_r(NULL, BLANKS, &rest)) && *value != '#';) {
        const char *key = strsep(&value, "=");
        const char **option = g_str_equal(key, "name")       ? &grant->name
                              : g_str_equal(key, "models")   ? &grant->patterns.models
                              : g_str_equal(key, "datasets") ? &grant->patterns.datasets
                                                             : NULL;
        if (!option || !value)
            return "has more than a scope and a token, with name=, models= or datasets=";
        if (*option)
            return "gives an option twice";
        *option = g_intern_string(value);
    }
    return check_options(grant);
}

/* A hash tells unnamed tokens apart, and stays the same when the file is edited. A hash of a short
 * token would let its readers test guesses, so such a token is named by its scope alone. */
static const char *default_name(HttpScope scope, const char *secret)
{
    if (strlen(secret) < MIN_HASHED_TOKEN_LENGTH)
        return g_intern_string(scope_name(scope));
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    g_autofree char *name = g_strdup_printf("%s-%.8s", scope_name(scope), hash);
    return g_intern_string(name);
}

/* A token that is confined in one kind of name has none of the other kind unless its line says so.
 * An option that was forgotten then opens nothing. */
static void apply_defaults(Grant *grant, const char *secret)
{
    NamePatterns *patterns = &grant->patterns;
    if (!patterns_allow_all(*patterns)) {
        patterns->models = patterns->models ? patterns->models : g_intern_string("");
        patterns->datasets = patterns->datasets ? patterns->datasets : g_intern_string("");
    }
    if (!grant->name)
        grant->name = default_name(grant->scope, secret);
}

/* Interned strings are equal only if their addresses are. */
static bool grants_equal(const Grant *a, const Grant *b)
{
    return a->scope == b->scope && a->name == b->name && a->patterns.models == b->patterns.models &&
           a->patterns.datasets == b->patterns.datasets;
}

/* Returns what is wrong with the line, or NULL. A word that opens with # starts a comment. */
static const char *add_line(GArray *list, char *line)
{
    char *rest;
    const char *scope = strtok_r(line, BLANKS, &rest);
    if (!scope || *scope == '#')
        return NULL;
    const char *secret = strtok_r(NULL, BLANKS, &rest);
    Token token = {.grant.scope = scope_named(scope)};
    if (token.grant.scope == HTTP_PUBLIC)
        return "does not start with " SCOPES;
    /* Taking an option for the token would let anyone in who could guess that option. */
    if (!secret || *secret == '#' ||
        g_regex_match_simple("^(name|models|datasets)=", secret, G_REGEX_RAW, 0))
        return "has no token";
    const char *fault = read_options(rest, &token.grant);
    if (fault)
        return fault;
    size_t length = strlen(secret);
    if (length > MAX_TOKEN_LENGTH || !is_visible_ascii(secret))
        return "has a token that is not ASCII, or is longer than 255 characters";
    token.secret = secret_of(secret, length);
    apply_defaults(&token.grant, secret);
    const Grant *earlier = grant_of(list, secret, length);
    if (earlier->scope != HTTP_PUBLIC && !grants_equal(earlier, &token.grant))
        return "gives an earlier token another scope, name or patterns";
    if (length < MIN_SAFE_TOKEN_LENGTH)
        log_event(LOG_WARNING, "a token is short enough to guess; make one with `fitd token %s`",
                  scope_name(token.grant.scope));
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

Grant tokens_find(Tokens *tokens, const char *authorization)
{
    static const char scheme[] = "Bearer ";
    if (!authorization || g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return no_grant;
    const char *candidate = authorization + strlen(scheme);
    candidate += strspn(candidate, BLANKS);
    size_t length = strcspn(candidate, BLANKS);
    const char *rest = candidate + length;
    if (length > MAX_TOKEN_LENGTH || rest[strspn(rest, BLANKS)])
        return no_grant;

    pthread_rwlock_rdlock(&tokens->lock);
    Grant grant = *grant_of(tokens->list, candidate, length);
    pthread_rwlock_unlock(&tokens->lock);
    return grant;
}

bool http_token_line(const char *scope, const char *name, NamePatterns patterns, char **out,
                     Error *err)
{
    HttpScope named = scope_named(scope);
    if (named == HTTP_PUBLIC)
        return fail(err, ERR_INVALID, "scope", "\"%.*s\" is not a scope; use " SCOPES,
                    TEXT_EXCERPT(text_of(scope)));
    const char *fault = check_options(&(Grant){named, name, patterns});
    if (fault)
        return fail(err, ERR_INVALID, NULL, "the command %s", fault);
    unsigned char bytes[NEW_TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return fail(err, ERR_UNAVAILABLE, NULL, "the system gave no random bytes: %s",
                    g_strerror(errno));
    GString *line = g_string_new(scope_name(named));
    g_string_append(line, " fitd_"); /* so that scanners for leaked secrets can know it */
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(line, "%02x", bytes[i]);
    if (name)
        g_string_append_printf(line, " name=%s", name);
    if (patterns.models)
        g_string_append_printf(line, " models=%s", patterns.models);
    if (patterns.datasets)
        g_string_append_printf(line, " datasets=%s", patterns.datasets);
    *out = g_string_free(line, false);
    return true;
}
