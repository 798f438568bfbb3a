#include "words.h"

#include "fitd/table/tags.h"

/* Words are cut to this many bytes. Longer ones are addresses or encoded data. */
enum { MAX_WORD_BYTES = 64 };

typedef enum {
    GLYPH_SEPARATOR,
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

static inline bool is_common_han(gunichar character)
{
    return character >= 0x4E00 && character <= 0x9FFF;
}

static Glyph glyph_of(gunichar character)
{
    if (is_common_han(character))
        return GLYPH_UNSPACED;
    if (character >= 0xFE00 && character <= 0xFE0F) /* marks that choose how an emoji is drawn */
        return GLYPH_SEPARATOR;
    if (g_unichar_isalnum(character) || g_unichar_ismark(character))
        return is_unspaced(character) ? GLYPH_UNSPACED : GLYPH_LETTER;
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CURRENCY_SYMBOL || type == G_UNICODE_OTHER_SYMBOL ? GLYPH_SIGN
                                                                               : GLYPH_SEPARATOR;
}

static inline bool is_ascii(char byte)
{
    return (unsigned char)byte < 0x80;
}

static inline bool is_ascii_letter(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_';
}

static inline Glyph glyph_at(const char *at)
{
    if (!is_ascii(*at))
        return glyph_of(g_utf8_get_char(at));
    return is_ascii_letter(*at) ? GLYPH_LETTER : *at == '$' ? GLYPH_SIGN : GLYPH_SEPARATOR;
}

static inline char ascii_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static bool is_full_width_ascii(gunichar character)
{
    return character >= 0xFF01 && character <= 0xFF5E;
}

/* Common characters that join with none before them, and are easy to fold. */
static bool is_simple(gunichar character)
{
    return character < 0x80 || is_common_han(character) || is_full_width_ascii(character) ||
           character == 0x3001 || character == 0x3002; /* 、。 */
}

/* The end of the piece to be folded as one: up to the next simple character. */
static const char *piece_end(const char *start, const char *end)
{
    const char *at = g_utf8_next_char(start);
    while (at < end && !is_simple(g_utf8_get_char(at)))
        at = g_utf8_next_char(at);
    return at;
}

static bool fold_piece(Text piece, Buffer *out, Error *err)
{
    gunichar first = g_utf8_get_char(piece.bytes);
    if (is_simple(first) && g_utf8_next_char(piece.bytes) == piece.bytes + piece.length) {
        first = is_full_width_ascii(first) ? first - 0xFF01 + '!' : first;
        return first < 0x80 ? buffer_append(out, &(char){ascii_lower((char)first)}, 1, err)
                            : buffer_append(out, piece.bytes, piece.length, err);
    }
    g_autofree char *normal = text_normalize(piece, TEXT_NFKC);
    g_autofree char *folded = g_utf8_casefold(normal, -1);
    return buffer_append(out, folded, strlen(folded), err);
}

/* NFKC, which turns forms such as full-width letters into the ordinary ones, then case folding.
 * GLib does both slowly, so it gets only the pieces that need it. The result is terminated. */
static bool fold(Text text, Buffer *out, Error *err)
{
    out->length = 0;
    for (const char *at = text.bytes, *end = at + text.length; at < end;) {
        size_t left = (size_t)(end - at), plain = 0;
        TRY(buffer_reserve(out, left, err));
        for (char *to = out->bytes + out->length; plain < left && is_ascii(at[plain]); plain++)
            to[plain] = ascii_lower(at[plain]);
        if (plain > 0 && plain < left)
            plain--; /* an accent may follow */
        out->length += plain;
        at += plain;
        if (at < end) {
            const char *after = piece_end(at, end);
            TRY(fold_piece((Text){at, (size_t)(after - at)}, out, err));
            at = after;
        }
    }
    return buffer_append(out, "", 1, err);
}

typedef struct {
    WordVisitor visit;
    void *context;
    Text *words;
    size_t count;
} WordBatch;

static inline bool add_word(WordBatch *batch, const char *start, const char *end, Error *err)
{
    if (batch->count == WORD_BATCH) {
        TRY(batch->visit(batch->context, batch->words, batch->count, err));
        batch->count = 0;
    }
    batch->words[batch->count++] = (Text){start, (size_t)(end - start)};
    return true;
}

static bool add_pairs(WordBatch *batch, const char *start, const char *end, Error *err)
{
    const char *second = g_utf8_next_char(start);
    if (second == end)
        return add_word(batch, start, end, err);
    for (const char *after; second < end; start = second, second = after) {
        after = g_utf8_next_char(second);
        TRY(add_word(batch, start, after, err));
    }
    return true;
}

static inline const char *run_end(const char *start, Glyph glyph)
{
    const char *end = is_ascii(*start) ? start + 1 : g_utf8_next_char(start);
    if (glyph == GLYPH_SIGN || glyph == GLYPH_SEPARATOR)
        return end;
    while (glyph == GLYPH_LETTER && is_ascii_letter(*end))
        end++;
    while (glyph_at(end) == glyph)
        end = g_utf8_next_char(end);
    return end;
}

static inline bool add_words(WordBatch *batch, const char *folded, Error *err)
{
    for (const char *start = folded, *end; *start; start = end) {
        Glyph glyph = glyph_at(start);
        end = run_end(start, glyph);
        if (glyph == GLYPH_UNSPACED) {
            TRY(add_pairs(batch, start, end, err));
        } else if (glyph != GLYPH_SEPARATOR) {
            const char *cut =
                end - start > MAX_WORD_BYTES ? g_utf8_prev_char(start + MAX_WORD_BYTES + 1) : end;
            TRY(add_word(batch, start, cut, err));
        }
    }
    return true;
}

static bool add_tags(WordBatch *batch, Text list, char separator, Error *err)
{
    for (Text tag; tags_take(&list, separator, &tag);)
        TRY(add_word(batch, tag.bytes, tag.bytes + tag.length, err));
    return true;
}

bool words_visit(Text text, char separator, Buffer *scratch, WordVisitor visit, void *context,
                 Error *err)
{
    Text words[WORD_BATCH];
    WordBatch batch = {visit, context, words, 0};
    TRY(fold(text, scratch, err));
    TRY(separator ? add_tags(&batch, text_of(scratch->bytes), separator, err)
                  : add_words(&batch, scratch->bytes, err));
    return batch.count == 0 || visit(context, words, batch.count, err);
}
