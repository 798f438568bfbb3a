/* A version as one file, to move it between servers. The file is the model's stored form. */
#pragma once

#include "fitd/model/recipe.h"
#include "fitd/service/idempotency.h"
#include "fitd/service/models.h"

bool transfer_export(const LoadedModel *loaded, Buffer *file, Error *err);

/* Makes the file the next version of `name`, and writes its model document with `promoted` and
 * `promotion`. ERR_INVALID unless the file is whole and sound. `promote` is not if_better.
 * A repeat stores nothing, and writes what the first call did. */
bool transfer_import(Service *service, const char *name, Text file, PromotionMode promote,
                     const IdempotencyClaim *claim, int64_t *version, Writer *out, Error *err);
