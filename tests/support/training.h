/* Small models and endless jobs, for tests of the daemon itself. */
#pragma once

#include "daemon.h"

/* Trains y = slope * x and waits for it. `options` is more of the query, such as "&promote=false".
 * Returns the job. */
const cJSON *train_line(Daemon *daemon, const char *model, int slope, const char *options);

/* The slope of a model from train_line, found by predicting at x = 1. */
int slope_of(Daemon *daemon, const char *ref);

/* Each returns the path of a job that has been accepted. An endless one runs until cancelled. */
const char *submit_line(Daemon *daemon, const char *model, int slope);
const char *submit_endless(Daemon *daemon, const char *model);

/* Sends an endless job of the model "m", with a table of this size in memory, and waits for it. */
const Reply *train_endless_table(Daemon *daemon, size_t megabytes, double wait);

/* Polls until the job is in this state, and returns it. Any other final state fails the test. */
const cJSON *await_state(Daemon *daemon, const char *job, const char *state);
