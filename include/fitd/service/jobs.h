/* Training jobs. Once accepted, a job ends even if the daemon is killed meanwhile.
 * The jobs of one model run in order, one at a time. */
#pragma once

#include "fitd/model/recipe.h"
#include "fitd/service/datasets.h"

typedef struct {
    const char *model;
    Recipe *recipe;
    const IdempotencyClaim *claim;

    /* The table that came with the request, or NULL if the recipe names a data set. */
    const Upload *upload;

    /* If set, it is called once the upload has been read, so that its bytes can be let go. */
    void (*release_upload)(void *context);
    void *context;

    const char *caller; /* NULL without tokens */
    const char *tags;   /* a JSON object for the new version, or NULL */
    double wait;        /* the seconds for which the caller will wait for the job to end */
} Submission;

/* Gets the rows, plans the training, stores both and queues the job. If the claim is a repeat, it
 * only gives the id of the first job. On return, the job has ended or will survive a crash. */
bool jobs_submit(Service *service, const Submission *submission, int64_t *id, Error *err);

/* Fails for a job whose model is outside the patterns, just as for one that does not exist. */
bool jobs_require_visible(Service *service, int64_t id, NamePatterns patterns, Error *err);

/* The job is cancelled when this returns, though its thread may take a moment to notice.
 * ERR_CONFLICT if it has succeeded or failed. */
bool jobs_cancel(Service *service, int64_t id, const char *caller, Error *err);

typedef struct {
    bool finished, succeeded;
    ErrorKind failure; /* if it finished and did not succeed */
} JobOutcome;

bool jobs_outcome(Service *service, int64_t id, JobOutcome *out, Error *err);

/* The job's document. It holds the model's on success, and the members of the error form after
 * a failure or a cancellation. */
bool jobs_write(Service *service, int64_t id, NamePatterns patterns, Writer *out, Error *err);

/* {jobs, total}, newest first, with summaries of the models. `model` may be NULL for all that the
 * patterns allow. */
bool jobs_write_list(Service *service, const char *model, NamePatterns patterns, Page page,
                     Writer *out, Error *err);
