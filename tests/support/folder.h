/* Looks into a daemon's data folder. */
#pragma once

#include "daemon.h"

/* Runs a statement on a file of a daemon that is not running. Returns its first value, or "". */
const char *query_database(Daemon *daemon, const char *file, const char *sql);

/* Fails the test unless both files of a daemon that is not running pass SQLite's checks. */
void assert_intact(Daemon *daemon);

/* Whether any file in the folder has these bytes. */
bool folder_has_text(Daemon *daemon, const char *text);
