/* One request, from its headers to its reply. A call belongs to one thread at a time: its
 * connection's, or a worker's while the connection is suspended. */
#pragma once

#include "access.h"
#include "body.h"
#include "clients.h"
#include "fitd/base/budget.h"
#include "inbox.h"
#include "tls.h"
#include "traffic.h"

/* What all of a server's calls share. */
typedef struct {
    HttpConfig config;
    AccessRules access;
    Tls tls;
    ConnectionQuota quota;
    Traffic *traffic;
    Mappings *mappings;
    atomic_uint wakes; /* counts http_server_wake */
    atomic_bool stopping;
} ServerState;

enum { CALL_ID_DIGITS = 16 };

/* Why the dispatcher watches a call's socket for a hang-up: to cancel its work, or to end its
 * wait. */
typedef enum { WATCH_NONE, WATCH_WORKING, WATCH_PARKED } WatchState;

/* The dispatcher's own record of a suspended call. No other thread reads it. */
typedef struct {
    WatchState state;
    GList link;        /* in the dispatcher's list of working calls */
    int64_t grace_end; /* when to cancel it; 0 until the server stops */
} CallWatch;

typedef struct {
    HttpCall http; /* first, so that a handler's pointer is one to the Call */
    const ServerState *server;
    struct MHD_Connection *connection;
    Client *client;
    struct Dispatcher *dispatcher;
    CallWatch watch;
    atomic_bool cancelled;

    GList link;        /* in a tier's queue, in the dispatcher's inbox, or among the parked calls */
    struct Tier *tier; /* to which it was last submitted */
    GSequenceIter *by_size_iter; /* guarded by that tier's lock; NULL unless queued */

    char id[CALL_ID_DIGITS + 1]; /* the request's id, unless the caller gives one */
    int64_t began;
    RequestHead head;
    cJSON *query;
    HttpBody body;

    HttpHandler next;        /* NULL once the reply or the failure is ready */
    double expected_seconds; /* of work; 0 for a control call */
    bool waiting;            /* for a wake or the deadline, before `next` runs */
    unsigned wakes_seen;     /* the server's count of wakes when the latest handler began */
    int64_t deadline;        /* of a wait or a refused body; 0 until needed */

    HttpHandler next_part; /* writes a stream's next part; NULL after the last */
    size_t sent;           /* bytes of the current part */

    MemoryAccount account;
    HttpBody spool;      /* holds the reply instead, if it may not stay in memory */
    size_t unread_bytes; /* its part of the total in unread.c */

    GPtrArray *headers; /* the reply's header names and values, alternating; may be NULL */
    Error *failure;
    char path[]; /* holds the captures */
} Call;

Call *call_new(const ServerState *server, struct MHD_Connection *connection, const char *url,
               uint64_t id);
void call_free(Call *call);

/* Checks the headers and finds the route. Returns false if the reply must be sent at once,
 * before the rest of the request: the body is refused, its length is in doubt, or the connection
 * is over the limit. */
bool call_begin(Call *call, const char *method, const char *version);

/* Takes a piece of the body. Returns false if a refused body has gone on for too long. */
bool call_receive(Call *call, const char *bytes, size_t count);

/* Runs the handler on the connection's thread, if the route allows that and the body is small.
 * A thread that last polled its connections some milliseconds ago is keeping them waiting, so it
 * takes only the smallest bodies. A burst of batches then does not hold up single rows. */
void call_run_inline(Call *call, int64_t polled_at);

/* Runs the next handler, or fails the call if it is cancelled. */
void call_run_on_worker(Call *call);

/* The pools of workers. Small changes have a pool apart from small reads, because they may wait
 * for the disk behind large changes. */
typedef enum {
    TIER_CONTROL,
    TIER_SMALL_READS,
    TIER_SMALL_CHANGES,
    TIER_MEDIUM,
    TIER_LARGE,
    TIERS
} TierKind;

/* The tier that suits the call's expected work. */
TierKind call_tier(const Call *call);

static inline bool call_is_change(const Call *call)
{
    return call->http.route->scope <= HTTP_TRAIN;
}

/* Replies that wait for their clients may hold a quarter of the budget. This counts the reply
 * against that bound, or else moves it to an unlinked file. Call it when a handler has written the
 * reply, or a part of a stream. A stream that moves to the file writes all its remaining parts at
 * once, so that it soon frees its table. */
bool unread_keep(Call *call, Error *err);

void unread_release(Call *call);
