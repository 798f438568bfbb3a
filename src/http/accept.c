#include "accept.h"

#include "fitd/base/number.h"
#include "fitd/base/text.h"

#include <glib.h>

enum { ANY_TYPE = 1, ANY_SUBTYPE, EXACT };

/* Takes the text up to the next comma or semicolon that is outside quotes. */
static Text next_token(const char **cursor)
{
    const char *start = *cursor, *at = start;
    for (bool quoted = false; *at && (quoted || (*at != ',' && *at != ';')); at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
    }
    *cursor = at;
    return text_trim((Text){start, (size_t)(at - start)});
}

/* Consumes a media range's parameters, and returns its quality (q), which is 1 by default. */
static double next_quality(const char **cursor)
{
    double quality = 1, given;
    while (**cursor == ';') {
        ++*cursor;
        Text parameter = next_token(cursor);
        if (g_ascii_strncasecmp(parameter.bytes, "q=", 2) == 0 &&
            number_parse(parameter.bytes + 2, parameter.length - 2, &given))
            quality = CLAMP(given, 0, 1);
    }
    return quality;
}

static inline bool range_equals(Text range, const char *name)
{
    return range.length == strlen(name) &&
           g_ascii_strncasecmp(range.bytes, name, range.length) == 0;
}

static inline int specificity(Text range, const char *type, const char *family)
{
    return range_equals(range, type)     ? EXACT
           : range_equals(range, family) ? ANY_SUBTYPE
           : range_equals(range, "*/*")  ? ANY_TYPE
                                         : 0;
}

static void keep_more_specific(MediaRangeMatch *best, MediaRangeMatch match)
{
    if (match.specificity > best->specificity)
        *best = match;
}

void accept_add(Accept *accept, const char *header)
{
    for (const char *at = header; *at; at += *at == ',') {
        Text range = next_token(&at);
        double quality = next_quality(&at);
        int position = accept->ranges++;
        keep_more_specific(&accept->json, (MediaRangeMatch){specificity(range, "application/json",
                                                                        "application/*"),
                                                            position, quality});
        keep_more_specific(&accept->csv, (MediaRangeMatch){specificity(range, "text/csv", "text/*"),
                                                           position, quality});
    }
}

bool accept_prefers_csv(const Accept *accept)
{
    MediaRangeMatch csv = accept->csv, json = accept->json;
    if (csv.quality != json.quality || csv.quality == 0)
        return csv.quality > json.quality;
    if (csv.specificity != json.specificity)
        return csv.specificity > json.specificity;
    return csv.position < json.position;
}
