#include "target.h"

/* query_hide_separators replaces & with this, which no request line can contain. */
#define SEPARATOR "\n"

static bool unescape_in_place(char *text, Error *err)
{
    if (strchr(text, '%')) {
        g_autofree char *plain = g_uri_unescape_string(text, NULL);
        if (!plain)
            return fail(err, ERR_MALFORMED, NULL,
                        "\"%.*s\" in the URL has %%00 or a broken escape; write a percent sign as "
                        "%%25",
                        TEXT_EXCERPT(text_of(text)));
        memcpy(text, plain, strlen(plain) + 1);
    }
    if (!g_utf8_validate(text, -1, NULL))
        return fail(err, ERR_MALFORMED, NULL,
                    "the URL has bytes that are not UTF-8; encode its text as UTF-8");
    return true;
}

bool target_take_authority(char **target, const char **host, Error *err)
{
    char *text = *target;
    if (g_ascii_strncasecmp(text, "http://", strlen("http://")) != 0 &&
        g_ascii_strncasecmp(text, "https://", strlen("https://")) != 0)
        return true;
    char *authority = strchr(text, '/') + strlen("//");
    size_t length = strcspn(authority, "/");
    if (length == 0 || *authority == ':' || memchr(authority, '@', length))
        return fail(err, ERR_MALFORMED, NULL,
                    "the request's target must name a host, with no user or password");

    /* Moving the authority over the scheme makes room for its end, and for a path of "/". */
    memmove(text, authority, length);
    text[length] = '\0';
    char *path = authority + length;
    if (!*path)
        *--path = '/';
    *host = text;
    *target = path;
    return true;
}

bool path_split(char *text, Path *out, Error *err)
{
    if (text[0] != '/')
        return fail(
            err, ERR_MALFORMED, NULL,
            "the request's target must be a path that starts with /, or an http or https URL");
    Path path = {0};
    for (char *rest = text + 1; rest; path.count++) {
        char *segment = strsep(&rest, "/");
        TRY(unescape_in_place(segment, err));
        if (path.count < PATH_MAX_SEGMENTS)
            path.segments[path.count] = segment;
    }
    *out = path;
    return true;
}

/* Returns the pattern past its first segment, or NULL if that is not `segment`. */
static const char *skip_literal(const char *pattern, const char *segment)
{
    for (; *pattern && *pattern != '/'; pattern++, segment++)
        if (*pattern != *segment)
            return NULL;
    return *segment ? NULL : pattern;
}

static bool matches(const char *pattern, const Path *path, const char *captures[HTTP_MAX_CAPTURES])
{
    if (path->count > PATH_MAX_SEGMENTS)
        return false;
    const char *found[HTTP_MAX_CAPTURES] = {0};
    size_t captured = 0;
    for (size_t i = 0; i < path->count; i++) {
        const char *segment = path->segments[i];
        if (*pattern++ != '/')
            return false;
        if (*pattern == '{' && *segment && captured < HTTP_MAX_CAPTURES) {
            found[captured++] = segment;
            pattern = strchrnul(pattern, '/');
        } else {
            pattern = skip_literal(pattern, segment);
            if (!pattern)
                return false;
        }
    }
    if (*pattern)
        return false;
    memcpy(captures, found, sizeof found);
    return true;
}

const HttpRoute *route_find(const HttpRoute *routes, const char *method, const Path *path,
                            const char *captures[HTTP_MAX_CAPTURES])
{
    if (strcmp(method, "HEAD") == 0)
        method = "GET";
    for (const HttpRoute *route = routes; route->method; route++)
        if (strcmp(route->method, method) == 0 && matches(route->path, path, captures))
            return route;
    return NULL;
}

char *route_methods(const HttpRoute *routes, const Path *path)
{
    static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"};
    g_autoptr(GString) list = g_string_new("");
    const char *captures[HTTP_MAX_CAPTURES];
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (route_find(routes, methods[i], path, captures))
            g_string_append_printf(list, "%s, ", methods[i]);
    return list->len ? g_strconcat(list->str, "OPTIONS", NULL) : NULL;
}

char *route_hint(const HttpRoute *routes, const Path *path)
{
    g_autoptr(GPtrArray) endings = g_ptr_array_new(); /* that would make a route of the path */
    size_t last = MIN(path->count, PATH_MAX_SEGMENTS) - 1;
    for (const HttpRoute *route = routes; route->method; route++) {
        const char *captures[HTTP_MAX_CAPTURES], *ending = strrchr(route->path, '/') + 1;
        Path corrected = *path;
        corrected.segments[last] = ending;
        if (g_ascii_isalpha(*ending) && matches(route->path, &corrected, captures) &&
            !g_ptr_array_find_with_equal_func(endings, ending, g_str_equal, NULL))
            g_ptr_array_add(endings, (char *)ending);
    }
    if (endings->len == 0 || path->count == 1)
        return g_strdup("/openapi.json lists the paths, such as /v1/models/NAME/predict");
    g_autofree char *hint = names_hint((Names){(const char *const *)endings->pdata, endings->len},
                                       path->segments[last]);
    return g_strconcat("for its last part, ", hint, NULL);
}

void *query_hide_separators(void *context G_GNUC_UNUSED, const char *target,
                            struct MHD_Connection *connection G_GNUC_UNUSED)
{
    char *query = target ? strchr(target, '?') : NULL;
    if (query)
        g_strdelimit(query, "&", *SEPARATOR);
    return NULL;
}

static bool add_parameter(cJSON *query, char *text, Error *err)
{
    char *value = text, *name = strsep(&value, "=");
    TRY(unescape_in_place(name, err));
    if (value)
        TRY(unescape_in_place(value, err));
    if (cJSON_GetObjectItemCaseSensitive(query, name))
        return fail(err, ERR_MALFORMED, name,
                    "the query gives \"%.*s\" twice; give it once, and join a list with commas",
                    TEXT_EXCERPT(text_of(name)));
    if (!cJSON_AddStringToObject(query, name, value ? value : "true"))
        g_error("out of memory");
    return true;
}

static bool add_parameters(cJSON *query, char *text, Error *err)
{
    for (size_t count = 0; text;) {
        char *parameter = strsep(&text, SEPARATOR);
        if (!*parameter)
            continue;
        if (++count > MAX_QUERY_PARAMETERS)
            return fail(err, ERR_MALFORMED, NULL,
                        "the query has more than %d parameters; send rows in the body",
                        MAX_QUERY_PARAMETERS);
        TRY(add_parameter(query, parameter, err));
    }
    return true;
}

/* The library has taken the whole query for one parameter, and cut it at the first "=". */
static enum MHD_Result rejoin_query(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                    const char *name, const char *value)
{
    *(char **)context = g_strjoin("=", name, value, NULL);
    return MHD_NO;
}

bool query_read(struct MHD_Connection *connection, cJSON **out, Error *err)
{
    g_autofree char *text = NULL;
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, rejoin_query, &text);
    g_autoptr(cJSON) query = text && text[strspn(text, SEPARATOR)] ? cJSON_CreateObject() : NULL;
    TRY(add_parameters(query, text, err));
    *out = g_steal_pointer(&query);
    return true;
}
