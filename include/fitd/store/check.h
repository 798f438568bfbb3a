/* Looks for damage in a data folder that another process may be writing to, and changes nothing. */
#pragma once

#include "fitd/store/datasets.h"
#include "fitd/store/models.h"

/* The store cannot interpret blobs, so the caller supplies the checks of them. */
typedef struct {
    bool (*version)(const VersionRecord *record, Source bytes, Error *err);
    bool (*generation)(const DatasetRecord *record, Source bytes, Error *err);
} BlobChecks;

typedef struct {
    size_t versions, datasets; /* that passed */
    size_t faults;             /* each of which has been logged */
    size_t unchecked;          /* too large for the memory limit; these are logged too */
} CheckCounts;

CheckCounts store_check(const char *folder, const BlobChecks *checks);
