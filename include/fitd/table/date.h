/* The one way in which a table's dates, seconds since 1970 UTC, are written out. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { DATE_TEXT_SIZE = 40 };

/* ISO 8601, as 2024-01-31T09:30:00.25Z, or at midnight 2024-01-31. The year must be from 1 to 9999.
 * Returns the length. */
size_t date_format(double seconds, char text[DATE_TEXT_SIZE]);

/* The same on a clock that is `offset` seconds ahead of UTC: 2024-01-31T04:30:00-05:00. */
size_t date_format_local(double seconds, int32_t offset, char text[DATE_TEXT_SIZE]);
