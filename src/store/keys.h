/* The step of a transaction, on either file, that records its idempotency key. */
#pragma once

#include "fitd/store/idempotency.h"
#include "sql.h"

/* Stores the record with `id` in place of its own. Does nothing if the record has no key. */
bool key_insert(Transaction *tx, const IdempotencyRecord *record, int64_t id, Error *err);
