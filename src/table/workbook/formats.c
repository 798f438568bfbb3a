/* Number formats, such as yyyy-mm-dd or 0.0%. A format decides what kind of value a number is, but
 * the digits that it hides are kept. */
#include "parts.h"

#include <math.h>
#include <stdio.h>

/* The serial number of 1 January 1970 in each date system. */
enum { UNIX_EPOCH_FROM_1900 = 25569, UNIX_EPOCH_FROM_1904 = 24107 };

/* The 1900 system counts a 29 February 1900, which never was. */
enum { FALSE_LEAP_DAY = 60 };

enum { MILLISECONDS_PER_DAY = SECONDS_PER_DAY * 1000 };

/* A format like the one that ECMA-376 gives this number, in whichever language. */
static const char *built_in_format(uint32_t id)
{
    static const struct {
        uint32_t first, last;
        const char *code;
    } formats[] = {
        {9, 10, "0%"},      {14, 17, "d"},      {18, 18, "h:mm"},    {19, 19, "h:mm:ss"},
        {20, 20, "h:mm"},   {21, 21, "mm:ss"},  {22, 22, "d"},       {27, 31, "d"},
        {32, 32, "h:mm"},   {33, 33, "mm:ss"},  {34, 36, "d"},       {45, 45, "mm:ss"},
        {46, 46, "[h]:ss"}, {47, 47, "mm:ss"},  {50, 58, "d"},       {67, 68, "0%"},
        {71, 74, "d"},      {75, 75, "h:mm"},   {76, 76, "h:mm:ss"}, {77, 77, "d"},
        {78, 78, "mm:ss"},  {79, 79, "[h]:ss"}, {80, 80, "mm:ss"},   {81, 81, "d"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (id >= formats[i].first && id <= formats[i].last)
            return formats[i].code;
    return "";
}

/* The symbols of a format for positive numbers, in lower case, without its literal text, colours
 * and conditions. A unit of elapsed time, such as [h], keeps its opening bracket. */
static GString *symbols_of(const char *code)
{
    GString *symbols = g_string_new(NULL);
    for (const char *at = code; *at && *at != ';'; at += *at != '\0') {
        if (*at == '"')
            at = strchrnul(at + 1, '"');
        else if (*at == '[' && at[1 + strspn(at + 1, "hmsHMS")] != ']')
            at = strchrnul(at, ']');
        else if (strchr("\\_*", *at))
            at++;
        else
            g_string_append_c(symbols, g_ascii_tolower(*at));
    }
    return symbols;
}

/* Whether the format only pads a whole number with zeros, and perhaps parts its digits. */
static bool read_code_pattern(const char *code, NumberFormat *format)
{
    size_t length = 0;
    for (const char *at = code; *at && *at != ';'; at++) {
        TRY(strchr("0- \\\"", *at) && length + 1 < sizeof format->pattern);
        if (strchr("0- ", *at))
            format->pattern[length++] = *at;
    }
    return count_byte((Text){format->pattern, length}, '0') > 1;
}

static NumberFormat format_of(const char *code)
{
    g_autoptr(GString) all = symbols_of(code);
    const char *symbols = all->str, *first = strpbrk(symbols, "0#?ymdhs");
    NumberFormat format = {.has_seconds = strchr(symbols, 's')};
    if (!first || strchr("0#?", *first))
        format.shows = strchr(symbols, '%')               ? SHOWS_PERCENT
                       : read_code_pattern(code, &format) ? SHOWS_CODE
                                                          : SHOWS_NUMBER;
    else if (strchr(symbols, '['))
        format.shows = SHOWS_DURATION;
    else
        format.shows = strpbrk(symbols, "yd") || !strpbrk(symbols, "hs") ? SHOWS_DATE : SHOWS_TIME;
    return format;
}

typedef struct {
    Workbook *book;
    enum { IN_OTHER, IN_FORMATS, IN_CELL_STYLES } list;
    Dictionary ids; /* of the workbook's own formats */
    Buffer formats; /* a NumberFormat for each */
} Styles;

static bool add_format(Styles *in, const char **attributes, Error *err)
{
    uint32_t code, known = in->ids.count;
    NumberFormat format = format_of(xml_attribute(attributes, "formatCode"));
    TRY(dictionary_add(&in->ids, text_of(xml_attribute(attributes, "numFmtId")), &code, err));
    return code < known || buffer_append(&in->formats, &format, sizeof format, err);
}

static bool add_style(Styles *in, const char **attributes, Error *err)
{
    Text id = text_of(xml_attribute(attributes, "numFmtId"));
    uint32_t own = dictionary_find(&in->ids, id), number;
    NumberFormat format = own != NO_CODE
                              ? ((const NumberFormat *)in->formats.bytes)[own]
                              : format_of(xml_count(id, &number) ? built_in_format(number) : "");
    return buffer_append(&in->book->styles, &format, sizeof format, err);
}

static bool start_element(XmlReader *reader, const char *name, const char **attributes, Error *err)
{
    Styles *in = reader->context;
    if (g_str_equal(name, "numFmts"))
        in->list = IN_FORMATS;
    else if (g_str_equal(name, "cellXfs"))
        in->list = IN_CELL_STYLES;
    else if (in->list == IN_FORMATS && g_str_equal(name, "numFmt"))
        return add_format(in, attributes, err);
    else if (in->list == IN_CELL_STYLES && g_str_equal(name, "xf"))
        return add_style(in, attributes, err);
    return true;
}

static bool end_element(XmlReader *reader, const char *name, Error *err G_GNUC_UNUSED)
{
    Styles *in = reader->context;
    if (g_str_equal(name, "numFmts") || g_str_equal(name, "cellXfs"))
        in->list = IN_OTHER;
    return true;
}

bool styles_read(Workbook *book, const char *part, Error *err)
{
    Styles in = {.book = book};
    XmlReader reader = {.context = &in, .start = start_element, .end = end_element};
    bool read = package_parse(&book->package, part, reader, err);
    dictionary_clear(&in.ids);
    buffer_clear(&in.formats);
    return read;
}

static bool set_text(Workbook *book, CellKind kind, const char *text, SheetCell *cell, Error *err)
{
    cell->kind = (uint8_t)kind;
    return dictionary_add(book->strings, text_of(text), &cell->text, err);
}

/* Fills the pattern's zeros from the right. Any digits that are left over go in front. */
static bool set_code(Workbook *book, const NumberFormat *format, uint64_t number, SheetCell *cell,
                     Error *err)
{
    char text[NUMBER_TEXT_SIZE + sizeof format->pattern] = "", *at = text + sizeof text - 1;
    for (size_t left = strlen(format->pattern); left > 0 || number > 0; left -= left > 0) {
        if (left > 0 && format->pattern[left - 1] != '0') {
            *--at = format->pattern[left - 1];
        } else {
            *--at = (char)('0' + number % 10);
            number /= 10;
        }
    }
    return set_text(book, CELL_TEXT, at, cell, err);
}

/* Spells a time of day or a duration as 13:53, 13:53:20 or 13:53:20.500. */
static bool set_clock(Workbook *book, const NumberFormat *format, double days, SheetCell *cell,
                      Error *err)
{
    long long milliseconds = llround(fabs(days) * MILLISECONDS_PER_DAY);
    if (format->shows != SHOWS_DURATION)
        milliseconds %= MILLISECONDS_PER_DAY;
    long long seconds = milliseconds / 1000;
    char text[DATE_TEXT_SIZE];
    size_t length =
        (size_t)snprintf(text, sizeof text, "%s%02lld:%02lld:%02lld.%03lld", days < 0 ? "-" : "",
                         seconds / 3600, seconds / 60 % 60, seconds % 60, milliseconds % 1000);
    if (milliseconds % 1000 == 0)
        text[length - strlen(format->has_seconds || seconds % 60 ? ".000" : ":00.000")] = '\0';
    return set_text(book, CELL_TEXT, text, cell, err);
}

static double unix_epoch(const Workbook *book)
{
    return book->from_1904 ? UNIX_EPOCH_FROM_1904 : UNIX_EPOCH_FROM_1900;
}

static bool precedes_false_leap_day(const Workbook *book, double serial)
{
    return !book->from_1904 && serial >= 1 && serial < FALSE_LEAP_DAY;
}

double serial_of_date(const Workbook *book, double seconds)
{
    double serial = seconds / SECONDS_PER_DAY + unix_epoch(book);
    return serial - precedes_false_leap_day(book, serial - 1);
}

/* A serial number is exact only to about a microsecond, so it is rounded to a millisecond. */
static double date_of_serial(const Workbook *book, double serial)
{
    double days = serial + precedes_false_leap_day(book, serial) - unix_epoch(book);
    return round(days * MILLISECONDS_PER_DAY) / 1000;
}

/* 0.07 * 100 is 7.000000000000001, so the product is rounded to a spreadsheet's 15 digits. */
static double percent_of(double fraction)
{
    char text[NUMBER_TEXT_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", fraction * 100), NULL);
}

bool format_apply(Workbook *book, const NumberFormat *format, double number, SheetCell *cell,
                  Error *err)
{
    cell->kind = CELL_NUMBER; /* which it stays, if the format cannot show it */
    cell->number = number;
    if (format->shows == SHOWS_NUMBER || fabs(number) >= 0x1p53)
        return true;
    if (format->shows == SHOWS_CODE)
        return number < 0 || number != trunc(number) ||
               set_code(book, format, (uint64_t)number, cell, err);
    if (format->shows == SHOWS_PERCENT) {
        cell->kind = CELL_PERCENT;
        cell->number = percent_of(number);
        return true;
    }
    double seconds = date_of_serial(book, number);
    if (!date_in_range(seconds))
        return true;
    if (format->shows != SHOWS_DATE)
        return set_clock(book, format, number, cell, err);
    /* Day 0 is no date. It is what a formula makes of an empty cell, or of a time alone. */
    if (!book->from_1904 && number >= 0 && number < 1)
        return number == 0 ? set_text(book, CELL_ERROR, "1900-01-00", cell, err)
                           : set_clock(book, format, number, cell, err);
    cell->kind = CELL_DATE;
    cell->number = seconds;
    return true;
}
