/* Checks and copies a data folder that another process may be writing to, and changes nothing in
 * it. */
#pragma once

#include "fitd/store/datasets.h"
#include "fitd/store/models.h"

/* The store cannot interpret blobs, so the caller supplies the checks of them. */
typedef struct {
    bool (*version)(Source bytes, void *version_record, Error *err);
    bool (*generation)(Source bytes, void *dataset_record, Error *err);
    bool (*summary)(const DatasetRecord *record, Error *err);
    bool (*segment)(Source bytes, SegmentPart part, size_t rows, Error *err);
} BlobChecks;

typedef struct {
    size_t versions, datasets; /* that passed */
    size_t faults;             /* each of which has been logged */
    size_t unchecked;          /* too large for the memory limit; these are logged too */
} CheckCounts;

CheckCounts store_check(const char *folder, const BlobChecks *checks);

/* `destination` is a canonical path, which must be absent or an empty folder. The copy takes
 * that name only when it is complete, checked and on disk. A damaged copy fails with
 * ERR_DAMAGED, and is kept under another name because most of it may still be usable. A copy
 * with parts too large to check takes the name, and fails with ERR_MEMORY. */
bool store_backup(const char *folder, const char *destination, const BlobChecks *checks,
                  Error *err);
