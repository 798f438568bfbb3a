/* The HTTP server. It finds a call's route, refuses what the access rules and limits forbid,
 * gathers the body, runs the handler and sends its reply or its error. */
#pragma once

#include "fitd/base/document.h"
#include "fitd/base/params.h"
#include "fitd/base/patterns.h"

typedef struct HttpServer HttpServer;
typedef struct HttpRoute HttpRoute;

enum { HTTP_MAX_CAPTURES = 2 };

/* The permission that a call needs, strictest first. A token grants its own scope and those
 * after it. */
typedef enum { HTTP_ADMIN, HTTP_TRAIN, HTTP_READ, HTTP_PREDICT, HTTP_PUBLIC } HttpScope;

typedef struct {
    /* The request. */
    void *app;                               /* HttpConfig.app */
    const HttpRoute *route;                  /* NULL if none matches */
    const char *captures[HTTP_MAX_CAPTURES]; /* the path's {segments}, unescaped */
    const cJSON *query; /* an object of unescaped strings ("true" for ?flag), or NULL if empty */
    Text body;          /* whole and decompressed; a large one is mapped from an unlinked file */
    bool body_is_mapped;
    bool prefers_csv; /* to JSON, by its Accept headers */
    /* The caller's X-Request-Id if that is sane, or else a new one. It lasts as long as the call.
     */
    const char *request_id;

    /* What the caller's token grants. These strings last as long as the process. */
    const char *caller; /* the token's name; NULL without a token */
    HttpScope scope;
    NamePatterns patterns;

    /* The reply. */
    unsigned status;        /* starts as 200 */
    Writer reply;           /* JSON; or, with `media_type`, any bytes in its buffer */
    const char *media_type; /* a string literal; NULL for JSON */

    /* For the handlers to use as they like. The arena lasts until the call ends. */
    void *state;
    Arena arena;
} HttpCall;

/* On failure the reply so far is dropped and the error form is sent, with any added headers. */
typedef bool (*HttpHandler)(HttpCall *call, Error *err);

enum { HTTP_MAX_PARAM_TABLES = 4 };

struct HttpRoute {
    const char *method;
    const char *path; /* "/v1/models/{ref}/predict"; the first route that matches wins */
    HttpHandler handler;
    bool runs_inline; /* starts on the connection's own thread, so must not block */
    /* Estimates the seconds of work that a call will take, besides reading its body. It runs on
     * a worker, before the handler. A call with no estimate and a small body is a control call.
     * Control calls have workers of their own, which long work cannot hold up, so they must be
     * short. */
    double (*estimate)(HttpCall *call);
    /* HTTP_ADMIN and HTTP_TRAIN mark a change, which goes on even if its caller hangs up. */
    HttpScope scope;
    const char *read_parameter; /* a query parameter that needs HTTP_READ, if the route has one */

    /* For the API's description, which leaves out a route with no `operation`. */
    const char *operation, *summary;
    const ParamTable *params[HTTP_MAX_PARAM_TABLES]; /* what the handler binds the query to */
};

/* The value of a request header, or NULL if it was not sent. */
const char *http_header(const HttpCall *call, const char *name);

/* Adds a header to the reply. The name and value are copied. */
void http_add_header(HttpCall *call, const char *name, const char *value);

/* Frees the body once it has been read, so that its memory and disk serve what follows. */
void http_drop_body(HttpCall *call);

/* Hands the call to a worker, which runs `next` once this handler has returned true. `seconds`
 * is a rough estimate of the work, which keeps a large call out of the way of small ones. If the
 * caller hangs up or the server stops, cancellation_check fails within `next`. Returns whether
 * the estimate moves the call to the queue for larger calls. */
bool http_defer(HttpCall *call, double seconds, HttpHandler next);

/* Makes the reply so far the first part of a chunked one. Once the client has taken it, a worker
 * runs `next` with an empty reply and no body to write another part, which is the last unless
 * `next` calls this again. If it fails, the connection is cut, so the client sees no proper end. */
void http_stream(HttpCall *call, HttpHandler next);

/* Makes the call wait, without holding a thread, once this handler has returned true. A worker
 * runs `next` after any http_server_wake since this handler began, or `seconds` after the call
 * first waited. The body is freed, so `next` finds it empty. Returns false, and does not wait,
 * if that time has passed or the server is stopping. */
bool http_wait(HttpCall *call, double seconds, HttpHandler next);

enum { HTTP_STATUSES = 600, HTTP_LATENCY_BOUNDS = 16 };

/* The upper bounds of the latency histogram's buckets, in seconds, ascending. */
extern const double http_latency_bounds[HTTP_LATENCY_BOUNDS];

/* One route's calls since the start, each timed from its headers until its reply was ready. */
typedef struct {
    const HttpRoute *route; /* NULL for the calls that matched none */
    uint64_t by_status[HTTP_STATUSES];
    uint64_t within[HTTP_LATENCY_BOUNDS]; /* the calls that took at most each bound */
    uint64_t calls;
    double seconds; /* in all */
} HttpTraffic;

/* An entry for each route, in order, and a last for no route. Free the result with g_free. */
HttpTraffic *http_traffic(const HttpCall *call, size_t *count);

/* The number of connections that are open now. */
size_t http_connections(const HttpCall *call);

/* Whether http_server_stop has begun. */
bool http_is_stopping(const HttpCall *call);

/* A line for the token file, with a new random token and no line end. Free it with g_free. The
 * name and the patterns may be NULL. */
bool http_token_line(const char *scope, const char *name, NamePatterns patterns, char **out,
                     Error *err);

#define HTTP_DEFAULT_MAX_CONNECTIONS 16384

/* Longer than proxies keep an idle connection, so that they close first. */
#define HTTP_DEFAULT_CLIENT_TIMEOUT 75

typedef struct {
    const char *listen;   /* ADDRESS:PORT or [ADDRESS]:PORT; port 0 picks a free one */
    int inherited_socket; /* a listening one, to own and use instead; 0 for none */
    size_t threads;
    size_t workers; /* for control calls; other kinds of call have their own in proportion */
    size_t max_body;
    size_t max_connections;         /* 0 for the default; the descriptor limit may lower it */
    size_t client_timeout;          /* the seconds that a client may stall for; 0 for the default */
    const char *token_file;         /* NULL for none, which confines the server to loopback */
    const char *tls_cert, *tls_key; /* PEM files, both or neither */
    bool access_log;                /* logs a line for each call */
    const char *spool_dir;
    Names cors_origins, allowed_hosts;
    const HttpRoute *routes; /* up to one with no method */
    void *app;
    /* May refuse a call, by its path, query and token, before its body is read. It must not block,
     * and may be NULL. */
    bool (*admit)(const HttpCall *call, Error *err);
} HttpConfig;

/* The strings and routes must outlive the server. */
bool http_server_start(const HttpConfig *config, HttpServer **out, Error *err);

/* The ADDRESS:PORT that it listens on. */
const char *http_server_address(const HttpServer *server);

/* Reads the token file again, if there is one. On failure the old tokens stay in force. */
bool http_server_reload(HttpServer *server, Error *err);

/* Whether every HTTP thread has answered the signal that the previous check sent. The check does
 * not block, so call it at intervals, from one thread. The first check passes. */
bool http_server_is_alive(HttpServer *server);

/* Runs the next handler of every call that is in http_wait. Safe from any thread until the
 * server is freed. */
void http_server_wake(HttpServer *server);

/* Stops accepting, and returns when the calls in flight have been answered, the long ones with
 * ERR_UNAVAILABLE. */
void http_server_stop(HttpServer *server);
void http_server_free(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_free)
