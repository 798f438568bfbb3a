/* What passes between the daemon and whatever runs it: signals, and systemd's protocols.
 * Without systemd, only the signals remain. */
#pragma once

#include "fitd/base/error.h"

/* The last comes each second. */
typedef enum { ORDER_STOP, ORDER_RELOAD, ORDER_SHOW_LIFE, ORDER_TIDY } Order;

/* From now on SIGTERM, SIGINT and SIGHUP are kept as orders. */
bool supervisor_listen(Error *err);

/* Waits for a signal or, if there is a watchdog, until it is time to feed it. */
Order supervisor_next_order(void);

/* The listening socket that was handed to the process, or 0 if none was. */
bool supervisor_socket(int *out, Error *err);

bool supervisor_journals_stderr(void);

void supervisor_report_ready(const char *url);
void supervisor_report_alive(void);
void supervisor_report_stopping(void);
