/* The best of several runs of k-means. */
#pragma once

#include "lloyd.h"
#include "settings.h"

size_t restarts_bytes(const KMeansSettings *settings, const Features *x);

/* Writes the best run's centres to `centres`, one row for each. */
bool best_of_restarts(const KMeansSettings *settings, const Problem *problem, double *centres,
                      KMeansResult *out, Error *err);
