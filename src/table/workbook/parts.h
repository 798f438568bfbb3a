/* Reads the parts of a workbook. Headings name the file of each. */
#pragma once

#include "package.h"
#include "sheet.h"

/* A cell holds a bare number, and only its number format says that it is a date or a code. */
typedef struct {
    enum {
        SHOWS_NUMBER,
        SHOWS_PERCENT,
        SHOWS_CODE,
        SHOWS_DATE,
        SHOWS_TIME,
        SHOWS_DURATION,
    } shows;
    bool has_seconds;
    char pattern[24]; /* of a code, such as 00000-0000 */
} NumberFormat;

/* What a workbook's sheets share. */
typedef struct {
    Package package;
    Dictionary *strings;   /* the text of every cell */
    Buffer shared_strings; /* uint32_t: the code in `strings` of each */
    Buffer styles;         /* the NumberFormat of each */
    bool from_1904;        /* dates count from 1904, and not from 1900 */
    bool wants_calculation;
} Workbook;

/* formats.c */

bool styles_read(Workbook *book, const char *part, Error *err);

/* Sets a cell's kind and value to what the format makes of the number. */
bool format_apply(Workbook *book, const NumberFormat *format, double number, SheetCell *cell,
                  Error *err);

/* The number that stands for a date, given in seconds since 1970. */
double serial_of_date(const Workbook *book, double seconds);

/* strings.c */

/* Gathers the text of a string, which may come in runs of several fonts. */
typedef struct {
    Buffer text;
    bool in_phonetic_run; /* which is a guide to pronunciation, and no part of the text */
} StringRuns;

/* Each takes an element within a string. */
void string_element_start(StringRuns *runs, XmlReader *reader, const char *name);
void string_element_end(StringRuns *runs, const char *name);

/* Decodes the text's escapes in place, and adds it to the workbook's strings. */
bool string_add(Workbook *book, Buffer *text, uint32_t *code, Error *err);

bool shared_strings_read(Workbook *book, const char *part, Error *err);

/* cells.c */

/* Fills in the sheet's `cells`, `merges` and `has_only_zero_formulas`. */
bool cells_read(Workbook *book, const char *part, Arena *arena, Sheet *sheet, Error *err);
