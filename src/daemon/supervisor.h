/* What passes between the daemon and whatever runs it: signals, and systemd's protocols.
 * Without systemd, only the signals remain. */
#pragma once

#include "fitd/base/error.h"

/* EVENT_WATCHDOG comes when systemd's watchdog is due a ping, and EVENT_TICK comes each second. */
typedef enum { EVENT_STOP, EVENT_RELOAD, EVENT_WATCHDOG, EVENT_TICK } SupervisorEvent;

/* From now on SIGTERM and SIGINT are queued as EVENT_STOP, and SIGHUP as EVENT_RELOAD. */
bool supervisor_listen(Error *err);

/* Waits for the next event. */
SupervisorEvent supervisor_next_event(void);

/* The listening socket that was handed to the process, or 0 if none was. */
bool supervisor_socket(int *out, Error *err);

/* Whether standard error goes to systemd's journal. */
bool supervisor_journals_stderr(void);

void supervisor_report_ready(const char *url);
void supervisor_report_alive(void);
void supervisor_report_stopping(void);
