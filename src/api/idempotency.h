/* The header Idempotency-Key, and what makes two requests the same. */
#pragma once

#include "fitd/http/http.h"
#include "fitd/service/idempotency.h"

/* Leaves the claim empty if the call has no key. Call it before the body is dropped. */
bool claim_idempotency_key(const HttpCall *call, IdempotencyClaim *claim, Error *err);
