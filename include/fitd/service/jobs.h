/* Training jobs. Once accepted, a job ends even if the daemon is killed meanwhile.
 * The jobs of one model run in order, one at a time. */
#pragma once

#include "fitd/model/recipe.h"
#include "fitd/service/datasets.h"

/* ERR_QUEUE_FULL if a job would be refused now, which saves reading its table. */
bool jobs_have_room(Service *service, Error *err);

/* Plans the recipe, stores the rows unless they are stored already, and queues the job. The claim
 * is no repeat: one that is has the job's id already. */
bool jobs_submit(Service *service, const char *model, Recipe *recipe, const Dataset *rows,
                 const KeyClaim *claim, int64_t *id, Error *err);

/* The job is cancelled when this returns, though its thread may take a moment to notice.
 * ERR_CONFLICT if it has succeeded or failed. */
bool jobs_cancel(Service *service, int64_t id, Error *err);

typedef struct {
    bool finished, succeeded;
    ErrorKind failure; /* if it finished and did not succeed */
} JobOutcome;

bool jobs_outcome(Service *service, int64_t id, JobOutcome *out, Error *err);

/* The job's document. It holds the model's on success, and the members of the error form after
 * a failure or a cancellation. */
bool jobs_write(Service *service, int64_t id, Writer *out, Error *err);

/* {jobs, total}, newest first, with summaries of the models. `model` may be NULL for all. */
bool jobs_write_list(Service *service, const char *model, Page page, Writer *out, Error *err);
