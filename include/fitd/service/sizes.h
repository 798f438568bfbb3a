/* How large stored things are, found without loading them. Each gives 0 if it cannot tell. */
#pragma once

#include "fitd/service/names.h"
#include "fitd/service/service.h"

size_t dataset_cells(Service *service, const char *name);

/* Rounded up to a whole chunk. */
size_t stored_model_bytes(Service *service, const ModelRef *ref);
