/* Copies a data folder that another process may be writing to. */
#pragma once

#include "fitd/base/error.h"

/* `destination` is a canonical path, absent or an empty folder. The copy takes that name only when
 * it is whole and on disk. */
bool store_backup(const char *folder, const char *destination, Error *err);
