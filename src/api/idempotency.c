/* The header Idempotency-Key, and what makes two requests the same. */
#include "request.h"

#include <sys/mman.h>

enum { MAX_KEY_LENGTH = 255, HASH_STEP = 1 << 20 };

/* The IETF draft puts the key in quotes, and most clients leave them out. */
static bool parse_key(const char *header, char **out, Error *err)
{
    Text key = text_trim(text_of(header));
    if (key.length >= 2 && key.bytes[0] == '"' && key.bytes[key.length - 1] == '"')
        key = (Text){key.bytes + 1, key.length - 2};
    bool valid = key.length > 0 && key.length <= MAX_KEY_LENGTH;
    for (size_t i = 0; valid && i < key.length; i++)
        valid = g_ascii_isprint(key.bytes[i]);
    if (!valid)
        return fail(err, ERR_MALFORMED, "Idempotency-Key",
                    "an Idempotency-Key is 1 to %d printable ASCII characters, such as a UUID",
                    MAX_KEY_LENGTH);
    *out = g_strndup(key.bytes, key.length);
    return true;
}

/* The terminator is hashed too, so that "ab", "c" differs from "a", "bc". */
static void hash_string(GChecksum *hash, const char *string)
{
    g_checksum_update(hash, (const guchar *)string, (gssize)strlen(string) + 1);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const cJSON *)a)->string, ((const cJSON *)b)->string);
}

/* Neither the order of the options nor the time that the caller will wait alters the change. */
static void hash_query(GChecksum *hash, const cJSON *query)
{
    g_autoptr(GSList) options = NULL;
    cJSON *option;
    cJSON_ArrayForEach (option, query)
        if (!g_str_equal(option->string, "wait"))
            options = g_slist_prepend(options, option);
    options = g_slist_sort(options, by_name);
    for (const GSList *link = options; link; link = link->next) {
        option = link->data;
        hash_string(hash, option->string);
        hash_string(hash, option->valuestring);
    }
    hash_string(hash, "");
}

static void hash_body(GChecksum *hash, const HttpCall *call)
{
    for (size_t done = 0; done < call->body.length; done += HASH_STEP) {
        Text part = {call->body.bytes + done, MIN(call->body.length - done, HASH_STEP)};
        g_checksum_update(hash, (const guchar *)part.bytes, (gssize)part.length);
        if (call->body_is_mapped) /* or the whole file would become resident */
            madvise((char *)part.bytes, part.length, MADV_DONTNEED);
    }
}

bool claim_idempotency_key(const HttpCall *call, IdempotencyClaim *claim, Error *err)
{
    const char *header = http_header(call, "Idempotency-Key");
    const char *type = http_header(call, "Content-Type");
    if (!header)
        return true;
    g_autofree char *key = NULL;
    TRY(parse_key(header, &key, err));

    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    hash_string(hash, call->route->path);
    hash_string(hash, call->captures[0]);
    hash_string(hash, type ? type : "");
    hash_query(hash, call->query);
    hash_body(hash, call);
    return idempotency_claim(call->app, call->caller, key, g_checksum_get_string(hash), claim, err);
}
