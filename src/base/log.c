#include "fitd/base/log.h"

#include "fitd/base/clock.h"

#include <stdbool.h>
#include <stdio.h>

const char *const log_level_names[LOG_LEVELS] = {"error", "warning", "info", "debug"};
static const char *const syslog_priorities[LOG_LEVELS] = {"<3>", "<4>", "<6>", "<7>"};

static _Atomic LogLevel threshold = LOG_INFO;
static _Atomic bool journal_form;

void log_set_level(LogLevel level)
{
    threshold = level;
}

void log_use_journal_form(void)
{
    journal_form = true;
}

/* GLib counts Unicode's own line breaks as printable. */
static bool is_shown(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return g_unichar_isprint(character) && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escaped(GString *line, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (is_shown(character))
            g_string_append_unichar(line, character);
        else
            g_string_append_printf(line, "\\u%04x", character);
    }
}

void log_event(LogLevel level, const char *format, ...)
{
    if (level > threshold)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) line = g_string_new(journal_form ? syslog_priorities[level] : "");
    if (!journal_form) {
        char now[TIMESTAMP_SIZE];
        timestamp_format(time(NULL), now);
        g_string_append_printf(line, "%s %s: ", now, log_level_names[level]);
    }
    append_escaped(line, message);
    (void)fprintf(stderr, "%s\n", line->str);
}
