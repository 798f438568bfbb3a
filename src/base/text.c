#include "fitd/base/text.h"

#include <glib.h>

enum { EXCERPT_BYTES = 80, COMPARED_BYTES = 64, JOINED_BYTES = 240, PIECE_BYTES = 128 };

int text_excerpt_length(Text text)
{
    if (text.length <= EXCERPT_BYTES)
        return (int)text.length;
    const char *cut = g_utf8_find_prev_char(text.bytes, text.bytes + EXCERPT_BYTES + 1);
    return cut ? (int)(cut - text.bytes) : 0;
}

size_t count_byte(Text text, char byte)
{
    const char *end = text.bytes + text.length;
    size_t count = 0;
    for (const char *at = text.bytes; (at = memchr(at, byte, (size_t)(end - at))); at++)
        count++;
    return count;
}

Text text_trim(Text text)
{
    while (text.length > 0 && g_ascii_isspace(text.bytes[text.length - 1]))
        text.length--;
    while (text.length > 0 && g_ascii_isspace(text.bytes[0]))
        text = (Text){text.bytes + 1, text.length - 1};
    return text;
}

Text text_without_bom(Text text)
{
    const Text mark = text_of("\uFEFF");
    bool marked = text.length >= mark.length && memcmp(text.bytes, mark.bytes, mark.length) == 0;
    return marked ? (Text){text.bytes + mark.length, text.length - mark.length} : text;
}

/* Marks, the vowels and finals of a Hangul syllable, and half-width voicing signs. */
static bool joins_previous(gunichar character)
{
    return g_unichar_ismark(character) || (character >= 0x1160 && character <= 0x11FF) ||
           character == 0xFF9E || character == 0xFF9F;
}

/* GLib takes quadratic time, so it gets short pieces, cut where characters do not join. Only a
 * run of accents far longer than any language has is cut regardless. */
char *text_normalize(Text text, TextForm form)
{
    GNormalizeMode mode = form == TEXT_NFKC ? G_NORMALIZE_NFKC : G_NORMALIZE_NFC;
    GString *normal = g_string_sized_new(text.length);
    const char *end = text.bytes + text.length;
    for (const char *start = text.bytes, *at = start; start < end; start = at) {
        while (at < end && at - start < 2 * PIECE_BYTES &&
               (at - start < PIECE_BYTES || joins_previous(g_utf8_get_char(at))))
            at = g_utf8_next_char(at);
        g_autofree char *piece = g_utf8_normalize(start, at - start, mode);
        g_string_append(normal, piece);
    }
    return g_string_free(normal, FALSE);
}

char *text_fold(Text text)
{
    text = text_trim(text);
    g_autofree char *folded = g_utf8_casefold(text.bytes, (gssize)text.length);
    return text_normalize(text_of(folded), TEXT_NFC);
}

size_t names_find_text(Names names, Text name)
{
    for (size_t i = 0; i < names.count; i++)
        if (text_equal(name, text_of(names.items[i])))
            return i;
    return NOT_FOUND;
}

size_t names_find(Names names, const char *name)
{
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return i;
    return NOT_FOUND;
}

/* Like Levenshtein's distance, but a changed letter costs as much as two dropped ones. That keeps
 * a shortened name ("clusters") nearer its full form than any other short name. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, COMPARED_BYTES), b_length = strnlen(b, COMPARED_BYTES);
    size_t row[COMPARED_BYTES + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            bool same = g_ascii_tolower(a[i - 1]) == g_ascii_tolower(b[j - 1]);
            size_t best = same ? diagonal : MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[b_length];
}

/* A name is near if a third of the letters differ at most, or if it holds the whole of a word. */
static const char *nearest_name(Names names, const char *misspelt)
{
    enum { MIN_WORD_LENGTH = 3 };
    size_t length = strnlen(misspelt, COMPARED_BYTES);
    const char *nearest = NULL;
    double min_fraction = G_MAXDOUBLE;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        size_t edits = edit_distance(name, misspelt);
        size_t letters = strnlen(name, COMPARED_BYTES) + length;
        bool near =
            3 * edits <= letters || (length >= MIN_WORD_LENGTH && strcasestr(name, misspelt));
        double fraction = (double)edits / (double)MAX(letters, 1);
        if (near && fraction < min_fraction) {
            min_fraction = fraction;
            nearest = name;
        }
    }
    return nearest;
}

const char *names_find_split(Names names, const char *part)
{
    size_t length = strlen(part);
    for (size_t i = 0; i < names.count; i++)
        if (g_str_has_prefix(names.items[i], part) && names.items[i][length] == ',')
            return names.items[i];
    return NULL;
}

char *names_hint(Names names, const char *misspelt)
{
    const char *split = names_find_split(names, misspelt);
    if (split)
        return g_strdup_printf("did you mean \"%.*s\"? A comma divides a list, unless the list is "
                               "written as JSON: [\"a, b\",\"c\"]",
                               TEXT_EXCERPT(text_of(split)));
    const char *nearest = nearest_name(names, misspelt);
    if (!nearest) {
        g_autofree char *list = names_join(names);
        return names.count > 0 ? g_strconcat("use one of ", list, NULL) : g_strdup("leave it out");
    }
    return g_strdup_printf("did you mean \"%.*s\"?", TEXT_EXCERPT(text_of(nearest)));
}

char *names_join(Names names)
{
    GString *list = g_string_new(NULL);
    size_t shown = 0;
    for (; shown < names.count && list->len < JOINED_BYTES; shown++)
        g_string_append_printf(list, "%s%.*s", shown > 0 ? ", " : "",
                               TEXT_EXCERPT(text_of(names.items[shown])));
    if (shown < names.count)
        g_string_append_printf(list, " and %zu more", names.count - shown);
    return g_string_free(list, FALSE);
}
