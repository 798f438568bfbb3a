/* A model's results as CSV: the kept columns, and then the results' own. */
#pragma once

#include "serving.h"

/* The reply outlasts this step, so the serving must be one that needs a worker. */
bool answer_in_csv(HttpCall *call, ServingCall *serving, Error *err);
