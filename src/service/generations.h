/* Decides when a stored table, a generation, is deleted. Two things keep it alive: a data set's
 * name, which is stored, and holds, which are counted in memory. A job holds its rows from its
 * acceptance to its end, and a call holds them while it opens them. The segments that a generation
 * lists may outlive it: see segments.h.
 *
 *     upload ---------> named --- replaced or deleted ---+
 *                                                        v
 *     the rows of a job ----------------------------> unnamed --- no holds ---> deleted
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
#include "segments.h"

typedef struct Generations Generations;

Generations *generations_new(Store *store, Segments *segments);
void generations_free(Generations *generations);

/* Stores a table as one blob with no name, and holds it. */
bool generations_add(Generations *generations, const Table *table, const Warnings *warnings,
                     int64_t *id, Error *err);

/* Holds the generation that has the name; `id` is 0 if none has. */
bool generations_hold_named(Generations *generations, const char *name, int64_t *id, Error *err);
void generations_hold(Generations *generations, int64_t id);
void generations_release(Generations *generations, int64_t id);

/* Deletes a generation unless it has a name or a hold, and returns whether it did. Its segments are
 * left for a sweep. */
bool generations_drop_if_unused(Generations *generations, int64_t id);

/* Deletes a data set's name, and also its generation unless that is held. */
bool generations_remove_name(Generations *generations, const char *name, bool *found, Error *err);

/* Deletes every generation that has no name and no hold. Call it only at start, since a
 * generation that is being added briefly has neither. */
bool generations_sweep(Generations *generations, Error *err);
