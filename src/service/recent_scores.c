/* Keeps each logged model's recent score for /metrics. Finding the scores reads the logs, so a
 * thread of its own does that, and only when a scrape finds them due. */
#include "fitd/base/cancellation.h"
#include "fitd/base/log.h"
#include "parts.h"

enum {
    MAX_AGE = 300 * G_USEC_PER_SEC, /* rows also expire or are erased, and versions are deleted */
    SCRAPE_WAIT = G_USEC_PER_SEC / 10,
    REST_RATIO = 20, /* the thread rests this many times as long as it has worked */
};

struct RecentScores {
    Pool *thread;
    atomic_bool closing;

    pthread_mutex_t lock;
    pthread_cond_t finished;
    GArray *latest; /* of RecentScore; it owns the names */
    bool running;
    int64_t due, rested; /* on the monotonic clock; a run waits for both */
};

static void clear_score(void *score)
{
    g_free((char *)((RecentScore *)score)->model);
}

static GArray *new_list(void)
{
    GArray *list = g_array_new(false, false, sizeof(RecentScore));
    g_array_set_clear_func(list, clear_score);
    return list;
}

RecentScores *recent_scores_new(void)
{
    RecentScores *scores = g_new0(RecentScores, 1);
    scores->thread = pool_new("scores", 1, 0);
    scores->latest = new_list();
    return scores;
}

void recent_scores_stop(RecentScores *scores)
{
    scores->closing = true;
    pool_free(scores->thread);
}

void recent_scores_free(RecentScores *scores)
{
    g_array_unref(scores->latest);
    g_free(scores);
}

static void report(const char *subject, const Error *err)
{
    if (err->kind != ERR_NOT_FOUND && err->kind != ERR_CANCELLED)
        log_event(LOG_WARNING, "the metrics lack the recent score of %s: %s", subject,
                  err->message);
}

static GArray *find_scores(Service *service)
{
    g_auto(Arena) arena = {0};
    GArray *found = new_list();
    VersionList models = {0};
    Error err;
    if (!models_list(service, NULL, (NamePatterns){0}, &arena, &models, &err))
        report("every model", &err);
    for (size_t i = 0; i < models.count && cancellation_check(&err); i++) {
        const char *name = models.items[i].name;
        RealScore score;
        if (performance_score_recent(service, name, &score, &err))
            g_array_append_vals(found, &(RecentScore){g_strdup(name), score}, 1);
        else
            report(name, &err);
    }
    return found;
}

static void refresh(void *context)
{
    Service *service = context;
    RecentScores *scores = service->recent_scores;
    int64_t started = g_get_monotonic_time();
    cancellation_watch(&scores->closing);
    GArray *found = find_scores(service);
    cancellation_watch(NULL);

    LOCK_SCOPE(&scores->lock);
    int64_t now = g_get_monotonic_time();
    g_array_unref(scores->latest);
    scores->latest = found;
    scores->rested = now + REST_RATIO * (now - started);
    scores->running = false;
    pthread_cond_broadcast(&scores->finished);
}

bool recent_scores_list(Service *service, Arena *arena, const RecentScore **out, Error *err)
{
    RecentScores *scores = service->recent_scores;
    LOCK_SCOPE(&scores->lock);
    int64_t now = g_get_monotonic_time(), until = now + SCRAPE_WAIT;
    if (!scores->running && now >= MAX(scores->due, scores->rested)) {
        struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
        scores->running = true;
        scores->due = now + MAX_AGE;
        pool_submit(scores->thread, refresh, service);
        while (scores->running && pthread_cond_clockwait(&scores->finished, &scores->lock,
                                                         CLOCK_MONOTONIC, &deadline) == 0)
            continue;
    }
    RecentScore *copies;
    TRY(ARENA_NEW(arena, copies, scores->latest->len + 1, err));
    for (size_t i = 0; i < scores->latest->len; i++) {
        copies[i] = g_array_index(scores->latest, RecentScore, i);
        TRY(copies[i].model = arena_text(arena, text_of(copies[i].model), err));
    }
    *out = copies;
    return true;
}

void recent_scores_expire(Service *service)
{
    LOCK_SCOPE(&service->recent_scores->lock);
    service->recent_scores->due = 0;
}
