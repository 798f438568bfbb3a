/* Numbers the clusters so that as many rows as possible keep the number that the live version gives
 * them. The numbers are still those from 0 to one below the count of clusters. */
#pragma once

#include "restarts.h"

/* Reorders the centres that best_of_restarts found, and updates `result` to match. It needs no more
 * memory than best_of_restarts did. */
bool keep_previous_numbers(const KMeansSettings *settings, const Problem *problem, double *centres,
                           KMeansResult *result, Error *err);
