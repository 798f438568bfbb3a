/* Finds and skips the lines of delimited text, without regard to quotes. */
#pragma once

#include "table/read/body.h"

enum { SLICE_BYTES = 1024 }; /* the most bytes that are searched at once for a line end */

static inline bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

/* The length up to the end of the first line, or SLICE_BYTES if the line is longer. Python on
 * Windows can end lines with CR CR LF. */
static inline size_t slice_length(Text text)
{
    size_t window = MIN(text.length, SLICE_BYTES);
    const char *feed = memchr(text.bytes, '\n', window);
    size_t length = feed ? (size_t)(feed - text.bytes) + 1 : window;
    const char *carriage = memchr(text.bytes, '\r', length);
    if (!carriage)
        return length;
    Text rest = {carriage + 1, text.length - (size_t)(carriage + 1 - text.bytes)};
    if (!take_prefix(&rest, "\n"))
        take_prefix(&rest, "\r\n");
    return text.length - rest.length;
}

/* The length of the first line, with its end. */
static inline size_t line_length(Text text)
{
    size_t length = 0;
    while (length < text.length && (length == 0 || !is_line_end(text.bytes[length - 1])))
        length += slice_length((Text){text.bytes + length, text.length - length});
    return length;
}

/* The body without the lines that skip_rows and skip_footer skip, or blank lines at the end. */
Text unskipped_lines(const UploadBody *body);

/* Counts the lines as skip_footer does, up to `cap`. */
size_t footer_length(Text lines, size_t cap);

/* Removes a first line such as "sep=;", which tells Excel the delimiter. Returns the delimiter, or
 * 0 if there is no such line. */
char take_sep_line(Text *lines);
