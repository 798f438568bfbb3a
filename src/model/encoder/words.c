#include "words.h"

/* Longer runs are addresses or encoded data, which say nothing past their start. */
enum { LONGEST_WORD = 64 };

typedef enum {
    GLYPH_GAP,
    GLYPH_LETTER,   /* or digit */
    GLYPH_UNSPACED, /* of a script with no spaces between words */
    GLYPH_SIGN,     /* a currency sign or emoji: a word by itself */
} Glyph;

static bool is_unspaced(gunichar character)
{
    switch (g_unichar_get_script(character)) {
    case G_UNICODE_SCRIPT_HAN:
    case G_UNICODE_SCRIPT_HIRAGANA:
    case G_UNICODE_SCRIPT_KATAKANA:
    case G_UNICODE_SCRIPT_THAI:
    case G_UNICODE_SCRIPT_LAO:
    case G_UNICODE_SCRIPT_KHMER:
    case G_UNICODE_SCRIPT_MYANMAR:
        return true;
    default:
        return character == 0x30FC; /* the long vowel mark, which both kana share */
    }
}

static inline Glyph glyph_at(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return g_ascii_isalnum(*at) || *at == '_' ? GLYPH_LETTER
               : *at == '$'                       ? GLYPH_SIGN
                                                  : GLYPH_GAP;
    gunichar character = g_utf8_get_char(at);
    if (g_unichar_isalnum(character) || g_unichar_ismark(character))
        return is_unspaced(character) ? GLYPH_UNSPACED : GLYPH_LETTER;
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CURRENCY_SYMBOL || type == G_UNICODE_OTHER_SYMBOL ? GLYPH_SIGN
                                                                               : GLYPH_GAP;
}

/* Compatibility forms, such as full-width letters, fold to the ordinary ones. */
static char *fold(Text text)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < text.length; i++)
        bits |= (unsigned char)text.bytes[i];
    if (bits < 0x80) /* the same result, many times faster */
        return g_ascii_strdown(text.bytes, (gssize)text.length);
    g_autofree char *normal = g_utf8_normalize(text.bytes, (gssize)text.length, G_NORMALIZE_NFKC);
    return g_utf8_casefold(normal, -1);
}

static bool visit_pairs(const char *start, const char *end, WordVisitor visit, void *context,
                        Error *err)
{
    const char *second = g_utf8_next_char(start);
    if (second == end)
        return visit(context, (Text){start, (size_t)(end - start)}, err);
    for (const char *after; second < end; start = second, second = after) {
        after = g_utf8_next_char(second);
        TRY(visit(context, (Text){start, (size_t)(after - start)}, err));
    }
    return true;
}

bool words_visit(Text text, WordVisitor visit, void *context, Error *err)
{
    g_autofree char *folded = fold(text);
    for (const char *start = folded, *end; *start; start = end) {
        Glyph glyph = glyph_at(start);
        const char *cut = end = g_utf8_next_char(start);
        while (glyph != GLYPH_SIGN && *end && glyph_at(end) == glyph) {
            end = g_utf8_next_char(end);
            cut = end - start <= LONGEST_WORD ? end : cut;
        }
        if (glyph == GLYPH_UNSPACED)
            TRY(visit_pairs(start, end, visit, context, err));
        else if (glyph != GLYPH_GAP)
            TRY(visit(context, (Text){start, (size_t)(cut - start)}, err));
    }
    return true;
}
