/* The step of a transaction on models.db that jobs and models share. */
#pragma once

#include "fitd/store/models.h"
#include "sql.h"

/* Gives the record's model its next version, which holds the blob. */
bool version_insert(Transaction *tx, const VersionRecord *record, int64_t blob, bool promoted,
                    int64_t *version, Error *err);
