/* Time, for measuring and for showing. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <time.h>

/* `start` is from g_get_monotonic_time. */
static inline double seconds_since(int64_t start)
{
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

enum { TIMESTAMP_SIZE = 32 };

/* ISO 8601 in UTC: 2026-01-31T09:30:00Z. */
static inline void timestamp_format(time_t time, char text[TIMESTAMP_SIZE])
{
    struct tm parts;
    (void)strftime(text, TIMESTAMP_SIZE, "%FT%TZ", gmtime_r(&time, &parts));
}
