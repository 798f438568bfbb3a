/* HTTP by hand on a loopback socket, for requests that libcurl would not send. */
#pragma once

#include "daemon.h"

/* The socket is closed when the test ends. -1 if the connection is refused. */
int wire_connect(unsigned port);

/* Fails the test unless every byte is taken. */
void wire_send(int socket, const char *text);
void wire_send_bytes(int socket, const void *bytes, size_t count);

/* The next reply. Its status is 0 if the connection closed instead. */
const Reply *wire_receive(int socket);

/* Whether the server sends or closes within this time. */
bool wire_is_readable(int socket, int milliseconds);

/* One request on a new connection. */
const Reply *wire_exchange(unsigned port, const char *request);
