/* Lets a caller repeat a request whose reply was lost, without repeating its change. */
#pragma once

#include "fitd/base/arena.h"
#include "fitd/service/service.h"

/* One call's exclusive use of an idempotency key. {0} stands for a call with no key. */
typedef struct {
    Service *service;
    const char *key, *fingerprint;

    /* If an earlier call made the change, these hold what that call stored with the key. */
    bool is_repeat;
    int64_t id;
    const char *reply;

    Arena arena;
} IdempotencyClaim;

/* Claims the key, first waiting for any other call that holds it. Fails with ERR_INVALID if the
 * key was used for a request with another fingerprint. `claim` must be {0}; clear it whether or
 * not this succeeds. Each caller has keys of its own; `caller` is NULL without tokens. */
bool idempotency_claim(Service *service, const char *caller, const char *key,
                       const char *fingerprint, IdempotencyClaim *claim, Error *err);
void idempotency_claim_clear(IdempotencyClaim *claim);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IdempotencyClaim, idempotency_claim_clear)
