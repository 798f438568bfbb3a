#include "fitd/service/idempotency.h"

#include "parts.h"

static void hold(Service *service, const char *key)
{
    LOCK_SCOPE(&service->keys_lock);
    while (g_hash_table_contains(service->held_keys, key))
        pthread_cond_wait(&service->key_released, &service->keys_lock);
    g_hash_table_add(service->held_keys, (char *)key);
}

bool idempotency_claim(Service *service, const char *caller, const char *key,
                       const char *fingerprint, IdempotencyClaim *claim, Error *err)
{
    /* Neither a name nor a key has a line break, so no two callers' keys can be equal. */
    TRY(claim->key = caller ? arena_printf(&claim->arena, err, "%s\n%s", caller, key)
                            : arena_text(&claim->arena, text_of(key), err));
    TRY(claim->fingerprint = arena_text(&claim->arena, text_of(fingerprint), err));
    hold(service, claim->key);
    claim->service = service;

    const IdempotencyRecord *first;
    TRY(store_check_files(service->store,
                          err)); /* a repeat also promises that the change is stored */
    TRY(store_find_key(service->store, claim->key, &claim->arena, &first, err));
    if (!first)
        return true;
    if (!g_str_equal(first->fingerprint, fingerprint))
        return fail(err, ERR_INVALID, "Idempotency-Key",
                    "the Idempotency-Key \"%s\" was used for a different request; repeat that "
                    "request unchanged, or give this one a new key",
                    key);
    claim->is_repeat = true;
    claim->id = first->id;
    claim->reply = first->reply;
    return true;
}

void idempotency_claim_clear(IdempotencyClaim *claim)
{
    if (claim->service) {
        LOCK_SCOPE(&claim->service->keys_lock);
        g_hash_table_remove(claim->service->held_keys, claim->key);
        pthread_cond_broadcast(&claim->service->key_released);
    }
    arena_clear(&claim->arena);
    *claim = (IdempotencyClaim){0};
}
