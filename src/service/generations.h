/* Stored tables. A generation lives while a data set names it or someone holds it, as a job does
 * from its acceptance to its end. */
#pragma once

#include "fitd/store/datasets.h"
#include "fitd/table/table.h"

typedef struct Generations Generations;

Generations *generations_new(Store *store);
void generations_free(Generations *generations);

/* Stores a table and holds it. Of the record, only the name, profile and key are read; with a name
 * the table becomes that data set. */
bool generations_add(Generations *generations, DatasetRecord record, const Table *table,
                     const Warnings *warnings, int64_t *id, bool *replaced, Error *err);

/* Holds the generation that has the name; `id` is 0 if none has. */
bool generations_hold_named(Generations *generations, const char *name, int64_t *id, Error *err);
void generations_hold(Generations *generations, int64_t id);
void generations_release(Generations *generations, int64_t id);

/* The generation must be held. */
bool generations_load(Generations *generations, int64_t id, Table **table, Warnings *warnings,
                      Error *err);

bool generations_unname(Generations *generations, const char *name, bool *found, Error *err);

/* Deletes all that are neither named nor held. Call it before any are being added. */
bool generations_sweep(Generations *generations, Error *err);
