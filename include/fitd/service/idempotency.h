/* Lets a caller repeat a request whose reply was lost, without repeating its change. */
#pragma once

#include "fitd/base/arena.h"
#include "fitd/service/service.h"

/* One call's hold on an idempotency key. {0} is a call that has none. */
typedef struct {
    Service *service;
    const char *key, *fingerprint;

    /* If an earlier call has made the change, what that call stored with the key. */
    bool is_repeat;
    int64_t id;
    const char *reply;

    Arena arena;
} KeyClaim;

/* Waits for any other call that holds the key. ERR_INVALID if the key was used for a request with
 * another fingerprint. Clear the claim whether or not this succeeds. */
bool key_claim(Service *service, const char *key, const char *fingerprint, KeyClaim *empty,
               Error *err);
void key_claim_clear(KeyClaim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyClaim, key_claim_clear)
