#include "primary_client.h"

#include <curl/curl.h>

enum { CONNECT_SECONDS = 5, STALL_SECONDS = 60, KEPT_REPLY_BYTES = 1024 };

typedef struct curl_slist HeaderList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderList, curl_slist_free_all)

struct PrimaryClient {
    const char *url, *token_file;
    CURL *curl; /* keeps its connection between requests */
    GString *reply;
    char error[CURL_ERROR_SIZE];
};

/* The file holds a token alone, or the line that `fitd token` prints, which begins SCOPE TOKEN. It
 * is read for each request, so that a token can be replaced without a restart. */
static bool read_token(const char *path, char **out, Error *err)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error))
        return fail(err, ERR_INVALID, "primary-token-file", "cannot read primary-token-file: %s",
                    error->message);
    char *first = g_strstrip(text), *rest = first + strcspn(first, " \t\r\n");
    const char *token = *rest == ' ' || *rest == '\t' ? rest + strspn(rest, " \t") : first;
    *out = g_strndup(token, strcspn(token, " \t\r\n"));
    return true;
}

static size_t keep_reply(char *bytes, size_t size G_GNUC_UNUSED, size_t count, void *context)
{
    GString *reply = context;
    g_string_append_len(reply, bytes, (gssize)MIN(count, KEPT_REPLY_BYTES - reply->len));
    return count;
}

static int must_give_up(void *stopping, curl_off_t to_get G_GNUC_UNUSED,
                        curl_off_t got G_GNUC_UNUSED, curl_off_t to_send G_GNUC_UNUSED,
                        curl_off_t sent G_GNUC_UNUSED)
{
    return *(const atomic_bool *)stopping;
}

bool primary_client_new(const char *url, const char *token_file, const atomic_bool *stopping,
                        PrimaryClient **out, Error *err)
{
    g_autofree char *token = NULL;
    TRY(!token_file || read_token(token_file, &token, err));
    CURL *curl = curl_easy_init();
    if (!curl)
        return fail(err, ERR_UNAVAILABLE, "primary-url", "libcurl cannot start");
    PrimaryClient *client = g_new(PrimaryClient, 1);
    *client = (PrimaryClient){
        .url = url, .token_file = token_file, .curl = curl, .reply = g_string_new(NULL)};

    /* The rows and the token go to the primary and nowhere else. libcurl follows no redirect unless
     * it is asked to, but it would take a proxy from the environment. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, client->reply);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, must_give_up);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, stopping);
    *out = client;
    return true;
}

void primary_client_free(PrimaryClient *client)
{
    curl_easy_cleanup(client->curl);
    g_string_free(client->reply, true);
    g_free(client);
}

/* Only fitd's own verdict on the request drops it. A wrong token or address can be mended. */
static PostResult result_of(long status, const char *reply)
{
    bool is_fitd_error = g_str_has_prefix(reply, "{\"error\":");
    if (status / 100 == 2)
        return POST_ACCEPTED;
    if (status == 403 || status == 500)
        return POST_MODEL_WAITS;
    if (status == 401 || status == 408 || status == 429 || strstr(reply, "\"code\":\"read_only\""))
        return POST_ALL_WAIT;
    return status == 413 || (status / 100 == 4 && is_fitd_error) ? POST_REFUSED : POST_ALL_WAIT;
}

static HeaderList *add_header(HeaderList *headers, const char *start, const char *value)
{
    g_autofree char *line = g_strconcat(start, value, NULL);
    return curl_slist_append(headers, line);
}

PostResult primary_client_post(PrimaryClient *client, const SpoolRecord *request, Error *why)
{
    g_autofree char *token = NULL;
    if (client->token_file && !read_token(client->token_file, &token, why))
        return POST_ALL_WAIT;
    g_autoptr(HeaderList) headers = add_header(NULL, "Content-Type: ", request->media_type);
    headers = add_header(headers, "Idempotency-Key: ", request->key);
    if (token && *token)
        headers = add_header(headers, "Authorization: Bearer ", token);
    g_autofree char *url = g_build_path("/", client->url, request->path, NULL);

    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.bytes);
    g_string_truncate(client->reply, 0);
    CURLcode code = curl_easy_perform(curl);
    if (code != CURLE_OK) {
        error_set(why, ERR_UNAVAILABLE, NULL, 0, NULL, "%s",
                  *client->error ? client->error : curl_easy_strerror(code));
        return POST_ALL_WAIT;
    }
    long status;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    g_autofree char *reply = g_utf8_make_valid(client->reply->str, -1);
    error_set(why, ERR_UNAVAILABLE, NULL, 0, NULL, "%s answered %ld %s", request->path, status,
              g_strchomp(reply));
    return result_of(status, reply);
}
