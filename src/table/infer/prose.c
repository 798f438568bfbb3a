/* Tells messages from names, codes and categories. Text that is taken for a category teaches
 * nothing about a new message, while a category that is taken for text still works through its
 * words. So a doubtful column is text. */
#include "typing.h"

enum { MAX_SAMPLED = 4096, MAX_BYTES_READ = 512 };

/* Word counts for one cell, or their mean over the distinct cells. */
typedef struct {
    double tokens;   /* whatever stands between spaces */
    double words;    /* tokens that have a letter */
    double sentence; /* 1 if some word is not capitalised, unlike the words of a name */
} WordCounts;

/* In a script that has no spaces, the fraction of a word that one character is. Otherwise 0. */
static double word_fraction(gunichar character)
{
    switch (g_unichar_get_script(character)) {
    case G_UNICODE_SCRIPT_HAN:
        return 1.0 / 2;
    case G_UNICODE_SCRIPT_HIRAGANA:
    case G_UNICODE_SCRIPT_KATAKANA:
        return 1.0 / 3;
    case G_UNICODE_SCRIPT_THAI:
    case G_UNICODE_SCRIPT_LAO:
    case G_UNICODE_SCRIPT_KHMER:
    case G_UNICODE_SCRIPT_MYANMAR:
        return 1.0 / 4;
    default:
        return 0;
    }
}

static WordCounts count_words(Text text)
{
    WordCounts counts = {0};
    bool in_token = false, in_word = false;
    const char *end = text.bytes + MIN(text.length, MAX_BYTES_READ);
    for (const char *at = text.bytes; at < end; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        double fraction = word_fraction(character);
        if (g_unichar_isspace(character)) {
            in_token = in_word = false;
        } else if (fraction > 0) {
            counts = (WordCounts){counts.tokens + fraction, counts.words + fraction, 1};
            in_token = true;
        } else {
            counts.tokens += !in_token;
            in_token = true;
            if (!in_word && g_unichar_isalpha(character)) {
                in_word = true;
                counts.words++;
                counts.sentence = g_unichar_isupper(character) ? counts.sentence : 1;
            }
        }
    }
    return counts;
}

static WordCounts mean_word_counts(const Dictionary *levels)
{
    WordCounts sum = {0};
    size_t sampled = MIN(levels->count, MAX_SAMPLED);
    for (size_t i = 0; i < sampled; i++) {
        WordCounts one =
            count_words(dictionary_text(levels, (uint32_t)(i * levels->count / sampled)));
        sum = (WordCounts){sum.tokens + one.tokens, sum.words + one.words,
                           sum.sentence + one.sentence};
    }
    double count = (double)sampled;
    return (WordCounts){sum.tokens / count, sum.words / count, sum.sentence / count};
}

/* The fewer the distinct sentences and the more they repeat, the longer they must be. */
static const struct {
    size_t levels;
    double distinct_fraction, words;
} sentence_thresholds[] = {
    {6, 0.8, 1.6}, /* "call me", "win cash" */
    {30, 0, 2.5},
    {6, 0, 3},
    {4, 0, 4},
};

bool is_prose(const Dictionary *levels, const uint32_t *counts)
{
    if (levels->count < 2)
        return false;
    size_t cells = 0;
    for (uint32_t code = 0; code < levels->count; code++)
        cells += counts[code];
    double distinct_fraction = levels->count / (double)cells;
    WordCounts mean = mean_word_counts(levels);
    if (distinct_fraction > 0.5 && mean.tokens >= 2.5)
        return true;

    /* Short phrases in which every word is capitalised are names and titles. */
    if (mean.sentence < 1.0 / 3 && mean.words < 6)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(sentence_thresholds); i++)
        if (levels->count >= sentence_thresholds[i].levels &&
            distinct_fraction >= sentence_thresholds[i].distinct_fraction &&
            mean.words >= sentence_thresholds[i].words)
            return true;
    return false;
}
