/* The schemas of a data folder's two databases, and the Store that holds them open. */
#pragma once

#include "database.h"
#include "disk_reserve.h"

extern const DatabaseFormat models_format, datasets_format;

struct Store {
    int folder; /* held open for its lock */
    Database *models, *datasets;
    OpenFiles *files; /* NULL on a replica */
    DiskReserve *reserve;
};
