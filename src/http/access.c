#include "access.h"

#include <arpa/inet.h>

enum { HOST_NAME_SIZE = 256 };

/* Copies out the NAME of NAME or NAME:PORT. An IPv6 address keeps its brackets. */
static bool split_host(const char *host, char name[HOST_NAME_SIZE])
{
    const char *bracket = host[0] == '[' ? strchr(host, ']') : NULL;
    size_t length = bracket ? (size_t)(bracket + 1 - host) : strcspn(host, ":");
    const char *rest = host + length;
    if (*rest == ':')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (*rest || length == 0 || length >= HOST_NAME_SIZE)
        return false;
    memcpy(name, host, length);
    name[length] = '\0';
    return true;
}

static bool is_ip_literal(const char *name)
{
    struct in6_addr address;
    if (name[0] != '[')
        return inet_pton(AF_INET, name, &address) == 1;
    if (!g_str_has_suffix(name, "]"))
        return false;
    g_autofree char *inner = g_strndup(name + 1, strlen(name) - 2);
    return inet_pton(AF_INET6, inner, &address) == 1;
}

static bool is_listed(const GPtrArray *list, const char *name)
{
    for (size_t i = 0; i < list->len; i++)
        if (g_ascii_strcasecmp(list->pdata[i], name) == 0)
            return true;
    return false;
}

/* A browser leaves out the default port and the final slash, which people copy in. */
static bool add_origin(AccessRules *access, const char *origin, Error *err)
{
    g_autoptr(GUri) uri = g_uri_parse(origin, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || strchr(host, '*') || strlen(g_uri_get_path(uri)) > 1)
        return fail(err, ERR_INVALID, "cors-origins",
                    "\"%s\" in cors-origins is not an origin; name each in full and without a "
                    "path, such as https://app.example.com or http://localhost:3000",
                    origin);
    char *normal = g_uri_join(G_URI_FLAGS_SCHEME_NORMALIZE, g_uri_get_scheme(uri), NULL, host,
                              g_uri_get_port(uri), "/", NULL, NULL);
    *strrchr(normal, '/') = '\0';
    g_ptr_array_add(access->origins, normal);
    return true;
}

static bool add_host(AccessRules *access, const char *host, Error *err)
{
    char name[HOST_NAME_SIZE];
    if (!split_host(host, name) || strpbrk(name, "*/ "))
        return fail(err, ERR_INVALID, "allowed-hosts",
                    "\"%s\" in allowed-hosts is not a host name; name each in full, such as "
                    "ml.example.com",
                    host);
    g_ptr_array_add(access->hosts, g_strdup(name));
    return true;
}

bool access_init(AccessRules *access, const HttpConfig *config, Error *err)
{
    access->encrypted = config->tls_cert != NULL;
    access->origins = g_ptr_array_new_with_free_func(g_free);
    access->hosts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(access->hosts, g_strdup("localhost"));
    for (size_t i = 0; i < config->cors_origins.count; i++)
        TRY(add_origin(access, config->cors_origins.items[i], err));
    for (size_t i = 0; i < config->allowed_hosts.count; i++)
        TRY(add_host(access, config->allowed_hosts.items[i], err));
    return !config->token_file || tokens_open(config->token_file, &access->tokens, err);
}

void access_clear(AccessRules *access)
{
    g_ptr_array_unref(access->origins);
    g_ptr_array_unref(access->hosts);
    g_clear_pointer(&access->tokens, tokens_free);
}

static bool is_allowed_host(const AccessRules *access, const char *host)
{
    char name[HOST_NAME_SIZE];
    return split_host(host, name) && (is_ip_literal(name) || is_listed(access->hosts, name));
}

/* Without TLS of our own the scheme may still be https, behind a proxy that terminates TLS. */
static bool is_own_origin(const AccessRules *access, const RequestHead *head)
{
    bool plain = !access->encrypted && g_str_has_prefix(head->origin, "http://");
    if (!plain && !g_str_has_prefix(head->origin, "https://"))
        return false;
    const char *authority = strchr(head->origin, '/') + strlen("//");
    return head->host && g_ascii_strcasecmp(authority, head->host) == 0;
}

bool access_allows_origin(const AccessRules *access, const char *origin)
{
    return origin && is_listed(access->origins, origin);
}

bool access_check(const AccessRules *access, const RequestHead *head, Error *err)
{
    if (!access->tokens && head->host && !is_allowed_host(access, head->host))
        return fail(err, ERR_FORBIDDEN, NULL,
                    "the host \"%.*s\" is not allowed; call localhost, or add the name to the "
                    "allowed-hosts setting",
                    TEXT_EXCERPT(text_of(head->host)));
    if (head->origin && !is_own_origin(access, head) && !access_allows_origin(access, head->origin))
        return fail(err, ERR_FORBIDDEN, NULL,
                    "pages from \"%.*s\" may not call this server; add the origin to the "
                    "cors-origins setting",
                    TEXT_EXCERPT(text_of(head->origin)));
    return true;
}

Grant access_grant(const AccessRules *access, const RequestHead *head)
{
    return access->tokens ? tokens_find(access->tokens, head->authorization)
                          : (Grant){.scope = HTTP_ADMIN};
}
