#include "lines.h"

#define FOOTER_FILLER " \t,;|" /* a line of nothing else does not count toward skip_footer */

/* Drops the lines at the end that hold nothing but the given bytes, and the last line's end. */
static Text drop_last_lines(Text text, const char *filler)
{
    size_t length = text.length;
    for (size_t i = length; i > 0; i--) {
        if (is_line_end(text.bytes[i - 1]))
            length = i - 1;
        else if (!strchr(filler, text.bytes[i - 1]))
            break;
    }
    return (Text){text.bytes, length};
}

Text unskipped_lines(const UploadBody *body)
{
    Text text = body->text;
    for (int64_t i = 0; i < body->options->skip_rows && text.length > 0; i++) {
        size_t length = line_length(text);
        text = (Text){text.bytes + length, text.length - length};
    }
    for (int64_t i = 0; i < body->options->skip_footer && text.length > 0; i++) {
        text = drop_last_lines(text, FOOTER_FILLER);
        while (text.length > 0 && !is_line_end(text.bytes[text.length - 1]))
            text.length--;
    }
    return drop_last_lines(text, " \t");
}

size_t footer_length(Text lines, size_t cap)
{
    size_t count = 0;
    while (lines.length > 0 && count < cap) {
        size_t length = line_length(lines), filler = 0;
        while (filler < length && strchr(FOOTER_FILLER "\r\n", lines.bytes[filler]))
            filler++;
        count += filler < length;
        lines = (Text){lines.bytes + length, lines.length - length};
    }
    return count;
}

char take_sep_line(Text *lines)
{
    size_t length = line_length(*lines);
    Text line = {lines->bytes, length};
    if (take_prefix(&line, "\"") && line.length > 5 && line.bytes[5] == '"')
        line.length = 5;
    if (!take_prefix(&line, "sep=") || line.length == 0 || strchr("\"\r\n", line.bytes[0]) ||
        text_trim((Text){line.bytes + 1, line.length - 1}).length > 0)
        return 0;
    *lines = (Text){lines->bytes + length, lines->length - length};
    return line.bytes[0];
}
