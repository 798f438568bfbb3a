/* Signals at random moments, while several clients each keep changing one thing. */
#include "support/folder.h"
#include "support/training.h"
#include "support/wire.h"

#include <pthread.h>
#include <signal.h>

enum { KILLS = TEST_SANITIZED ? 20 : 200, LONGEST_LIFE_US = TEST_SANITIZED ? 100000 : 20000 };

/* A thing whose state is a number, and which steps round the states from 0 to `states` - 1. */
typedef struct {
    int states;
    const Reply *(*set)(Daemon *daemon, int state);
    int (*get)(Daemon *daemon);
} Thing;

typedef struct {
    Daemon *daemon;
    const Thing *thing;
    int state; /* as last acknowledged */
    int changes, refusal;
    pthread_t thread;
} Client;

#define attempt(daemon, method, ...) api_send(daemon, method, __VA_ARGS__, .may_fail = true)

enum { ROWS_A_STATE = 12000 }; /* so that the larger tables take several chunks */

static const Reply *set_dataset(Daemon *daemon, int state)
{
    if (state == 0)
        return attempt(daemon, "DELETE", "/v1/datasets/d");
    bool appends = state % 2 == 0;
    g_autoptr(GString) csv = g_string_new("x\n");
    for (int row = 0; row < (appends ? 1 : state) * ROWS_A_STATE; row++)
        g_string_append(csv, "7\n");
    return appends ? attempt(daemon, "POST", "/v1/datasets/d/rows", .body = csv->str)
                   : attempt(daemon, "PUT", "/v1/datasets/d", .body = csv->str);
}

static int get_dataset(Daemon *daemon)
{
    const Reply *reply = api_send(daemon, "GET", "/v1/datasets/d/rows?limit=1");
    if (reply->status == 404)
        return 0;
    ck_assert_str_eq(printed_at(expect_status(reply, 200), "rows"), "[[7]]");
    int rows = (int)number_at(reply->json, "total");
    ck_assert_int_eq(rows % ROWS_A_STATE, 0);
    return rows / ROWS_A_STATE;
}

/* A short wait, so that some jobs are acknowledged as done and others only as accepted. */
static const Reply *set_slope(Daemon *daemon, int state)
{
    g_autofree char *csv = g_strdup_printf("x,y\n0,0\n1,%d\n3,%d\n", state, 3 * state);
    return attempt(daemon, "POST",
                   "/v1/models/fit/train?algorithm=linear_regression&target=y&wait=0.004",
                   .body = csv);
}

static int get_slope(Daemon *daemon)
{
    const char *newest = string_at(api_get(daemon, "/v1/jobs?model=fit&limit=1", 200), "jobs.0.id");
    await_state(daemon, test_format("/v1/jobs/%s", newest), "succeeded");
    return slope_of(daemon, "fit");
}

static const Reply *set_alias(Daemon *daemon, int state)
{
    g_autofree char *body = g_strdup_printf("{\"version\":%d}", state + 1);
    return attempt(daemon, "PUT", "/v1/models/aliased/aliases/live", .body = body);
}

static int get_alias(Daemon *daemon)
{
    return slope_of(daemon, "aliased");
}

/* The state is how many versions the model has. */
static const Reply *set_copies(Daemon *daemon, int state)
{
    if (state == 0)
        return attempt(daemon, "DELETE", "/v1/models/copy");
    const Reply *file = attempt(daemon, "GET", "/v1/models/aliased@3/export");
    if (file->status != 200)
        return file;
    return attempt(daemon, "POST", "/v1/models/copy/import", .body = file->text,
                   .length = file->length);
}

static int get_copies(Daemon *daemon)
{
    const Reply *reply = api_send(daemon, "GET", "/v1/models/copy/versions");
    if (reply->status == 404)
        return 0;
    ck_assert_int_eq(slope_of(daemon, "copy"), 2);
    return (int)number_at(expect_status(reply, 200), "total");
}

static const Thing things[] = {
    {5, set_dataset, get_dataset},
    {1000, set_slope, get_slope},
    {3, set_alias, get_alias},
    {3, set_copies, get_copies},
};
enum { CLIENTS = G_N_ELEMENTS(things) };

static int next_state(const Client *client)
{
    return (client->state + 1) % client->thing->states;
}

static void *change_until_refused(void *context)
{
    for (Client *client = context;; client->changes++) {
        int status = client->thing->set(client->daemon, next_state(client))->status;
        if (status / 100 != 2) {
            client->refusal = status;
            return NULL;
        }
        client->state = next_state(client);
    }
}

