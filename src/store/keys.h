/* The step of a transaction, on either file, that records its idempotency key. */
#pragma once

#include "fitd/store/idempotency.h"
#include "sql.h"

/* `id` takes the place of the record's. A record with no key is not stored. */
bool key_insert(Transaction *tx, const KeyRecord *record, int64_t id, Error *err);
