/* Lets long-running work report its progress and notice cancellation. It is safe from any
 * thread. */
#pragma once

#include "fitd/base/error.h"

#include <stdatomic.h>

/* Shared between the work and whoever watches it. */
typedef struct {
    atomic_bool cancelled;
    _Atomic double fraction;     /* from 0 to 1; it never falls */
    _Atomic(const char *) stage; /* a string literal */
} ProgressMonitor;

/* The range of the overall progress that one piece of work covers. {0} reports to nobody. */
typedef struct {
    ProgressMonitor *monitor;
    double from, to;
} Progress;

/* The part of the range between two fractions of it. */
Progress progress_part(Progress progress, double from, double to);

void progress_stage(Progress progress, const char *stage);

/* Each fails with ERR_CANCELLED once the work is cancelled. Call one at least every 100 ms. */
bool progress_step(Progress progress, size_t done, size_t total, Error *err);
bool progress_check(Progress progress, Error *err);
