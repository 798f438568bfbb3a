/* Says in a sentence how a model was validated, and why. */
#pragma once

#include "selection.h"

/* Free each result with g_free. */
char *describe_validation(const ModelSelection *selection, Validation asked);
char *describe_new_groups(const ModelSelection *selection);
