/* Decides when a stored table is deleted. A generation is one stored table, which never changes.
 * Two things keep it alive: a data set's name, which is stored, and holds, which are counted in
 * memory. A job holds its rows from its acceptance to its end, and a call holds them while it
 * reads them.
 *
 *     upload ---------> named --- replaced or deleted ---+
 *                                                        v
 *     rows sent with a training request ------------> unnamed --- no holds ---> deleted
 *
 * Invariants:
 *  - A generation is deleted only when it has no name and no hold.
 *  - An unnamed generation never regains a name, and gets a new hold only from someone who
 *    already has one. So once it is unused, it stays unused.
 *  - Holds do not survive a restart. At the next start the unfinished jobs take theirs again,
 *    and generations_sweep then deletes what a crash or a failed deletion left. */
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

/* The caller must hold the generation. */
bool generations_load(Generations *generations, int64_t id, Table **table, Warnings *warnings,
                      Error *err);

/* Deletes a data set's name, and also its generation unless that is held. */
bool generations_remove_name(Generations *generations, const char *name, bool *found, Error *err);

/* Deletes every generation that has no name and no hold. Call it only at start, since a
 * generation that is being added briefly has neither. */
bool generations_sweep(Generations *generations, Error *err);
