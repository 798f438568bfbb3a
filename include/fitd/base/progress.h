/* How long work reports its advance and notices cancellation. Safe from any thread. */
#pragma once

#include "fitd/base/error.h"

#include <stdatomic.h>

/* Shared between the work and whoever watches it. */
typedef struct {
    atomic_bool cancelled;
    _Atomic double fraction;     /* from 0 to 1; it never falls */
    _Atomic(const char *) stage; /* a string literal */
} Monitor;

/* The stretch of the whole that one piece of work covers. {0} reports to nobody. */
typedef struct {
    Monitor *monitor;
    double from, to;
} Progress;

/* The part between two fractions of this stretch. */
Progress progress_part(Progress progress, double from, double to);

void progress_stage(Progress progress, const char *stage);

/* Each fails with ERR_CANCELLED once the work is cancelled. Call one at least every 100 ms. */
bool progress_step(Progress progress, size_t done, size_t total, Error *err);
bool progress_check(Progress progress, Error *err);
