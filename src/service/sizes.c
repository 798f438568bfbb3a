#include "fitd/service/sizes.h"

#include "fitd/store/datasets.h"
#include "fitd/store/models.h"
#include "parts.h"

size_t dataset_cells(Service *service, const char *name)
{
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    Error ignored;
    if (service->config.replica ||
        !store_find_dataset(service->store, name, &arena, &record, &ignored) || !record)
        return 0;
    return saturating_mul((size_t)record->rows, (size_t)record->columns);
}

size_t stored_model_bytes(Service *service, const ModelRef *ref)
{
    int64_t bytes;
    Error ignored;
    return store_model_bytes(service->store, ref->name, ref->version, ref->alias, &bytes, &ignored)
               ? (size_t)bytes
               : 0;
}
