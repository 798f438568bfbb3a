#include "daemon.h"

#include "conformance.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60, POLL_MICROSECONDS = 2000, SHOWN_BYTES = 3000 };

struct Daemon {
    const char *data_dir, *log_path, *flags;
    pid_t pid; /* 0 while it is not running */
    _Atomic unsigned port;
    pthread_mutex_t lock;
    GPtrArray *idle_clients, *replies, *logs;
};

typedef struct {
    Reply reply;
    GString *headers, *body;
    cJSON *json;
} KeptReply;

static bool daemon_started;

static void die_with_parent(void *unused G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static pid_t spawn(const char *flags, const char *log_path)
{
    const char *program = getenv("FITD");
    ck_assert_msg(program, "set FITD to the daemon's path, or run `make test-api`");
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *command = g_strjoin(" ", quoted, flags, NULL);
    g_auto(GStrv) argv = NULL;
    ck_assert_msg(g_shell_parse_argv(command, NULL, &argv, NULL), "cannot split %s", command);

    int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ck_assert_int_ge(log, 0);
    pid_t pid;
    if (!g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, die_with_parent, NULL,
                                &pid, -1, log, log, NULL))
        ck_abort_msg("cannot run %s", program);
    close(log);
    return pid;
}

static char *read_log(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

int daemon_run(const char *flags, const char **output)
{
    const char *log_path = test_format("%s/log", temporary_folder());
    int status = wait_for_exit(spawn(flags, log_path));
    *output = test_keep(read_log(log_path), g_free);
    return status;
}

static void keep(Daemon *daemon, GPtrArray *list, void *object)
{
    pthread_mutex_lock(&daemon->lock);
    g_ptr_array_add(list, object);
    pthread_mutex_unlock(&daemon->lock);
}

const char *daemon_log(Daemon *daemon)
{
    char *log = read_log(daemon->log_path);
    keep(daemon, daemon->logs, log);
    return log;
}

/* The log goes straight to standard error, as a sanitizer's report is too long for a message. */
static void abort_with_log(Daemon *daemon, const char *what)
{
    g_printerr("The daemon's log:\n%s", daemon_log(daemon));
    ck_abort_msg("%s", what);
}

static unsigned logged_port(const Daemon *daemon)
{
    static const char announcement[] = "listening on http://127.0.0.1:";
    g_autofree char *log = read_log(daemon->log_path);
    const char *found = strstr(log, announcement);
    if (!found || !strchr(found, '\n'))
        return 0;
    return (unsigned)strtoul(found + strlen(announcement), NULL, 10);
}

static void launch(Daemon *daemon)
{
    daemon->pid = spawn(daemon->flags, daemon->log_path);
    int64_t deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    while (logged_port(daemon) == 0) {
        if (waitpid(daemon->pid, NULL, WNOHANG) != 0 || g_get_monotonic_time() > deadline)
            abort_with_log(daemon, "the daemon did not start");
        g_usleep(POLL_MICROSECONDS);
    }
    daemon->port = logged_port(daemon);
}

static int end_with(Daemon *daemon, int signal)
{
    ck_assert_msg(daemon->pid, "the daemon is not running");
    kill(daemon->pid, signal);
    int status = wait_for_exit(daemon->pid);
    daemon->pid = 0;
    return status;
}

void daemon_stop(Daemon *daemon)
{
    int status = end_with(daemon, SIGTERM);
    if (status != 0)
        abort_with_log(daemon, g_strdup_printf("the daemon exited with status %d", status));
}

void daemon_kill(Daemon *daemon)
{
    if (end_with(daemon, SIGKILL) != 128 + SIGKILL)
        abort_with_log(daemon, "the daemon had exited before it was killed");
}

void daemon_restart(Daemon *daemon)
{
    if (daemon->pid)
        daemon_stop(daemon);
    launch(daemon);
}

static void reply_free(void *object)
{
    KeptReply *kept = object;
    g_string_free(kept->headers, true);
    g_string_free(kept->body, true);
    cJSON_Delete(kept->json);
    g_free(kept);
}

static void daemon_free(void *object)
{
    Daemon *daemon = object;
    g_ptr_array_unref(daemon->idle_clients);
    if (daemon->pid)
        daemon_stop(daemon);
    g_ptr_array_unref(daemon->replies);
    g_ptr_array_unref(daemon->logs);
    pthread_mutex_destroy(&daemon->lock);
    g_free(daemon);
}

Daemon *daemon_start(const char *flags)
{
    Daemon *daemon = g_new0(Daemon, 1);
    const char *home = temporary_folder();
    daemon->data_dir = test_format("%s/data", home);
    daemon->log_path = test_format("%s/log", home);
    g_autofree char *data_dir = g_shell_quote(daemon->data_dir);
    daemon->flags =
        test_format("--listen 127.0.0.1:0 --data-dir %s %s", data_dir, flags ? flags : "");
    pthread_mutex_init(&daemon->lock, NULL);
    daemon->idle_clients = g_ptr_array_new_with_free_func(curl_easy_cleanup);
    daemon->replies = g_ptr_array_new_with_free_func(reply_free);
    daemon->logs = g_ptr_array_new_with_free_func(g_free);
    launch(daemon);
    daemon_started = true;
    return test_keep(daemon, daemon_free);
}

bool test_has_daemon(void)
{
    return daemon_started;
}

const char *daemon_folder(const Daemon *daemon)
{
    return daemon->data_dir;
}

unsigned daemon_port(const Daemon *daemon)
{
    return daemon->port;
}

pid_t daemon_pid(const Daemon *daemon)
{
    return daemon->pid;
}

/* Clients are used again, so that their connections are. */
static CURL *take_client(Daemon *daemon)
{
    pthread_mutex_lock(&daemon->lock);
    GPtrArray *idle = daemon->idle_clients;
    CURL *client = idle->len ? g_ptr_array_steal_index(idle, idle->len - 1) : curl_easy_init();
    pthread_mutex_unlock(&daemon->lock);
    curl_easy_reset(client);
    return client;
}

static size_t collect(char *bytes, size_t size, size_t count, void *string)
{
    g_string_append_len(string, bytes, (gssize)(size * count));
    return size * count;
}

static CURLcode perform(CURL *client, unsigned port, const Request *request, KeptReply *kept)
{
    g_autofree char *origin = g_strdup_printf("http://127.0.0.1:%u", port);
    g_autoptr(GString) target = g_string_new(request->path);
    g_string_replace(target, " ", "%20", 0);
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(request->headers) && request->headers[i]; i++)
        headers = curl_slist_append(headers, request->headers[i]);

    curl_easy_setopt(client, CURLOPT_URL, origin);
    curl_easy_setopt(client, CURLOPT_PROXY, "");
    curl_easy_setopt(client, CURLOPT_REQUEST_TARGET, target->str);
    curl_easy_setopt(client, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(client, CURLOPT_NOBODY, (long)g_str_equal(request->method, "HEAD"));
    curl_easy_setopt(client, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(client, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(client, CURLOPT_HEADERFUNCTION, collect);
    curl_easy_setopt(client, CURLOPT_HEADERDATA, kept->headers);
    curl_easy_setopt(client, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(client, CURLOPT_WRITEDATA, kept->body);
    if (request->body) {
        size_t length = request->length ? request->length : strlen(request->body);
        curl_easy_setopt(client, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
        curl_easy_setopt(client, CURLOPT_POSTFIELDS, request->body);
    }
    CURLcode code = curl_easy_perform(client);
    curl_slist_free_all(headers);
    return code;
}

const Reply *api_request(Daemon *daemon, const Request *request)
{
    KeptReply *kept = g_new0(KeptReply, 1);
    kept->headers = g_string_new("");
    kept->body = g_string_new("");
    keep(daemon, daemon->replies, kept);

    CURL *client = take_client(daemon);
    CURLcode code = perform(client, daemon->port, request, kept);
    long status = 0;
    if (code == CURLE_OK)
        curl_easy_getinfo(client, CURLINFO_RESPONSE_CODE, &status);
    else if (!request->may_fail)
        abort_with_log(daemon, g_strdup_printf("%s %.200s: %s", request->method, request->path,
                                               curl_easy_strerror(code)));
    keep(daemon, daemon->idle_clients, client);

    Reply *reply = &kept->reply;
    *reply = (Reply){(int)status, kept->headers->str, kept->body->str, kept->body->len, NULL};
    if (status && reply->length && strstr(reply->headers, "Content-Type: application/json\r")) {
        reply->json = kept->json = cJSON_ParseWithOpts(reply->text, NULL, true);
        ck_assert_msg(reply->json, "the reply is not JSON: %.*s", SHOWN_BYTES, reply->text);
    }
    if (status)
        assert_reply_conforms(request->method, request->path, reply);
    return reply;
}

const char *reply_header(const Reply *reply, const char *name)
{
    g_autofree char *start = g_strdup_printf("\n%s: ", name);
    const char *found = strcasestr(reply->headers, start);
    if (!found)
        return NULL;
    found += strlen(start);
    return test_format("%.*s", (int)strcspn(found, "\r"), found);
}

const cJSON *expect_status(const Reply *reply, int status)
{
    ck_assert_msg(reply->status == status, "the status is %d, not %d: %.*s", reply->status, status,
                  SHOWN_BYTES, reply->text);
    return reply->json;
}

static const cJSON *call(Daemon *daemon, const char *method, const char *path, const char *body,
                         int status)
{
    g_autofree char *sent = g_strdup(body);
    if (sent && (sent[0] == '{' || sent[0] == '['))
        g_strdelimit(sent, "'", '"');
    const Reply *reply = api_send(daemon, method, path, .body = sent);
    ck_assert_msg(reply->status == status, "%s %.200s gave %d, not %d: %.*s", method, path,
                  reply->status, status, SHOWN_BYTES, reply->text);
    return reply->json;
}

const cJSON *api_get(Daemon *daemon, const char *path, int status)
{
    return call(daemon, "GET", path, NULL, status);
}

const cJSON *api_post(Daemon *daemon, const char *path, const char *body, int status)
{
    return call(daemon, "POST", path, body ? body : "", status);
}

const cJSON *api_put(Daemon *daemon, const char *path, const char *body, int status)
{
    return call(daemon, "PUT", path, body ? body : "", status);
}

const cJSON *api_delete(Daemon *daemon, const char *path, int status)
{
    return call(daemon, "DELETE", path, NULL, status);
}

void assert_error(const cJSON *document, const char *words)
{
    const char *message = string_at(document, "error");
    assert_contains(message, words);
    ck_assert_str_ne(string_at(document, "code"), "");
}
