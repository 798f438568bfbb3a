#include "fitd/service/idempotency.h"

#include "parts.h"

static void hold(Service *service, const char *key)
{
    LOCK_SCOPE(&service->keys_lock);
    while (g_hash_table_contains(service->held_keys, key))
        pthread_cond_wait(&service->key_released, &service->keys_lock);
    g_hash_table_add(service->held_keys, (char *)key);
}

static void release(Service *service, const char *key)
{
    LOCK_SCOPE(&service->keys_lock);
    g_hash_table_remove(service->held_keys, key);
    pthread_cond_broadcast(&service->key_released);
}

bool key_claim(Service *service, const char *key, const char *fingerprint, KeyClaim *empty,
               Error *err)
{
    TRY(empty->key = arena_text(&empty->arena, text_of(key), err));
    TRY(empty->fingerprint = arena_text(&empty->arena, text_of(fingerprint), err));
    hold(service, empty->key);
    empty->service = service;

    const KeyRecord *first;
    TRY(store_check_files(service->store, err)); /* a repeat, too, says that the change is safe */
    TRY(store_find_key(service->store, key, &empty->arena, &first, err));
    if (!first)
        return true;
    if (!g_str_equal(first->fingerprint, fingerprint))
        return fail(err, ERR_INVALID, "Idempotency-Key",
                    "the Idempotency-Key \"%s\" was used for a different request; repeat that "
                    "request unchanged, or give this one a new key",
                    key);
    empty->is_repeat = true;
    empty->id = first->id;
    empty->reply = first->reply;
    return true;
}

void key_claim_clear(KeyClaim *claim)
{
    if (claim->service)
        release(claim->service, claim->key);
    arena_clear(&claim->arena);
    *claim = (KeyClaim){0};
}
