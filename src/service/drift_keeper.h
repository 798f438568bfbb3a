/* Makes drift counts last. They pass through three places:
 *
 *     a model's counter --collect--> the unsaved records --save--> the store
 *
 * A thread collects and saves each second. A reader collects too, and then sees the stored records
 * with the unsaved ones in their place. So it sees every call that has been answered, and neither
 * waits for a write nor needs one to succeed.
 *
 * Invariants:
 *  - A counter that has counts is held by the keeper, so unloading its model loses none.
 *  - An unsaved record holds all that the stored one does, so saving it twice does no harm.
 *  - A prediction takes no lock that is held while the store is read or written. */
#pragma once

#include "fitd/model/drift.h"
#include "fitd/service/names.h"
#include "fitd/store/drift.h"
#include "forwarder.h"

typedef struct DriftKeeper DriftKeeper;

/* On a replica, all new counts also go to the forwarder. On a primary it is NULL. */
DriftKeeper *drift_keeper_new(Store *store, Forwarder *forwarder);

/* Saves what is unsaved. The watched models must serve no more. */
void drift_keeper_free(DriftKeeper *keeper);

/* Keeps what the model counts, as that of this version. Call it before the model serves. */
void drift_keeper_watch(DriftKeeper *keeper, const ModelRef *version, const Model *model);

/* Adds counts that were made elsewhere, which must fit the version's counter. */
bool drift_keeper_add(DriftKeeper *keeper, const ModelRef *version, DriftCounter *counter,
                      int64_t day, const DriftCounts *counts, Error *err);

/* Deletes the counts of the model's versions that no longer exist. The thread does this for all
 * models each minute, so a failure is only logged. */
void drift_keeper_sweep(DriftKeeper *keeper, const char *model);

/* Lists a version's DriftRecords from one day to another, in order. With no version, it lists the
 * DRIFT_LATEST records of all, the last served first, and their counts are not to be used. */
bool drift_keeper_list(DriftKeeper *keeper, const ModelRef *version, int64_t first, int64_t last,
                       Arena *arena, Listing *out, Error *err);

/* Loads a record's counts into `out`, which must be {0}. Damaged ones are taken as none, so that
 * counting can start again. */
bool drift_record_load(const DriftRecord *record, const DriftCounter *counter, DriftCounts *out,
                       Error *err);
