/* Lets a background thread sleep between its rounds, and be woken to stop. {0} is not raised. */
#pragma once

#include "fitd/base/locked.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool raised;
} StopSignal;

/* Returns false if the thread must stop. */
static inline bool stop_signal_sleep(StopSignal *stop, int64_t microseconds)
{
    int64_t due = g_get_monotonic_time() + microseconds;
    const struct timespec deadline = {due / G_USEC_PER_SEC, due % G_USEC_PER_SEC * 1000};
    LOCK_SCOPE(&stop->lock);
    while (!stop->raised && g_get_monotonic_time() < due)
        pthread_cond_clockwait(&stop->changed, &stop->lock, CLOCK_MONOTONIC, &deadline);
    return !stop->raised;
}

static inline void stop_signal_raise(StopSignal *stop)
{
    LOCK_SCOPE(&stop->lock);
    stop->raised = true;
    pthread_cond_broadcast(&stop->changed);
}
