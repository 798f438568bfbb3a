/* The two files of a data folder. */
#pragma once

#include "ballast.h"
#include "database.h"

extern const DatabaseFormat models_format, datasets_format;

struct Store {
    int folder; /* held open for its lock */
    Database *models, *datasets;
    OpenFiles *files; /* NULL on a replica */
    Ballast *ballast;
};
