#include "replication.h"

#include "fitd/base/log.h"
#include "fitd/base/pool.h"
#include "fitd/store/replication.h"
#include "stop_signal.h"

enum { HEARTBEAT_MICROSECONDS = G_USEC_PER_SEC, POLL_MICROSECONDS = G_USEC_PER_SEC / 4 };

/* The pause after a check is a multiple of the time that it took, so that checking costs little. */
enum { MIN_CHECK_PAUSE = 2 * G_USEC_PER_SEC, PAUSE_FACTOR = 100, PAUSE_FACTOR_IN_DOUBT = 10 };

typedef enum { DAMAGE_NONE, DAMAGE_IN_MODEL, DAMAGE_IN_TABLES } CopyDamage;

struct Replication {
    Store *store;
    Registry *registry;
    bool replica;

    Pool *threads;
    StopSignal stop;

    atomic_bool has_succeeded, failing;
    atomic_bool read_failed; /* a read has failed since the last check began */
    _Atomic CopyDamage damage;
    _Atomic int64_t last_heartbeat; /* that the copy showed; 0 for none */
};

static bool poll_copy(Replication *replication, Error *err)
{
    /* Read first, so that what is served is never older than the lag says. */
    int64_t heartbeat;
    TRY(store_read_heartbeat(replication->store, &heartbeat, err));
    TRY(registry_invalidate_changed(replication->registry, err));
    replication->last_heartbeat = heartbeat;
    return true;
}

/* Writes one heartbeat on a primary, or polls once on a replica. A run of failures is logged
 * only at its start and its end. */
static void run_once(Replication *replication)
{
    const char *activity = replication->replica ? "following the primary" : "the heartbeat";
    Error err;
    bool succeeded = replication->replica ? poll_copy(replication, &err)
                                          : store_write_heartbeat(replication->store, &err);
    if (!succeeded && !replication->failing)
        log_event(LOG_WARNING, "%s is held up: %s", activity, err.message);
    else if (succeeded && replication->failing)
        log_event(LOG_INFO, "%s goes on", activity);
    replication->failing = !succeeded;
    if (succeeded)
        replication->has_succeeded = true;
    else
        replication->read_failed = true;
}

/* Sleeps for one period. Returns false if the thread must stop. */
static bool sleep_one_period(Replication *replication)
{
    return stop_signal_sleep(&replication->stop,
                             replication->replica ? POLL_MICROSECONDS : HEARTBEAT_MICROSECONDS);
}

static void run(void *replication)
{
    while (sleep_one_period(replication))
        run_once(replication);
}

static bool check_versions(Replication *replication, Error *err)
{
    int64_t blob = 0;
    do
        TRY(store_check_next_version(replication->store, &blob, err));
    while (blob != 0 && !replication->stop.raised);
    return true;
}

/* If the copy cannot be checked, as while it is being fetched again, the last finding stands. */
static void check_copy(Replication *replication)
{
    Error err;
    CopyDamage found = !store_check_replica(replication->store, &err) ? DAMAGE_IN_TABLES
                       : !check_versions(replication, &err)           ? DAMAGE_IN_MODEL
                                                                      : DAMAGE_NONE;
    if ((found && err.kind != ERR_DAMAGED) || replication->stop.raised)
        return;
    CopyDamage before = atomic_exchange(&replication->damage, found);
    if (found && !before)
        log_event(LOG_ERROR, "the copy of models.db is damaged; restart fitd-follow.service (%s)",
                  err.message);
    else if (before && !found)
        log_event(LOG_INFO, "the copy of models.db is sound again");
}

static void check_repeatedly(void *context)
{
    Replication *replication = context;
    int64_t ended = 0, took = 0;
    do {
        int64_t now = g_get_monotonic_time();
        bool in_doubt = replication->read_failed || replication->damage;
        int64_t pause =
            in_doubt ? took * PAUSE_FACTOR_IN_DOUBT : MAX(took * PAUSE_FACTOR, MIN_CHECK_PAUSE);
        if (now < ended + pause)
            continue;
        replication->read_failed = false;
        check_copy(replication);
        ended = g_get_monotonic_time();
        took = ended - now;
    } while (sleep_one_period(replication));
}

Replication *replication_start(Store *store, Registry *registry, bool replica)
{
    Replication *replication = g_new(Replication, 1);
    *replication = (Replication){.store = store, .registry = registry, .replica = replica};
    if (replica)
        run_once(replication);
    replication->threads = pool_new("replication", replica ? 2 : 1, 0);
    pool_submit(replication->threads, run, replication);
    if (replica)
        pool_submit(replication->threads, check_repeatedly, replication);
    return replication;
}

void replication_free(Replication *replication)
{
    stop_signal_raise(&replication->stop);
    pool_free(replication->threads);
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
    replication->read_failed = true;
    return fail(err, ERR_UNAVAILABLE, NULL,
                "this replica's copy of models.db is damaged; try another server (%s)",
                err->message);
}

ReplicaStatus replication_status(const Replication *replication)
{
    int64_t heartbeat = replication->last_heartbeat, age = g_get_real_time() - heartbeat;
    return (ReplicaStatus){
        .has_read_copy = replication->has_succeeded,
        .copy_is_readable = !replication->failing,
        .copy_is_damaged = replication->damage != DAMAGE_NONE,
        .lag_seconds = heartbeat ? (double)MAX(age, 0) / G_USEC_PER_SEC : NAN,
    };
}
