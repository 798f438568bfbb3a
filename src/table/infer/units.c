/* Finds the columns of words that are really numbers: times of day, and quantities in one unit.
 * Codes look much the same, as A12, 12B and Room 12 do, so the word must be likely to be a unit. */
#include "table/read/remedies.h"
#include "typing.h"

enum { MAX_TRIED = 16 }; /* levels, in search of the first with a unit */

/* Only these may stand before a number. Codes that are also words or common labels are left out. */
static const char currencies[] =
    "|AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY"
    "|KES|KRW|MXN|MYR|NGN|NOK|NZD|PHP|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
    "|A$|AU$|C$|CA$|HK$|MX$|NT$|NZ$|S$|US$|CN¥|JP¥|Fr.|kr|kr.|Ksh|RM|Rp|Rs|Rs.|zł|Kč|Ft|TL"
    "|₺|₪|₫|₱|₦|₴|฿|";

/* These are units even if they touch the number, have one letter, or open with a capital. */
static const char symbols[] =
    "|g|kg|Kg|KG|mg|µg|t|lb|lbs|oz|m|km|Km|KM|cm|mm|µm|nm|mi|ft|in|yd|m2|m²|m3|m³|sqm|sqft|sq ft"
    "|l|L|ml|mL|cl|dl|cc|CC|gal|fl oz|s|ms|µs|ns|sec|min|h|hr|hrs|yr|yrs|km/h|m/s|mph|rpm|bpm|hp|HP"
    "|W|kW|MW|Wh|kWh|MWh|V|mV|kV|mA|Ah|mAh|Hz|kHz|MHz|GHz|Nm|Pa|hPa|kPa|MPa|bar|psi|mmHg|dB|ppm|kJ"
    "|kcal|kB|KB|MB|GB|TB|KiB|MiB|GiB|Mbps|px|°|°C|°F|℃|‰|元|円|원|岁|歳|";

static bool is_listed(const char *list, const char *unit)
{
    char entry[UNIT_SIZE + 2];
    g_snprintf(entry, sizeof entry, "|%s|", unit);
    return !strchr(unit, '|') && strstr(list, entry);
}

/* `flags` are those of the cells that have the unit. */
static bool is_likely_unit(const char *unit, SpellingFlags flags)
{
    if (flags & INEXACT || (flags & (ZERO_PADDED | NOT_ONLY_DIGITS)) == ZERO_PADDED)
        return false;
    /* CAD12 may be a code, but CAD12.50 is not. */
    if (flags & UNIT_FIRST)
        return is_listed(currencies, unit) &&
               (!(flags & UNIT_ATTACHED) || flags & NOT_ONLY_DIGITS ||
                !g_ascii_isupper(unit[strlen(unit) - 1]));
    if (is_listed(symbols, unit) || is_listed(currencies, unit))
        return true;
    /* Any other word that is not a name, as in 3 rooms but not 3 Broadway. */
    return !(flags & UNIT_ATTACHED) && strlen(unit) > 1 && !strpbrk(unit, " ,;|") &&
           !g_unichar_isupper(g_utf8_get_char(unit));
}

bool find_unit(const Dictionary *levels, bool declared, Notation *notation)
{
    for (uint32_t code = 0; code < MIN(levels->count, MAX_TRIED); code++) {
        Text level = dictionary_text(levels, code);
        char unit[UNIT_SIZE];
        double value;
        SpellingFlags flags;
        if (time_of_day_read(level, &value)) {
            notation->time_of_day = true;
            return true;
        }
        if (!numeral_read(level, notation->decimal, &value, &flags) &&
            quantity_read(level, notation->decimal, &value, unit, &flags) &&
            (declared || is_likely_unit(unit, flags | NOT_ONLY_DIGITS))) {
            memcpy(notation->unit, unit, sizeof unit);
            return true;
        }
    }
    return false;
}

static bool has_odd_cells(const TypeCounts *type_counts)
{
    return type_counts->words + type_counts->dates > 0 ||
           type_counts->flags & (UNITLESS | PERCENT | CURRENCIES);
}

bool has_unit_throughout(const Notation *notation, const TypeCounts *type_counts)
{
    return !has_odd_cells(type_counts) &&
           (notation->time_of_day || is_likely_unit(notation->unit, type_counts->flags));
}

bool warn_of_odd_cells(const char *column, const Dictionary *levels, const Notation *notation,
                       const TypeCounts *type_counts, Warnings *warnings, Error *err)
{
    if (!has_odd_cells(type_counts) || type_counts->numbers * 3 < type_counts->words)
        return true;
    g_auto(StrayWords) strays = {0};
    bool has_digits = false; /* a cell such as 5 lb is no missing value */
    for (uint32_t code = 0; code < levels->count && strays.words.count <= MAX_STRAYS; code++) {
        Text level = dictionary_text(levels, code);
        TypeCounts one = {0};
        classify_cell(&one, level, notation, 1);
        if (has_odd_cells(&one)) {
            TRY(strays_add(&strays, column, level, err));
            has_digits |= strpbrk(level.bytes, "0123456789") != NULL;
        }
    }
    if (strays.words.count > 0)
        suggest(warn(warnings, "units_in_cells",
                     "column \"%.*s\" was read as a category, since it has %s%s but also \"%.*s\"; "
                     "write all its cells alike, or list any that stand for a missing value in the "
                     "option missing",
                     TEXT_EXCERPT(text_of(column)),
                     notation->time_of_day ? "times of day" : "numbers in ", notation->unit,
                     TEXT_EXCERPT(dictionary_text(&strays.words, 0))),
                AS_TYPE("Keep as a category", column, COLUMN_CATEGORY),
                remedy_if(!has_digits, strays_as_missing(&strays, NULL)));
    return true;
}
