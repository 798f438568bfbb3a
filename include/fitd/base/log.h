/* One line on standard error for each event. Control characters are escaped, so that users' text
 * cannot forge a line. */
#pragma once

#include <glib.h>

typedef enum { LOG_ERROR, LOG_WARNING, LOG_INFO, LOG_DEBUG, LOG_LEVELS } LogLevel;

extern const char *const log_level_names[LOG_LEVELS];

/* Events less severe than this are dropped. It starts at LOG_INFO. */
void log_set_level(LogLevel level);

/* Lines then open with a priority such as <3>, and leave the time to the journal. */
void log_use_journal_form(void);

void log_event(LogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);
