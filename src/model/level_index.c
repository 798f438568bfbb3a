/* Each level has up to two keys: its folded spelling, and its value written in one standard way.
 * A value's key has a capital letter, which folded text never has, so they share a dictionary. */
#include "level_index.h"

enum { MAX_NUMERAL_BYTES = 64, MAX_EXPONENT_DIGITS = 3 };

typedef struct {
    char bytes[MAX_NUMERAL_BYTES + sizeof(int)];
} KeyBuffer;

/* Pairs of words for 0 and 1. The later pairs have other meanings too: NO is Norway, and F is
 * female. So they count only where the column's other levels are truth values too. */
static const char *const truth_words[] = {"false", "true", "no", "yes", "n", "y", "f", "t"};
enum { TRUE_AND_FALSE = 2, ALSO_YES_AND_NO = 4, ALSO_INITIALS = G_N_ELEMENTS(truth_words) };

struct LevelIndex {
    const Dictionary *levels;
    Dictionary *keys;
    uint32_t *level_of_key; /* NO_CODE where several levels have it */
    size_t n_truth_words;
};

/* "0" or "1" for one of the first `n_words` truth words, and otherwise the text itself. */
static Text truth_as_digit(Text text, size_t n_words)
{
    if (text.length == 0 || !g_ascii_isalpha(text.bytes[0]))
        return text;
    for (size_t i = 0; i < n_words; i++)
        if (strlen(truth_words[i]) == text.length &&
            g_ascii_strncasecmp(truth_words[i], text.bytes, text.length) == 0)
            return text_of(i % 2 ? "1" : "0");
    return text;
}

static bool take_one_of(Text *text, char one, char other)
{
    if (text->length == 0 || (text->bytes[0] != one && text->bytes[0] != other))
        return false;
    *text = (Text){text->bytes + 1, text->length - 1};
    return true;
}

/* Consumes a sign, if there is one, and returns whether it was a minus. */
static bool take_sign(Text *text)
{
    const char *sign = text->bytes;
    return take_one_of(text, '+', '-') && *sign == '-';
}

static Text take_digits(Text *text)
{
    Text digits = {text->bytes, 0};
    while (digits.length < text->length && g_ascii_isdigit(digits.bytes[digits.length]))
        digits.length++;
    *text = (Text){text->bytes + digits.length, text->length - digits.length};
    return digits;
}

/* Whether all the text is an exponent such as e-3, or is empty. */
static bool read_exponent(Text text, int *exponent)
{
    *exponent = 0;
    if (!take_one_of(&text, 'e', 'E'))
        return text.length == 0;
    int sign = take_sign(&text) ? -1 : 1;
    Text digits = take_digits(&text);
    if (digits.length == 0 || digits.length > MAX_EXPONENT_DIGITS || text.length > 0)
        return false;
    for (size_t i = 0; i < digits.length; i++)
        *exponent = 10 * *exponent + sign * (digits.bytes[i] - '0');
    return true;
}

static size_t append_significant(char *key, size_t length, Text digits)
{
    for (size_t i = 0; i < digits.length; i++)
        if (length > 0 || digits.bytes[i] != '0')
            key[length++] = digits.bytes[i];
    return length;
}

/* A number's significant digits, its sign as P or N, and its power of ten. No double is involved,
 * since long identifiers differ in digits that a double would lose. Empty if the text is no
 * number. */
static Text number_key(Text text, KeyBuffer *buffer)
{
    if (text.length > MAX_NUMERAL_BYTES)
        return (Text){0};
    bool negative = take_sign(&text);
    Text whole = take_digits(&text), fraction = {0};
    const char *mark = text.bytes;
    if (take_one_of(&text, '.', ','))
        fraction = take_digits(&text);
    bool may_be_thousands = fraction.length == 3 && *mark == ',';
    int exponent;
    if (whole.length + fraction.length == 0 || may_be_thousands || !read_exponent(text, &exponent))
        return (Text){0};

    char *key = buffer->bytes;
    size_t length = append_significant(key, append_significant(key, 0, whole), fraction);
    if (length == 0)
        return text_of("0P");
    for (exponent -= (int)fraction.length; key[length - 1] == '0'; length--)
        exponent++;
    key[length++] = negative ? 'N' : 'P';
    if (exponent < 0)
        key[length++] = '-';
    for (int rest = ABS(exponent); rest > 0; rest /= 10)
        key[length++] = (char)('0' + rest % 10); /* backwards, which serves a key as well */
    return (Text){key, length};
}

static Text value_key(const LevelIndex *index, Text text, KeyBuffer *buffer)
{
    return number_key(truth_as_digit(text, index->n_truth_words), buffer);
}

static size_t count_truth_words_in_use(const Dictionary *levels)
{
    size_t named = 0, words = 0, digits = 0;
    for (uint32_t code = 0; code < levels->count; code++) {
        Text level = dictionary_text(levels, code);
        named += level.length > 0;
        words += !text_equal(truth_as_digit(level, ALSO_INITIALS), level);
        digits += text_equal(level, text_of("0")) || text_equal(level, text_of("1"));
    }
    return 2 * words > named ? ALSO_INITIALS : digits == named ? ALSO_YES_AND_NO : TRUE_AND_FALSE;
}

static bool add_key(LevelIndex *index, Text key, uint32_t level, Error *err)
{
    if (key.length == 0)
        return true;
    uint32_t known = index->keys->count, code;
    TRY(dictionary_add(index->keys, key, &code, err));
    index->level_of_key[code] = code < known ? NO_CODE : level;
    return true;
}

bool level_index_new(const Dictionary *levels, Arena *arena, const LevelIndex **out, Error *err)
{
    LevelIndex *index;
    TRY(ARENA_NEW(arena, index, 1, err));
    *index = (LevelIndex){.levels = levels,
                          .keys = dictionary_new(arena, err),
                          .n_truth_words = count_truth_words_in_use(levels)};
    TRY(index->keys && ARENA_NEW(arena, index->level_of_key, 2 * (size_t)levels->count, err));
    for (uint32_t level = 0; level < levels->count; level++) {
        KeyBuffer buffer;
        Text spelling = dictionary_text(levels, level);
        g_autofree char *folded = text_fold(spelling);
        TRY(add_key(index, text_of(folded), level, err));
        TRY(add_key(index, value_key(index, spelling, &buffer), level, err));
    }
    *out = index;
    return true;
}

const Dictionary *level_index_levels(const LevelIndex *index)
{
    return index->levels;
}

static uint32_t level_with_key(const LevelIndex *index, Text key)
{
    uint32_t code = key.length > 0 ? dictionary_find(index->keys, key) : NO_CODE;
    return code == NO_CODE ? NO_CODE : index->level_of_key[code];
}

uint32_t level_index_find(const LevelIndex *index, Text cell)
{
    KeyBuffer buffer;
    uint32_t level = dictionary_find(index->levels, cell);
    if (level == NO_CODE)
        level = level_with_key(index, value_key(index, cell, &buffer));
    if (level != NO_CODE)
        return level;
    g_autofree char *folded = text_fold(cell);
    return level_with_key(index, text_of(folded));
}
