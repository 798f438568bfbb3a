/* The insertion of a version, which both an import and a job's success need. */
#pragma once

#include "fitd/store/models.h"
#include "sql.h"

/* Stands in for a summary, so that one damaged row does not hide the rest of a list. */
#define DAMAGED_SUMMARY "{\"damaged\":true}"

/* Gives the record's model its next version, which holds the blob. */
bool version_insert(Transaction *tx, const VersionRecord *record, int64_t blob, bool promoted,
                    int64_t *version, Error *err);
