#include "fitd/base/log.h"

#include "fitd/base/clock.h"

#include <stdio.h>

static _Atomic LogLevel threshold = LOG_INFO;

void log_set_level(LogLevel level)
{
    threshold = level;
}

static void append_escaped(GString *line, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isprint(character) && g_unichar_type(character) != G_UNICODE_LINE_SEPARATOR)
            g_string_append_unichar(line, character);
        else
            g_string_append_printf(line, "\\u%04x", character);
    }
}

void log_event(LogLevel level, const char *format, ...)
{
    static const char *const level_names[] = {"error", "warning", "info", "debug"};
    if (level > threshold)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    char now[TIMESTAMP_SIZE];
    timestamp_format(time(NULL), now);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s %s: ", now, level_names[level]);
    append_escaped(line, message);
    (void)fprintf(stderr, "%s\n", line->str);
}
