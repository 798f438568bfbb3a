#include "notation.h"

static const char *const booleans[LETTER_CASES][2] = {
    [CASE_LOWER] = {"false", "true"},
    [CASE_TITLE] = {"False", "True"},
    [CASE_UPPER] = {"FALSE", "TRUE"},
};

/* Finds the text among the words, in any letter case. Returns `count` if it is absent. */
static size_t find_among(Text text, const char *const *words, size_t count)
{
    enum { CASE_BIT = 'a' ^ 'A' };
    for (size_t i = 0; i < count && text.length > 0; i++) {
        if (((words[i][0] ^ text.bytes[0]) & ~CASE_BIT) == 0 && strlen(words[i]) == text.length &&
            g_ascii_strncasecmp(text.bytes, words[i], text.length) == 0)
            return i;
    }
    return count;
}

bool is_among(Text text, const char *const *words, size_t count)
{
    return find_among(text, words, count) < count;
}

MissingMarkers missing_marker(Text text)
{
    static const char *const markers[] = {
        "NA",     "N/A",     "NaN",     "-NaN",    "NaT",   "null",   "?",
        "<NA>",   "\\N",     "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!",
        "#NULL!", "#SPILL!", "#CALC!",  "#N/A",    "#NA",   "N.A.",
    };
    size_t found = find_among(text, markers, G_N_ELEMENTS(markers));
    /* The last bit is for None, only as Python prints it: "none" can as well mean zero. */
    return found < G_N_ELEMENTS(markers) || text_equal(text, text_of("None")) ? 1U << found : 0;
}

bool is_infinity(Text text)
{
    static const char *const words[] = {"inf", "infinity", "∞"};
    if (!take_prefix(&text, "-"))
        take_prefix(&text, "+");
    return is_among(text, words, G_N_ELEMENTS(words));
}

bool is_total_label(Text text)
{
    static const char *const labels[] = {
        "total",       "totals", "grand total",    "subtotal",      "sum",
        "summe",       "gesamt", "gesamtergebnis", "total général", "total general",
        "total geral", "totale", "totaal",         "Итого",         "合计",
        "总计",        "合計",   "総計",           "합계"};
    take_suffix(&text, ":");
    return is_among(text, labels, G_N_ELEMENTS(labels));
}

bool is_summary_label(Text text)
{
    static const char *const labels[] = {"average",
                                         "avg",
                                         "mean",
                                         "median",
                                         "count",
                                         "min",
                                         "minimum",
                                         "max",
                                         "maximum",
                                         "std",
                                         "stdev",
                                         "std dev",
                                         "standard deviation",
                                         "mittelwert",
                                         "durchschnitt",
                                         "anzahl",
                                         "moyenne",
                                         "promedio",
                                         "media",
                                         "média",
                                         "gemiddelde",
                                         "Среднее",
                                         "平均",
                                         "平均值",
                                         "평균"};
    take_suffix(&text, ":");
    return is_total_label(text) || is_among(text, labels, G_N_ELEMENTS(labels));
}

bool boolean_read(Text text, bool *truth)
{
    static const char *const words[] = {"false", "true", "no", "yes", "f", "t", "n", "y", "0", "1"};
    size_t found = find_among(text, words, G_N_ELEMENTS(words));
    *truth = found % 2;
    return found < G_N_ELEMENTS(words);
}

LetterCase word_case(Text word)
{
    if (g_ascii_islower(word.bytes[0]))
        return CASE_LOWER;
    return g_ascii_islower(word.bytes[1]) ? CASE_TITLE : CASE_UPPER;
}

LetterCase boolean_case_of(Text text)
{
    if (text.length < 4 || text.length > 5 || !is_among(text, booleans[CASE_LOWER], 2))
        return CASE_AS_TYPED;
    return word_case(text);
}

Text boolean_in_case(Text text, LetterCase wanted)
{
    if (wanted == CASE_AS_TYPED || boolean_case_of(text) == CASE_AS_TYPED)
        return text;
    return text_of(booleans[wanted][g_ascii_tolower(text.bytes[0]) == 't']);
}

/* No-break, thin, narrow no-break and full-width. */
static const char *const wide_spaces[] = {"\u00A0", "\u2009", "\u202F", "\u3000"};

bool take_wide_space(Text *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wide_spaces); i++) {
        if (take_prefix(text, wide_spaces[i]))
            return true;
    }
    return false;
}

Text trim_wide(Text text)
{
    for (size_t before = SIZE_MAX; text.length < before;) {
        before = text.length;
        text = text_trim(text);
        if (text.length == 0 || ((text.bytes[0] | text.bytes[text.length - 1]) & 0x80) == 0)
            break;
        take_wide_space(&text);
        /* These have no width: one comes from web pages, the other from joined files. */
        (void)(take_prefix(&text, "\u200B") || take_suffix(&text, "\u200B") ||
               take_prefix(&text, "\uFEFF"));
        for (size_t i = 0; i < G_N_ELEMENTS(wide_spaces); i++)
            take_suffix(&text, wide_spaces[i]);
    }
    return text;
}
