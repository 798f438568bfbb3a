/* A server in the test's own process, with routes that show what the HTTP layer did:
 *
 *     GET, POST /echo            in place: {thread, query, length, crc}
 *     PUT /echo/{a}/and/{b}      on a worker: the same, with {a, b}
 *     GET /defer                 starts in place and echoes on a worker
 *     GET /wait/{seconds}        parks until `released`: {released}
 *     GET /fail                  writes half a reply, then fails
 *     GET /text                  plain text, with a Location
 *     DELETE /text               204
 *     GET /traffic               {connections, routes: [{calls, ok, not_found, within_a_minute}]}
 *     GET /block                 holds its connection's thread until `released`
 *     GET, PUT /work/{seconds}   expects so much work, and holds a worker until `released` or
 *                                cancelled: {turn}. The GET is a read, and the PUT a change
 *     GET /allocate/{bytes}      on a worker: allocates so much, and again once `released`: 204
 *     GET /stream/{ending}       three parts, of which the last is `whole`, `failed` or `lost` for
 *                                want of memory; or parts that end `never`
 *
 * With tokens, /echo needs the scope predict, GET /text needs read, and the rest need admin.
 */
#pragma once

#include "fitd/http/http.h"
#include "support/wire.h"

#include <stdatomic.h>

#define HOST "Host: localhost\r\n"

typedef struct {
    HttpServer *server;
    unsigned port;
    const char *spool_dir;
    atomic_bool released;
    atomic_uint handler_runs; /* by calls to /wait, /block, /work and /allocate */
    atomic_uint finished;     /* calls to /work */
} Fixture;

/* What `config` leaves out gets a default: one thread, one worker and bodies of up to 16 MiB. */
Fixture *fixture_start(HttpConfig config);

/* Gives the reason why a server with this configuration does not start. */
const char *fixture_refusal(HttpConfig config);

/* Sends "METHOD TARGET" with a Host and these further header lines. */
const Reply *exchange(const Fixture *fixture, const char *request, const char *headers);
const Reply *post(const Fixture *fixture, const char *headers, Text body);
