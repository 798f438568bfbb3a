/* Numbers the clusters so that as many rows as possible keep the number that the live version gives
 * them. The numbers are still those from 0 to one below the count of clusters. */
#pragma once

#include "restarts.h"

/* Reorders the centres that best_of_restarts found, and brings the outcome into line. It needs no
 * more memory than that did. */
bool keep_previous_numbers(const Settings *settings, const Problem *problem, double *centres,
                           Outcome *outcome, Error *err);
