#include "fitd/table/date.h"

#include "table/cells/notation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

size_t date_format_local(double seconds, int32_t offset, char text[DATE_TEXT_SIZE])
{
    time_t whole = (time_t)floor(seconds);
    long micros = MIN(lround((seconds - (double)whole) * 1e6), 999999);
    struct tm t;
    gmtime_r(&(time_t){whole + offset}, &t);
    int length =
        snprintf(text, DATE_TEXT_SIZE, "%04d-%02d-%02d", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday);
    if (offset == 0 && fmod(seconds, SECONDS_PER_DAY) == 0)
        return (size_t)length;
    length += snprintf(text + length, (size_t)(DATE_TEXT_SIZE - length), "T%02d:%02d:%02d.%06ld",
                       t.tm_hour, t.tm_min, t.tm_sec, micros);
    while (text[length - 1] == '0')
        length--;
    length -= text[length - 1] == '.';
    size_t room = (size_t)(DATE_TEXT_SIZE - length);
    if (offset == 0)
        length += snprintf(text + length, room, "Z");
    else
        length += snprintf(text + length, room, "%c%02d:%02d", offset < 0 ? '-' : '+',
                           abs(offset) / 3600, abs(offset) / 60 % 60);
    return (size_t)length;
}

size_t date_format(double seconds, char text[DATE_TEXT_SIZE])
{
    return date_format_local(seconds, 0, text);
}
