/* Copies of a data folder. */
#pragma once

#include "fitd/base/error.h"

/* Makes `destination`, which must be absent or empty, a data folder with all that had been
 * acknowledged when the call began. A daemon may be using `data_dir`. On failure there is no copy.
 */
bool backup_create(const char *data_dir, const char *destination, Error *err);
