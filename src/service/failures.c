#include "failures.h"

#include "fitd/base/locked.h"
#include "fitd/base/writer.h"

typedef struct {
    int64_t job;
    Error failure;
} UnstoredFailure;

/* The lock is never held during a call to the store, so that reports do not wait for a write. */
struct Failures {
    Store *store;
    pthread_mutex_t lock;
    /* A list of UnstoredFailure. None is ever removed, because a report may have read the job's
     * record before the failure was stored. */
    GArray *unstored;
    size_t stored; /* how many of them, from the first, a retry has stored */
};

Failures *failures_new(Store *store)
{
    Failures *failures = g_new(Failures, 1);
    *failures =
        (Failures){.store = store, .unstored = g_array_new(false, false, sizeof(UnstoredFailure))};
    return failures;
}

void failures_free(Failures *failures)
{
    g_array_unref(failures->unstored);
    g_free(failures);
}

const char *failure_json(const Error *failure, Arena *arena, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_error(&json, failure);
    write_end(&json);
    return writer_finish(&json, err) ? arena_text(arena, buffer_text(&json.buffer), err) : NULL;
}

static bool store_failure(Store *store, int64_t job, const Error *failure)
{
    g_auto(Arena) arena = {0};
    Error ignored;
    const char *json = failure_json(failure, &arena, &ignored);
    return json && store_abandon_job(store, job, JOB_FAILED, json, &ignored);
}

void failures_add(Failures *failures, int64_t job, const Error *failure)
{
    if (store_failure(failures->store, job, failure))
        return;
    LOCK_SCOPE(&failures->lock);
    g_array_append_vals(failures->unstored, &(UnstoredFailure){job, *failure}, 1);
}

/* Only a holder of `changes` adds to the list, so it is read here without the lock. */
void failures_retry(Failures *failures)
{
    const UnstoredFailure *all = (const void *)failures->unstored->data;
    for (size_t i = failures->stored;
         i < failures->unstored->len && store_failure(failures->store, all[i].job, &all[i].failure);
         i++)
        failures->stored++;
}

bool failures_find_unstored(Failures *failures, int64_t job, Error *out)
{
    LOCK_SCOPE(&failures->lock);
    for (size_t i = 0; i < failures->unstored->len; i++) {
        const UnstoredFailure *unstored = &g_array_index(failures->unstored, UnstoredFailure, i);
        if (unstored->job == job) {
            *out = unstored->failure;
            return true;
        }
    }
    return false;
}
