/* Waiting for a job, which training and /v1/jobs share. */
#pragma once

#include "fitd/base/params.h"
#include "fitd/http/http.h"

typedef struct {
    int64_t job;
    double wait; /* in seconds */
} JobWait;

/* The query option `wait`, bound to a JobWait. */
extern const ParamTable wait_params;

/* Answers the call that submitted the job. The JobWait must be in the call's arena. */
bool answer_submission(HttpCall *call, JobWait *wait, Error *err);