static Daemon *prepare(Client *clients)
{
    Daemon *daemon = daemon_start("--keep-versions 3 --keep-jobs 100 --threads 2");
    train_line(daemon, "fit", 0, "");
    for (int slope = 0; slope < 3; slope++)
        train_line(daemon, "aliased", slope, slope == 0 ? "" : "&promote=false");
    for (size_t i = 0; i < CLIENTS; i++)
        clients[i] = (Client){.daemon = daemon, .thing = &things[i]};
    return daemon;
}

static void start_clients(Client *clients)
{
    for (size_t i = 0; i < CLIENTS; i++)
        pthread_create(&clients[i].thread, NULL, change_until_refused, &clients[i]);
}

/* The one change that went unanswered may have been made or not. */
static void restart_and_compare(Daemon *daemon, Client *clients)
{
    for (size_t i = 0; i < CLIENTS; i++)
        pthread_join(clients[i].thread, NULL);
    daemon_restart(daemon);
    for (size_t i = 0; i < CLIENTS; i++) {
        Client *client = &clients[i];
        int found = client->thing->get(daemon);
        ck_assert_msg(client->refusal == 0, "client %zu was answered %d", i, client->refusal);
        ck_assert_msg(found == client->state || found == next_state(client),
                      "thing %zu is in state %d, after %d was acknowledged", i, found,
                      client->state);
        client->state = found;
    }
}

static void assert_no_stray_chunks(Daemon *daemon)
{
    const char *blobs = "SELECT count(DISTINCT blob) FROM chunks";
    ck_assert_str_eq(query_database(daemon, "models.db", blobs),
                     query_database(daemon, "models.db", "SELECT count(*) FROM versions"));
    ck_assert_str_eq(query_database(daemon, "datasets.db", blobs), "0");
    ck_assert_str_eq(query_database(daemon, "datasets.db", "SELECT count(*) FROM segments"),
                     query_database(daemon, "datasets.db",
                                    "SELECT count(*) FROM segment_lists"
                                    " JOIN datasets USING (generation)"));
}

static bool all_have_changed(const Client *clients)
{
    for (size_t i = 0; i < CLIENTS; i++)
        if (clients[i].changes == 0)
            return false;
    return true;
}

/* In parts, each of which is well within a test's time limit on a slow disk. */
enum { PARTS = 4 };

TEST_EACH(kills_lose_nothing_acknowledged_and_leave_nothing_half_done, PARTS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    Client clients[CLIENTS];
    Daemon *daemon = prepare(clients);
    /* A machine too slow to change anything in that time gets more rounds, and longer ones. */
    for (int round = 0; round < KILLS / PARTS || !all_have_changed(clients); round++) {
        int longest = LONGEST_LIFE_US * MAX(1, round - KILLS / PARTS);
        start_clients(clients);
        g_usleep((gulong)g_rand_int_range(random, 0, longest));
        daemon_kill(daemon);
        restart_and_compare(daemon, clients);
    }
    daemon_stop(daemon);
    assert_intact(daemon);
    assert_no_stray_chunks(daemon);
}

TEST(a_stop_under_load_answers_the_calls_in_flight_and_requeues_running_jobs)
{
    Client clients[CLIENTS];
    Daemon *daemon = prepare(clients);
    const char *endless = submit_endless(daemon, "endless");
    await_state(daemon, endless, "running");
    start_clients(clients);
    while (slope_of(daemon, "fit") < 2)
        g_usleep(1000);

    int socket = wire_connect(daemon_port(daemon));
    wire_send(socket, "POST /v1/models/aliased@3/predict HTTP/1.1\r\nHost: localhost\r\n"
                      "Content-Length: 4\r\nExpect: 100-continue\r\n\r\n");
    expect_status(wire_receive(socket), 100);
    kill(daemon_pid(daemon), SIGTERM);
    while (!strstr(daemon_log(daemon), "stopping"))
        g_usleep(1000);
    wire_send(socket, "x\n5\n");
    assert_near(number_at(expect_status(wire_receive(socket), 200), "predictions.0"), 10, 1e-9);
    daemon_stop(daemon);

    ck_assert_str_eq(query_database(daemon, "models.db",
                                    "SELECT state || attempts FROM jobs WHERE model = 'endless'"),
                     "queued0");
    restart_and_compare(daemon, clients);
    await_state(daemon, endless, "running");
}
