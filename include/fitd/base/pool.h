/* Threads that run tasks in order of arrival and, between tasks, help with parallel loops. */
#pragma once

#include "fitd/base/error.h"

typedef struct Pool Pool;

/* A positive `niceness` lowers the threads' priority. */
Pool *pool_new(const char *name, size_t threads, int niceness);
void pool_submit(Pool *pool, void (*task)(void *context), void *context);

/* Between these, the caller counts as one of the pool's threads, so one fewer helps with loops. */
void pool_enter(Pool *pool);
void pool_leave(Pool *pool);

/* Returns when every submitted task has run. */
void pool_free(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)

/* Chooses the pool that helps with parallel_for. With NULL, loops run on their callers alone.
 * Call it while no loop runs. */
void parallel_use(Pool *pool);

/* The most threads that work on one loop. */
size_t parallel_lanes(void);

/* No two calls that overlap in one loop share a `lane`, so it can index scratch space. Which lane
 * takes which index varies from run to run: for the same bits on any number of threads, cut the
 * work into chunks by the data alone, keep a result for each, and combine those in order. */
typedef bool (*LoopBody)(void *context, size_t index, size_t lane, Error *err);

/* Calls the body for each index below `count`, on the caller and on idle threads of the pool.
 * Loops may nest. After a failure no more indices start, and the lowest one's error is returned.
 * Each index begins with a cancellation_check of the caller's flag. */
bool parallel_for(size_t count, LoopBody body, void *context, Error *err);
