#include "replication.h"

#include "fitd/base/locked.h"
#include "fitd/base/log.h"
#include "fitd/base/pool.h"
#include "fitd/store/replication.h"

#include <math.h>
#include <stdatomic.h>

enum { BEAT_MICROSECONDS = G_USEC_PER_SEC, POLL_MICROSECONDS = G_USEC_PER_SEC / 4 };

/* The pause after a check is a multiple of the time that it took, so that checking costs little. */
enum { MIN_CHECK_PAUSE = 2 * G_USEC_PER_SEC, PAUSE_WHEN_SOUND = 100, PAUSE_WHEN_IN_DOUBT = 10 };

typedef enum { DAMAGE_NONE, DAMAGE_IN_MODEL, DAMAGE_IN_TABLES } Damage;

struct Replication {
    Store *store;
    Registry *registry;
    bool replica;

    Pool *threads;
    pthread_mutex_t lock;
    pthread_cond_t stop_asked;
    atomic_bool stopping;

    atomic_bool has_worked, failing;
    atomic_bool suspect; /* a read has failed since the last check began */
    _Atomic Damage damage;
    _Atomic int64_t last_beat; /* that the copy showed; 0 for none */
};

static bool follow(Replication *replication, Error *err)
{
    /* Read first, so that what is served is never older than the lag says. */
    int64_t beat;
    TRY(store_last_beat(replication->store, &beat, err));
    TRY(registry_forget_changed(replication->registry, err));
    replication->last_beat = beat;
    return true;
}

/* A spell of failures is logged at its start and its end. */
static void tick(Replication *replication)
{
    const char *duty = replication->replica ? "following the primary" : "the heartbeat";
    Error err;
    bool worked =
        replication->replica ? follow(replication, &err) : store_beat(replication->store, &err);
    if (!worked && !replication->failing)
        log_event(LOG_WARNING, "%s is held up: %s", duty, err.message);
    else if (worked && replication->failing)
        log_event(LOG_INFO, "%s goes on", duty);
    replication->failing = !worked;
    if (worked)
        replication->has_worked = true;
    else
        replication->suspect = true;
}

/* False if it is time to stop. */
static bool await_tick(Replication *replication)
{
    int64_t due =
        g_get_monotonic_time() + (replication->replica ? POLL_MICROSECONDS : BEAT_MICROSECONDS);
    const struct timespec deadline = {due / G_USEC_PER_SEC, due % G_USEC_PER_SEC * 1000};
    LOCK_SCOPE(&replication->lock);
    while (!replication->stopping && g_get_monotonic_time() < due)
        pthread_cond_clockwait(&replication->stop_asked, &replication->lock, CLOCK_MONOTONIC,
                               &deadline);
    return !replication->stopping;
}

static void run(void *replication)
{
    while (await_tick(replication))
        tick(replication);
}

static bool check_versions(Replication *replication, Error *err)
{
    int64_t blob = 0;
    do
        TRY(store_check_next_version(replication->store, &blob, err));
    while (blob != 0 && !replication->stopping);
    return true;
}

/* A copy that is absent, as while it is fetched again, leaves the last finding as it was. */
static void check_copy(Replication *replication)
{
    Error err;
    Damage found = !store_check_copy(replication->store, &err) ? DAMAGE_IN_TABLES
                   : !check_versions(replication, &err)        ? DAMAGE_IN_MODEL
                                                               : DAMAGE_NONE;
    if ((found && err.kind != ERR_DAMAGED) || replication->stopping)
        return;
    Damage before = atomic_exchange(&replication->damage, found);
    if (found && !before)
        log_event(LOG_ERROR, "the copy of models.db is damaged; restart fitd-follow.service (%s)",
                  err.message);
    else if (before && !found)
        log_event(LOG_INFO, "the copy of models.db is sound again");
}

static void keep_checking(void *context)
{
    Replication *replication = context;
    int64_t ended = 0, took = 0;
    do {
        int64_t now = g_get_monotonic_time();
        bool in_doubt = replication->suspect || replication->damage;
        int64_t pause =
            in_doubt ? took * PAUSE_WHEN_IN_DOUBT : MAX(took * PAUSE_WHEN_SOUND, MIN_CHECK_PAUSE);
        if (now < ended + pause)
            continue;
        replication->suspect = false;
        check_copy(replication);
        ended = g_get_monotonic_time();
        took = ended - now;
    } while (await_tick(replication));
}

Replication *replication_start(Store *store, Registry *registry, bool replica)
{
    Replication *replication = g_new(Replication, 1);
    *replication = (Replication){.store = store, .registry = registry, .replica = replica};
    pthread_mutex_init(&replication->lock, NULL);
    pthread_cond_init(&replication->stop_asked, NULL);
    if (replica)
        tick(replication);
    replication->threads = pool_new("replication", replica ? 2 : 1, 0);
    pool_submit(replication->threads, run, replication);
    if (replica)
        pool_submit(replication->threads, keep_checking, replication);
    return replication;
}

void replication_free(Replication *replication)
{
    pthread_mutex_lock(&replication->lock);
    replication->stopping = true;
    pthread_cond_broadcast(&replication->stop_asked);
    pthread_mutex_unlock(&replication->lock);
    pool_free(replication->threads);
    pthread_cond_destroy(&replication->stop_asked);
    pthread_mutex_destroy(&replication->lock);
    g_free(replication);
}

bool replication_may_serve(const Replication *replication, Error *err)
{
    return replication->damage != DAMAGE_IN_TABLES ||
           fail(err, ERR_UNAVAILABLE, NULL,
                "this replica has no usable copy of models.db, for it is damaged; try another "
                "server, and restart fitd-follow.service here");
}

bool replication_load_failed(Replication *replication, Error *err)
{
    if (!replication->replica || err->kind != ERR_DAMAGED)
        return false;
    replication->suspect = true;
    return fail(err, ERR_UNAVAILABLE, NULL,
                "this replica's copy of models.db is damaged; try another server (%s)",
                err->message);
}

ReplicaStatus replication_status(const Replication *replication)
{
    int64_t beat = replication->last_beat, age = g_get_real_time() - beat;
    return (ReplicaStatus){
        .has_read_copy = replication->has_worked,
        .copy_is_readable = !replication->failing,
        .copy_is_damaged = replication->damage != DAMAGE_NONE,
        .lag_seconds = beat ? (double)MAX(age, 0) / G_USEC_PER_SEC : NAN,
    };
}
