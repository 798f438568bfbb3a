/* The remedies that several of the reader's refusals and warnings share. */
#pragma once

#include "fitd/base/remedy.h"
#include "fitd/table/limits.h"
#include "notation.h"

/* Each applies unless the table's cells have shown the opposite. */
#define DECIMAL_POINT(shown)                                                                       \
    remedy_if(!((shown)&SAYS_COMMA), REMEDY("Decimal point", word_option("decimal", ".")))
#define DECIMAL_COMMA(shown)                                                                       \
    remedy_if(!((shown)&SAYS_POINT), REMEDY("Decimal comma", word_option("decimal", ",")))
#define DAY_FIRST(shown)                                                                           \
    remedy_if(!((shown)&SAYS_MDY), REMEDY("Day first", word_option("date_order", "dmy")))
#define MONTH_FIRST(shown)                                                                         \
    remedy_if(!((shown)&SAYS_DMY), REMEDY("Month first", word_option("date_order", "mdy")))

#define FIRST_LINE_IS_ROW REMEDY("First line is a row", flag_option("header", false))
#define FIRST_LINE_IS_HEADER REMEDY("First line is the header", flag_option("header", true))
#define QUOTES_ARE_TEXT REMEDY("Quotes are ordinary text", flag_option("quotes", false))
#define AS_BASKETS REMEDY("Read as baskets", word_option("format", "baskets"))
#define AS_SPACED REMEDY("Spaces separate the cells", word_option("delimiter", "space"))
#define AS_ONE_COLUMN REMEDY("Read as one column", word_option("delimiter", "tab"))
#define AS_TYPE(label, column, type)                                                               \
    REMEDY(label, entry_option("types", column, column_type_names[type]))

/* More distinct words than this, among numbers or dates, do not all stand for a missing value. */
enum { MAX_STRAYS = 12 };

/* Makes missing values of the words, if they are few, and of those in `stored`, which may be NULL.
 * They are listed in `room`. */
Remedy strays_as_missing(const Dictionary *words, const Missing *stored,
                         const char *room[TABLE_MAX_MISSING_WORDS]);
