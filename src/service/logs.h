/* What the files of the prediction log share. A served row goes this way:
 *
 *     LogRecorder --submit--> shard --flush--> backlog --unpack--> batch --> data set, or delivery
 *
 * Invariants:
 *  - A prediction takes only `Logs.lock` and a shard's lock, and neither is held during I/O.
 *  - Whoever adds to NAME@log or NAME@outcomes, or changes the setting, holds the log's `writing`.
 *    It is taken before the service's `changes` and any data set's lock. Reading NAME@log takes it
 *    too, to flush, unless the thread holds it already.
 *  - Each submitted row is counted once, as kept or as dropped. */
#pragma once

#include "fitd/base/budget.h"
#include "fitd/base/pool.h"
#include "fitd/service/datasets.h"
#include "fitd/service/log_recorder.h"
#include "fitd/service/prediction_log.h"

/* The data set of the outcomes that have matched no row yet. */
#define OUTCOMES_SUFFIX "@outcomes"

/* Buffered rows may take an eighth of the memory limit. The first 64th may come from the reserve,
 * so that a job which has all the rest does not stop the log. */
enum { BUFFERED_DIVISOR = 8, IN_RESERVE_DIVISOR = 64 };

enum { LOG_SHARDS = 16, CACHED_LAYOUTS = 8, LOG_CHUNK_BYTES = 1 << 20 };

/* The log's memory outlives the call that fills it, so no call's account is charged for it. */
typedef struct {
    MemoryAccount *account;
    bool may_use_reserve;
} CallBudget;

static inline void call_budget_restore(const CallBudget *call)
{
    budget_charge_to(call->account);
    budget_allow_reserve(call->may_use_reserve);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallBudget, call_budget_restore)
#define LOG_BUDGET_SCOPE                                                                           \
    g_auto(CallBudget) call_budget G_GNUC_UNUSED = {budget_charge_to(NULL),                        \
                                                    budget_allow_reserve(true)}

/* Packed rows. */
typedef struct {
    GList link;
    LogLayout *layout;
    uint64_t epoch;
    Buffer cells;
    size_t rows;
} LogChunk;

void log_chunk_free(LogChunk *chunk);

/* Threads take the shards in turn, so that they seldom share one. */
typedef struct {
    pthread_mutex_t lock;
    GQueue chunks;
} LogShard;

/* A setting that has been read. It is immutable, and `Logs.lock` guards only the pointer to it. */
typedef struct {
    LogSetting values;
    const char *json;
    Arena arena;
} CachedSetting;

/* The state of one model's log. It lasts as long as the service. */
typedef struct ModelLog {
    struct Logs *logs;
    char *model, *dataset, *outcomes;

    /* Under Logs.lock. The setting may also be read under `writing`. */
    CachedSetting *setting; /* NULL if there is none */
    LogLayout *layouts[CACHED_LAYOUTS];
    size_t next_layout;

    /* It grows when the log is turned off or its key changes. Rows of an earlier one are dropped.
     */
    _Atomic uint64_t epoch;
    _Atomic uint64_t kept, dropped;
    _Atomic int64_t next_expiry; /* on the monotonic clock */
    LogShard shards[LOG_SHARDS];

    /* Under `writing`, which is recursive. */
    pthread_mutex_t writing;
    bool is_flushing, is_held_up, is_dropping;
    GQueue backlog;
    struct {
        LogChunk *origin; /* its layout and epoch; NULL if there is no batch */
        Table *rows;
        char *id;
        size_t bytes; /* that its rows count for in `buffered` */
    } batch;
    int64_t last_outcome; /* the time of the latest, in milliseconds */
} ModelLog;

typedef struct Logs {
    Service *service;
    LogDelivery deliver;
    void *delivery_context;

    pthread_mutex_t lock;
    GHashTable *by_model;
    atomic_bool has_any;
    atomic_size_t buffered; /* the bytes of all rows that are submitted and not yet counted */

    Pool *threads; /* NULL unless they run */
    pthread_mutex_t sleep_lock;
    pthread_cond_t wake;
    bool stopping;
    atomic_bool is_filling; /* the writer should not wait for its next tick */
} Logs;

/* log_settings.c */
bool logs_open(Service *service, Logs **out, Error *err);
void logs_free(Logs *logs);
bool logs_reload(Logs *logs, Error *err);

/* NULL if the model's log has never been on. */
ModelLog *logs_find(Logs *logs, const char *model);

/* Free the list of ModelLogs with g_ptr_array_unref. */
GPtrArray *logs_list(Logs *logs);

/* A copy of the setting. Fails with ERR_NOT_FOUND if there is none. `log` may be NULL. */
bool log_copy_setting(ModelLog *log, const char *model, Arena *arena, LogSetting *out, Error *err);

/* The version that says what the log's columns are now: the live one, or else the newest. */
bool log_load_model(Service *service, const char *model, LoadedModel *out, Error *err);

/* Fails with ERR_NOT_FOUND. */
bool no_such_log(const char *model, Error *err);

/* Makes NAME@log, with the model's columns and no rows, unless it exists. The caller holds
 * `writing`, and the log has a setting. */
bool log_create_if_absent(ModelLog *log, const Model *model, Error *err);

/* For deleting a model. Fails with ERR_CONFLICT if the log holds rows and they are not to be
 * erased; otherwise removes the log and its setting. The caller holds `writing`. */
bool log_remove_with_model(ModelLog *log, bool erase, Attribution by, Error *err);

/* log_writer.c */
void logs_start(Logs *logs);
void logs_stop(Logs *logs);
void logs_wake_writer(Logs *logs);

/* Commits the rows that were submitted before this call. On failure they stay buffered. */
bool log_flush(ModelLog *log, Error *err);

/* Drops every buffered row. */
void log_discard(ModelLog *log);

/* Adds rows to NAME@log. The caller holds `writing`, and the log has a setting. */
bool log_store_rows(ModelLog *log, const Table *rows, Names not_features,
                    const IdempotencyClaim *claim, const char *reply, Error *err);

/* The data sets call these first, with any name. The second also erases the outcomes that wait,
 * as far as they have the columns that `where` names; NULL stands for all of them. */
void logs_before_reading(Logs *logs, const char *dataset);
bool logs_before_erasing(Logs *logs, const char *dataset, const Where *where, Error *err);
