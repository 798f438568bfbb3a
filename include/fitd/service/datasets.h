/* Named tables. Replacing or deleting one does not disturb those who are using it. */
#pragma once

#include "fitd/service/idempotency.h"
#include "fitd/table/read.h"

/* A table and the warnings from reading it. {0} is empty. */
typedef struct {
    Table *table;
    Warnings warnings;

    /* datasets_open sets these. The stored rows are not deleted until the Dataset is cleared. */
    Service *service;
    int64_t generation;
} Dataset;

/* Loads a data set into `out`, which must be {0}. */
bool datasets_open(Service *service, const char *name, Dataset *out, Error *err);
void dataset_clear(Dataset *dataset);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dataset, dataset_clear)

/* Stores the table under the name, and writes what datasets_write would. */
bool datasets_put(Service *service, const char *name, const Dataset *dataset, bool *replaced,
                  Writer *out, Error *err);

/* Adds all of the upload's rows or none, and writes what datasets_write would. If the claim is a
 * repeat, it adds nothing and writes the first call's reply. */
bool datasets_append(Service *service, const char *name, const Upload *upload,
                     const IdempotencyClaim *claim, Writer *out, Error *err);
bool datasets_delete(Service *service, const char *name, Error *err);

/* {name, rows, columns, warnings} */
bool datasets_write(Service *service, const char *name, Writer *out, Error *err);

/* {datasets, total} */
bool datasets_write_list(Service *service, Page page, Writer *out, Error *err);

/* Counts the cells without loading them. It gives 0 if it cannot tell. */
size_t dataset_cells(Service *service, const char *name);
