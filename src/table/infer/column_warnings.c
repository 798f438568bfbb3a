/* Warns of columns whose inferred type may not be what the user meant. */
#include "table/read/remedies.h"
#include "typing.h"

enum {
    SERIAL_1970 = 25569, /* as spreadsheets count days */
    SERIAL_2050 = 54789,
};

void warn_of_serial_dates(const Column *column, size_t rows, Warnings *warnings)
{
    if (!strcasestr(column->name, "date") && g_ascii_strcasecmp(column->name, "day") != 0)
        return;
    size_t serials = 0;
    for (size_t r = 0; r < rows; r++) {
        if (column->numbers[r] < SERIAL_1970 || column->numbers[r] > SERIAL_2050)
            return;
        serials += column->numbers[r] > 0;
    }
    if (serials > 0)
        suggest(
            warn(warnings, "serial_dates",
                 "column \"%.*s\" was read as numbers, but they look like a spreadsheet's serial "
                 "dates; format them as dates before saving",
                 TEXT_EXCERPT(text_of(column->name))),
            AS_TYPE("Keep as numbers", column->name, COLUMN_NUMBER));
}

void warn_of_missing_markers(const Column *column, MissingMarkers missing_markers,
                             Warnings *warnings)
{
    for (uint32_t code = 0; missing_markers && code < column->levels->count; code++) {
        Text level = dictionary_text(column->levels, code);
        if (!(missing_marker(level) & missing_markers))
            continue;
        g_autofree char *entry = g_strconcat(column->name, ":", level.bytes, NULL);
        suggest(warn(warnings, "gap_marker_kept",
                     "\"%s\" was kept as a value in column \"%.*s\", though among the table's "
                     "numbers or dates it marks a gap; add missing=%.*s:%s if it does so here too",
                     level.bytes, TEXT_EXCERPT(text_of(column->name)),
                     TEXT_EXCERPT(text_of(column->name)), level.bytes),
                REMEDY("Treat it as missing",
                       list_option("missing", ((Names){(const char *[]){entry}, 1}))),
                AS_TYPE("Keep it as a value", column->name, COLUMN_CATEGORY));
    }
}
