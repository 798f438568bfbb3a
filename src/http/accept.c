#include "accept.h"

#include "fitd/base/number.h"
#include "fitd/base/text.h"

#include <glib.h>

enum { ANY_TYPE = 1, ANY_SUBTYPE, EXACT };

/* Takes the text up to the next comma or semicolon that is outside quotes. */
static Text take_piece(const char **cursor)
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

/* Takes a range's parameters. */
static double take_quality(const char **cursor)
{
    double quality = 1, given;
    while (**cursor == ';') {
        ++*cursor;
        Text parameter = take_piece(cursor);
        if (g_ascii_strncasecmp(parameter.bytes, "q=", 2) == 0 &&
            number_parse(parameter.bytes + 2, parameter.length - 2, &given))
            quality = CLAMP(given, 0, 1);
    }
    return quality;
}

static inline bool spells(Text range, const char *name)
{
    return range.length == strlen(name) &&
           g_ascii_strncasecmp(range.bytes, name, range.length) == 0;
}

static inline int specificity(Text range, const char *type, const char *family)
{
    return spells(range, type)     ? EXACT
           : spells(range, family) ? ANY_SUBTYPE
           : spells(range, "*/*")  ? ANY_TYPE
                                   : 0;
}

static void consider(Match *best, Match match)
{
    if (match.specificity > best->specificity)
        *best = match;
}

void accept_add(Accept *accept, const char *header)
{
    for (const char *at = header; *at; at += *at == ',') {
        Text range = take_piece(&at);
        double quality = take_quality(&at);
        int position = accept->ranges++;
        consider(&accept->json, (Match){specificity(range, "application/json", "application/*"),
                                        position, quality});
        consider(&accept->csv,
                 (Match){specificity(range, "text/csv", "text/*"), position, quality});
    }
}

bool accept_prefers_csv(const Accept *accept)
{
    Match csv = accept->csv, json = accept->json;
    if (csv.quality != json.quality || csv.quality == 0)
        return csv.quality > json.quality;
    if (csv.specificity != json.specificity)
        return csv.specificity > json.specificity;
    return csv.position < json.position;
}
