/* Says in a sentence how a model was validated, and why. */
#pragma once

#include "scoring.h"

/* Free each with g_free. */
char *describe_validation(const Scoring *scoring, Validation asked);
char *describe_new_groups(const Scoring *scoring);
