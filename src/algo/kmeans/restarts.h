/* The best of several runs of k-means. */
#pragma once

#include "lloyd.h"

#include "fitd/algo/algorithm.h"

typedef enum { START_GREEDY, START_RANDOM, START_GIVEN } Start;

typedef struct {
    Space space;
    size_t clusters, runs, max_iterations;
    double tolerance; /* as a share of the columns' mean variance */
    Start start;
    const double *given; /* a row for each centre */
} Search;

size_t search_bytes(const Search *search, const Features *x);

/* `centres` receives a row for each. */
bool search_run(const Search *search, const Problem *problem, double *centres, Outcome *out,
                Error *err);
