#include "profiles.h"

#include "fitd/base/number.h"

#include <float.h>
#include <time.h>

enum { SECONDS_PER_DAY = 86400, MAX_DAYS = 4000000 };

typedef enum { TRAIT_NUMBER, TRAIT_DATE, TRAIT_LEVEL, TRAIT_WORD } TraitKind;

typedef struct {
    char text[2 * NUMBER_TEXT_SIZE];
} FormattedValue;

static const char *source_name(const Layout *layout, size_t column)
{
    return layout->sources.items[layout->source_of[column]];
}

static TraitKind kind_of(const Layout *layout, size_t column)
{
    if (column >= layout->n_numbers)
        return column < layout_first_word(layout) ? TRAIT_LEVEL : TRAIT_WORD;
    return layout->is_date[column] ? TRAIT_DATE : TRAIT_NUMBER;
}

/* Returns the power of ten of the value's first digit. */
static int decimal_exponent(double value)
{
    return (int)floor(log10(CLAMP(fabs(value), DBL_TRUE_MIN, DBL_MAX)));
}

/* Rounds to three significant digits. It keeps more if they are needed to tell `value` from
 * `other`, and fewer if `value` is a fraction that is negligible beside their difference. */
static double round_for_display(double value, double other)
{
    int difference_exponent = decimal_exponent(value - other);
    int last_place = CLAMP(decimal_exponent(value) - 2, MIN(difference_exponent - 3, 0),
                           difference_exponent - 1);
    int decimals = MIN(decimal_exponent(value) - last_place, DBL_DECIMAL_DIG - 1);
    if (decimals < 0)
        return 0;
    char format[16], text[NUMBER_TEXT_SIZE];
    double result;
    g_snprintf(format, sizeof format, "%%.%de", decimals);
    g_ascii_formatd(text, sizeof text, format, value);
    return number_parse(text, strlen(text), &result) ? result : value;
}

/* Thousands separators start at five digits, so that years get none. */
static FormattedValue format_number(double value, double other)
{
    char plain[NUMBER_TEXT_SIZE];
    number_format(round_for_display(value, other), plain);
    size_t sign = plain[0] == '-', point = sign + strspn(plain + sign, "0123456789");
    FormattedValue formatted = {0};
    for (size_t from = 0, to = 0; plain[from]; from++) {
        if (point - sign > 4 && from > sign && from < point && (point - from) % 3 == 0)
            formatted.text[to++] = ',';
        formatted.text[to++] = plain[from];
    }
    return formatted;
}

/* Includes the time of day only if the other date is within two days. */
static FormattedValue format_date(double days, double other)
{
    time_t seconds = (time_t)llround(CLAMP(days, -MAX_DAYS, MAX_DAYS) * SECONDS_PER_DAY);
    struct tm t;
    gmtime_r(&seconds, &t);
    FormattedValue formatted; /* strftime would not pad a year below 1000 */
    g_snprintf(formatted.text, sizeof formatted.text, "%04d-%02d-%02d %02d:%02d:%02d",
               t.tm_year + 1900, t.tm_mon + 1, t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec);
    if (fabs(days - other) >= 2)
        *strchr(formatted.text, ' ') = '\0';
    return formatted;
}

/* Writes 0% and 100% only for exactly none and exactly all. */
static FormattedValue format_percent(double fraction)
{
    if (fraction > 0 && fraction < 0.01)
        return (FormattedValue){"under 1%"};
    if (fraction > 0.99 && fraction < 1)
        return (FormattedValue){"over 99%"};
    FormattedValue formatted;
    g_snprintf(formatted.text, sizeof formatted.text, "%.0f%%", 100 * fraction);
    return formatted;
}

static const char *frequency_word(double fraction, double overall)
{
    if (fraction > overall)
        return fraction == 1 ? "always" : fraction > 0.5 ? "mostly" : "more often";
    return fraction == 0 ? "never" : fraction < 0.1 ? "rarely" : "less often";
}

static bool add_phrase(Buffer *sentence, const Layout *layout, size_t column, double value,
                       double overall, Error *err)
{
    const char *source = source_name(layout, column);
    switch (kind_of(layout, column)) {
    case TRAIT_NUMBER:
        return buffer_printf(
            sentence, err, "%s %s (%s against %s overall)", value > overall ? "high" : "low",
            source, format_number(value, overall).text, format_number(overall, value).text);
    case TRAIT_DATE:
        return buffer_printf(sentence, err, "%s %s (%s against %s overall)",
                             value > overall ? "late" : "early", source,
                             format_date(value, overall).text, format_date(overall, value).text);
    case TRAIT_LEVEL:
        return buffer_printf(sentence, err, "%s %s (%s against %s)", frequency_word(value, overall),
                             layout->names.items[column], format_percent(value).text,
                             format_percent(overall).text);
    default:
        return buffer_printf(sentence, err, "%s says \"%s\" in %s (%s against %s)",
                             frequency_word(value, overall), layout->values[column], source,
                             format_percent(value).text, format_percent(overall).text);
    }
}

static void write_trait(const Traits *traits, size_t t, const Layout *layout, Writer *out)
{
    size_t column = traits->columns[t];
    double value = traits->values[t], overall = traits->overall[t];
    TraitKind kind = kind_of(layout, column);
    write_object(out, NULL);
    write_string(out, "column", source_name(layout, column));
    write_string(out, "feature", layout->names.items[column]);
    if (kind == TRAIT_DATE) {
        write_string(out, "mean", format_date(value, overall).text);
        write_string(out, "overall", format_date(overall, value).text);
    } else {
        if (kind != TRAIT_NUMBER)
            write_string(out, "value", layout->values[column]);
        write_number(out, kind == TRAIT_NUMBER ? "mean" : "share", value);
        write_number(out, "overall", overall);
    }
    write_number(out, "effect", traits->effects[t]);
    write_end(out);
}

/* Writes one sentence for the traits from `first` up to `end`. */
static bool write_description(const Traits *traits, size_t first, size_t end, const Layout *layout,
                              Writer *out, Error *err)
{
    g_auto(Buffer) sentence = {0};
    for (size_t t = first; t < end; t++) {
        TRY(t == first || buffer_printf(&sentence, err, ", "));
        TRY(add_phrase(&sentence, layout, traits->columns[t], traits->values[t], traits->overall[t],
                       err));
    }
    write_text(out, "description", buffer_text(&sentence));
    return true;
}

bool profiles_describe(const Traits *traits, const Layout *layout, const double *sizes,
                       size_t clusters, Writer *out, Error *err)
{
    double rows = 0;
    for (size_t c = 0; c < clusters; c++)
        rows += sizes[c];

    write_array(out, "profiles");
    for (size_t c = 0, first = 0, end = 0; c < clusters; c++, first = end) {
        while (end < traits->count && traits->clusters[end] == c)
            end++;
        write_object(out, NULL);
        write_count(out, "cluster", c);
        write_number(out, "size", sizes[c]);
        write_number(out, "share", sizes[c] / rows);
        if (first < end)
            TRY(write_description(traits, first, end, layout, out, err));
        else
            write_string(out, "description",
                         sizes[c] == 0 ? "no rows"
                                       : "nothing sets it apart: close to average in every column");
        write_array(out, "traits");
        for (size_t t = first; t < end; t++)
            write_trait(traits, t, layout, out);
        write_end(out);
        write_end(out);
    }
    write_end(out);
    return true;
}
