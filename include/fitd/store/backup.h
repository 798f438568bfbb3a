/* Copies a data folder that another process may be writing to. */
#pragma once

#include "fitd/store/check.h"

/* `destination` is a canonical path, absent or an empty folder. The copy takes that name only when
 * it is whole, checked and on disk. One with damage is ERR_DAMAGED, and is kept under another name
 * for the sake of all that is sound in it. */
bool store_backup(const char *folder, const char *destination, const BlobChecks *checks,
                  Error *err);
