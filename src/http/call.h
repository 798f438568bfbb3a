/* One request, from its headers to its reply. A call belongs to one thread at a time: its
 * connection's, or a worker's while the connection is suspended. */
#pragma once

#include "access.h"
#include "body.h"
#include "clients.h"
#include "fitd/base/budget.h"
#include "fitd/http/http.h"
#include "inbox.h"
#include "tls.h"
#include "traffic.h"

#include <stdatomic.h>

/* What all of a server's calls share. */
typedef struct {
    HttpConfig config;
    Access access;
    Tls tls;
    Seats seats;
    Traffic *traffic;
    atomic_uint wakes; /* counts http_server_wake */
    atomic_bool stopping;
} Site;

enum { CALL_ID_DIGITS = 16 };

typedef enum { WATCH_NONE, WATCH_WORKING, WATCH_PARKED } WatchState;

/* What the dispatcher keeps of a suspended call. No other thread reads it. */
typedef struct {
    WatchState state;
    GList link;        /* among the working calls */
    int64_t grace_end; /* 0 until the server stops */
} Watch;

typedef struct {
    HttpCall http; /* first, so that a handler's pointer is one to the Call */
    const Site *site;
    struct MHD_Connection *connection;
    Client *client;
    struct Dispatcher *dispatcher;
    Watch watch;
    atomic_bool cancelled;

    GList link;           /* in a tier's queue, in `returns`, or among the parked calls */
    Inbox *returns;       /* where a worker leaves it */
    struct Tier *tier;    /* to which it was last submitted */
    GSequenceIter *place; /* in that tier's queue, under its lock; NULL if it is not queued */

    char id[CALL_ID_DIGITS + 1];
    int64_t began;
    Head head;
    cJSON *query;
    Body body;

    HttpHandler next;    /* NULL once the reply or the failure is ready */
    double seconds;      /* of work that it expects; 0 for a control call */
    bool waiting;        /* for a wake or the deadline, before `next` runs */
    unsigned wakes_seen; /* when the latest handler began */
    int64_t deadline;    /* of a wait or a refused body; 0 until needed */

    HttpHandler next_part; /* of a streamed reply; NULL if the part in hand is the last */
    size_t sent;           /* of the part in hand */

    Account account;
    Body spool;    /* holds the reply instead, if memory is not to */
    size_t unread; /* the memory that is counted as waiting for this client to read */

    GPtrArray *headers; /* the reply's names and values, in turn; NULL if there are none */
    Error *failure;
    char path[]; /* holds the captures */
} Call;

Call *call_new(const Site *site, struct MHD_Connection *connection, const char *url, uint64_t id);
void call_free(Call *call);

/* Checks the headers and finds the route. Returns false if the reply cannot wait for the end of
 * the request, because a body is not wanted, its length is in doubt or the connection must go. */
bool call_begin(Call *call, const char *method, const char *version);

/* Takes a piece of the body. Returns false if a refused body has gone on for too long. */
bool call_receive(Call *call, const char *bytes, size_t count);

/* Does as much as is quick enough for the connection's thread. */
void call_run_in_place(Call *call);

/* Runs the next handler, or fails the call if it is cancelled. */
void call_run_on_worker(Call *call);

/* Small changes are apart from small reads because they queue for the disk behind large ones. */
typedef enum {
    TIER_CONTROL,
    TIER_SMALL_READS,
    TIER_SMALL_CHANGES,
    TIER_MEDIUM,
    TIER_LARGE,
    TIERS
} TierKind;

/* The workers that its expected work calls for. */
TierKind call_tier(const Call *call);

static inline bool call_is_change(const Call *call)
{
    return call->http.route->scope == HTTP_ADMIN;
}
