/* Copies a data folder that another process may be writing to. */
#pragma once

#include "fitd/store/check.h"

/* `destination` is a canonical path, which must be absent or an empty folder. The copy takes
 * that name only when it is complete, checked and on disk. A damaged copy fails with
 * ERR_DAMAGED, and is kept under another name because most of it may still be usable. A copy
 * with parts too large to check takes the name, and fails with ERR_MEMORY. */
bool store_backup(const char *folder, const char *destination, const BlobChecks *checks,
                  Error *err);
