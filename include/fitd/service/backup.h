/* Copies and checks of a data folder, which a daemon may be using. Each loads every version and
 * data set, one at a time, and logs every fault that it finds. */
#pragma once

#include "fitd/base/error.h"

/* Makes `destination`, which must be absent or empty, a data folder with all that had been
 * acknowledged when the call began. On failure there is no copy of that name. */
bool backup_create(const char *data_dir, const char *destination, Error *err);

/* Changes nothing, and gives the counts of what it has loaded. */
bool backup_check(const char *folder, size_t *versions, size_t *datasets, Error *err);
