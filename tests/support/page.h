/* Runs the examples of a Markdown page against a test daemon, with the real shell and curl.
 *
 * Each fenced `sh` block runs in one temporary folder, with the daemon's address in place of
 * localhost:8642. Give a block that must not run another language, such as `console`. A `json` or
 * `text` block that follows one, under the same heading, shows the reply to its last call. Every
 * call must succeed, except a last one whose shown reply has an "error". */
#pragma once

#include "daemon.h"

/* The path is from the top of the repository. Returns the number of replies that were checked. */
size_t page_run(Daemon *daemon, const char *path);

/* NULL if the JSON that is shown is part of the reply, and otherwise the first difference. Objects
 * may leave members out; lists are whole. A number with a point or an exponent must match to the
 * digits shown, and a whole number to within rounding error. */
const char *page_difference(const char *shown, const char *reply);
