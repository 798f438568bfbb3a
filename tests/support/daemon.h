/* Drives the real daemon, whose path is in $FITD, over HTTP.
 *
 *     Daemon *daemon = daemon_start("--max-body 1M");
 *     api_put(daemon, "/v1/datasets/d", "x,y\n1,2\n2,4\n", 201);
 *     const cJSON *job = api_post(daemon, "/v1/models/m/train?wait=30",
 *                                 "{'algorithm':'pca','dataset':'d'}", 201);
 *
 * A reply that departs from /openapi.json fails the test: see conformance.h.
 *
 * Everything returned lasts until the test ends. The daemon is then stopped, and unless it exits
 * with 0 the test fails and shows its log. No process or folder outlives a test, even one that
 * fails. Requests may come from many threads at once; start and stop from the test's own. */
#pragma once

#include "files.h"

typedef struct Daemon Daemon;

/* On a free loopback port and a new data folder. `flags` is split as by a shell, or NULL. */
Daemon *daemon_start(const char *flags);

bool test_has_daemon(void); /* whether this test has called daemon_start */

void daemon_stop(Daemon *daemon); /* SIGTERM; it must exit with 0 */
void daemon_kill(Daemon *daemon); /* SIGKILL */

/* Stops it if it is running, then starts it with the same folder and flags on a new port. */
void daemon_restart(Daemon *daemon);

const char *daemon_folder(const Daemon *daemon);
const char *daemon_log(Daemon *daemon); /* since its latest start */
unsigned daemon_port(const Daemon *daemon);
pid_t daemon_pid(const Daemon *daemon);

/* Runs the program with only these flags, for when it should exit by itself. Returns its exit
 * status; `output` receives all that it printed. */
int daemon_run(const char *flags, const char **output);

typedef struct {
    const char *method;
    const char *path;       /* with its query; sent as it is, but for spaces */
    const char *body;       /* sent as it is; NULL for none */
    size_t length;          /* of the body; 0 for a terminated one */
    const char *headers[4]; /* "Name: value" */
    bool may_fail;          /* a broken connection gives status 0 and does not fail the test */
} Request;

typedef struct {
    int status;
    const char *headers;
    const char *text; /* terminated */
    size_t length;
    const cJSON *json; /* NULL unless the reply is JSON */
} Reply;

/* api_send(daemon, "POST", path, .body = csv, .headers = {"Accept: text/csv"}) */
#define api_send(daemon, method_, ...)                                                             \
    api_request(daemon, &(Request){.method = (method_), .path = __VA_ARGS__})
const Reply *api_request(Daemon *daemon, const Request *request);

/* NULL if the reply lacks it. Only for the test's own thread. */
const char *reply_header(const Reply *reply, const char *name);

/* Fails the test unless the reply has this status. Returns its JSON, if any. */
const cJSON *expect_status(const Reply *reply, int status);

/* A request and expect_status in one. In a body that opens with { or [, ' stands for ". */
const cJSON *api_get(Daemon *daemon, const char *path, int status);
const cJSON *api_post(Daemon *daemon, const char *path, const char *body, int status);
const cJSON *api_put(Daemon *daemon, const char *path, const char *body, int status);
const cJSON *api_delete(Daemon *daemon, const char *path, int status);

/* assert_error(api_get(daemon, "/v1/models/none", 404), "no model") */
void assert_error(const cJSON *document, const char *words);
