/* Formats a table's dates, which are held as seconds since 1970 UTC. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { DATE_TEXT_SIZE = 40 };

/* Writes ISO 8601, such as 2024-01-31T09:30:00.25Z, or 2024-01-31 for midnight. The year must be
 * from 1 to 9999. Returns the length. */
size_t date_format(double seconds, char text[DATE_TEXT_SIZE]);

/* Like date_format, for days since 1970, to the nearest second of a year that it can write. */
size_t date_format_days(double days, char text[DATE_TEXT_SIZE]);

/* Like date_format, in a time zone `offset` seconds ahead of UTC: 2024-01-31T04:30:00-05:00. */
size_t date_format_local(double seconds, int32_t offset, char text[DATE_TEXT_SIZE]);
