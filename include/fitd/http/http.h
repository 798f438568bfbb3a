/* The HTTP server. It finds a call's route, refuses what the access rules and limits forbid,
 * gathers the body, runs the handler and sends its reply or its error. */
#pragma once

#include "fitd/base/document.h"

typedef struct HttpServer HttpServer;

enum { HTTP_MAX_CAPTURES = 2 };

typedef struct {
    /* The request. */
    void *app;                               /* HttpConfig.app */
    const char *captures[HTTP_MAX_CAPTURES]; /* the path's {segments}, unescaped */
    const cJSON *query; /* an object of unescaped strings ("true" for ?flag), or NULL if empty */
    Text body;          /* whole and decompressed; a large one is mapped from an unlinked file */
    bool body_is_mapped;
    bool prefers_csv; /* to JSON, by its Accept headers */

    /* The reply. */
    unsigned status;        /* starts as 200 */
    Writer reply;           /* JSON; or, with `media_type`, any bytes in its buffer */
    const char *media_type; /* a string literal; NULL for JSON */

    /* The handlers' own. The arena lasts until the call ends. */
    void *state;
    Arena arena;
} HttpCall;

/* On failure the reply so far is dropped and the error form is sent, with any added headers. */
typedef bool (*HttpHandler)(HttpCall *call, Error *err);

typedef struct {
    const char *method;
    const char *path; /* "/v1/models/{ref}/predict"; the first route that matches wins */
    HttpHandler handler;
    bool in_place; /* may start on the connection's own thread, so must not block; else a worker */
    const char *summary;
} HttpRoute;

/* NULL if it was not sent. */
const char *http_header(const HttpCall *call, const char *name);

/* The value is copied. */
void http_add_header(HttpCall *call, const char *name, const char *value);

/* Frees the body once it has been read, so that its memory and disk serve what follows. */
void http_drop_body(HttpCall *call);

/* Hands the call to a worker, which runs `next` once this handler has returned true. */
void http_defer(HttpCall *call, HttpHandler next);

/* Makes the reply so far the first part of a chunked one. Once the client has taken it, a worker
 * runs `next` with an empty reply and no body to write another part, which is the last unless
 * `next` calls this again. If it fails, the connection is cut, so the client sees no proper end. */
void http_stream(HttpCall *call, HttpHandler next);

/* Parks the call, on no thread, once this handler has returned true. A worker runs `next` after any
 * http_server_wake since this handler began, or when `seconds` from the call's first wait are up.
 * The body is let go, so `next` finds it empty. Returns false, parking nothing, if that time has
 * passed or the server is stopping. */
bool http_wait(HttpCall *call, double seconds, HttpHandler next);

typedef struct {
    const char *listen; /* ADDRESS:PORT or [ADDRESS]:PORT; port 0 picks a free one */
    size_t threads;
    size_t workers;
    size_t max_body;
    unsigned idle_seconds; /* after which a silent connection is closed; 0 for the default */
    const char *spool_dir;
    Names cors_origins, allowed_hosts;
    const HttpRoute *routes; /* up to one with no method */
    void *app;
} HttpConfig;

/* The strings and routes must outlive the server. */
bool http_server_start(const HttpConfig *config, HttpServer **out, Error *err);

/* The ADDRESS:PORT that it listens on. */
const char *http_server_address(const HttpServer *server);

/* Has every parked call look again. Safe from any thread until the server is freed. */
void http_server_wake(HttpServer *server);

/* Stops accepting, and returns when the calls in flight have been answered. */
void http_server_stop(HttpServer *server);
void http_server_free(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_free)
