#include "wire.h"

#include "conformance.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 20 };

/* The method and target of the latest request on each socket, by which its reply is checked. */
static GHashTable *request_lines;

static void note_request_line(int socket, const char *bytes, size_t count)
{
    g_autofree char *start = g_strndup(bytes, MIN(count, 1000));
    if (!request_lines)
        request_lines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
    if (g_regex_match_simple("^[A-Z]+ /", start, G_REGEX_RAW, 0))
        g_hash_table_insert(request_lines, GINT_TO_POINTER(socket), g_strsplit(start, " ", 3));
}

static void close_socket(void *socket)
{
    close(*(int *)socket);
    g_free(socket);
}

int wire_connect(unsigned port)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(fd, 0);
    test_keep(g_memdup2(&fd, sizeof fd), close_socket);
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 ? fd : -1;
}

void wire_send_bytes(int socket, const void *bytes, size_t count)
{
    if (test_has_daemon())
        note_request_line(socket, bytes, count);
    if (send(socket, bytes, count, MSG_NOSIGNAL) != (ssize_t)count)
        ck_abort_msg("the server did not take the whole request: %s", g_strerror(errno));
}

void wire_send(int socket, const char *text)
{
    wire_send_bytes(socket, text, strlen(text));
}

/* Returns false if the connection closes first. */
static bool receive_exactly(int socket, char *bytes, size_t count)
{
    ssize_t received = count ? recv(socket, bytes, count, MSG_WAITALL) : 0;
    if (received < 0 && errno == EAGAIN)
        ck_abort_msg("no reply came in %d seconds", PATIENCE_SECONDS);
    return received == (ssize_t)count;
}

const Reply *wire_receive(int socket)
{
    Reply *reply = test_keep(g_new(Reply, 1), g_free);
    *reply = (Reply){.headers = "", .text = ""};
    g_autoptr(GString) head = g_string_new("");
    for (char byte; !g_str_has_suffix(head->str, "\r\n\r\n"); g_string_append_c(head, byte))
        if (!receive_exactly(socket, &byte, 1))
            return reply;
    reply->headers = test_format("%s", head->str);
    reply->status = (int)strtol(head->str + strlen("HTTP/1.1 "), NULL, 10);

    const char *length = reply_header(reply, "Content-Length");
    reply->length = length ? strtoul(length, NULL, 10) : 0;
    char *text = test_keep(g_malloc0(reply->length + 1), g_free);
    ck_assert_msg(receive_exactly(socket, text, reply->length), "the reply was cut short");
    reply->text = text;
    reply->json = test_keep(cJSON_Parse(text), (GDestroyNotify)cJSON_Delete);
    char **line =
        request_lines ? g_hash_table_lookup(request_lines, GINT_TO_POINTER(socket)) : NULL;
    if (line && reply->json)
        assert_reply_conforms(line[0], line[1], reply);
    return reply;
}

bool wire_is_readable(int socket, int milliseconds)
{
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, milliseconds) > 0;
}

const Reply *wire_exchange(unsigned port, const char *request)
{
    int socket = wire_connect(port);
    wire_send(socket, request);
    return wire_receive(socket);
}
