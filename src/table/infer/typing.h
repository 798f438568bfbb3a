/* Decides a column's type and notation from the counts of its cells, and warns of doubtful
 * cases. */
#pragma once

#include "table/cells/cell.h"

#define TYPE_NOT_GIVEN COLUMN_TYPES

/* What is known beyond the column itself. */
typedef struct {
    Notation given;                 /* what the options say */
    SpellingFlags table_flags;      /* the decimal marks and date orders that any column proves */
    MissingMarkers missing_markers; /* the markers found among the table's numbers and dates */
    unsigned year;                  /* the current one */
    bool last_year_given;           /* the request has two_digit_year_max */
    char delimiter;                 /* 0 for JSON */
} TableEvidence;

typedef struct {
    ColumnType type;
    CellRule rule;
    bool values_are_final; /* the values that CELLS_INFER read are right */
} TypeDecision;

/* typing.c */

/* Counts months such as 2024-01 as dates, if they are few and the column holds only dates besides.
 */
void count_months_as_dates(TypeCounts *type_counts);

/* The value of Notation.last_year for a column of this name, if no option gives one. */
uint8_t default_last_year(const char *name, unsigned year);

bool mostly_numbers(const TypeCounts *type_counts);
bool mostly_words(const TypeCounts *type_counts);

/* `guess` is the rule that the cells were counted under, and `forced` is TYPE_NOT_GIVEN unless the
 * request names a type. If some cells contradict the decision, its rule refuses them, so that the
 * next scan fails at the first one with its line. */
TypeDecision decide_type(const CellRule *guess, const TypeCounts *type_counts, ColumnType forced,
                         const TableEvidence *evidence, Warnings *warnings);

/* Whether the numbers that CELLS_INFER stored in the sink are dates, such as 20240131. If so, they
 * are converted to seconds in place. */
bool decide_numeric_dates(const ColumnSink *sink, size_t rows, bool declared,
                          const TableEvidence *evidence, Warnings *warnings, TypeDecision *out);

/* The case of the first true or false among the levels; `mixed` says if another's differs. */
LetterCase levels_boolean_case(const Dictionary *levels, bool *mixed);

/* Warns of a category column in which many cells are numbers or dates. */
bool warn_of_mixture(const Column *column, const TypeCounts *type_counts, Warnings *warnings,
                     Error *err);

/* column_warnings.c */

/* Warns of numbers that may be dates which a spreadsheet left unformatted. */
void warn_of_serial_dates(const Column *column, size_t rows, Warnings *warnings);

/* Warns of a level such as NA that marks missing values elsewhere in the table. */
void warn_of_missing_markers(const Column *column, MissingMarkers missing_markers,
                             Warnings *warnings);

/* units.c */

/* Adds to the notation the unit that the first levels suggest, if any. If the column is `declared`
 * to hold numbers, any word will do. */
bool find_unit(const Dictionary *levels, bool declared, Notation *notation);

/* For these two, the cells were counted under that notation. */
bool has_unit_throughout(const Notation *notation, const TypeCounts *type_counts);
bool warn_of_odd_cells(const char *column, const Dictionary *levels, const Notation *notation,
                       const TypeCounts *type_counts, Warnings *warnings, Error *err);

/* tags.c */

/* Gives the separator if the levels are lists of tags, or are `declared` to be, and otherwise 0. */
bool find_tag_separator(const Dictionary *levels, bool declared, char *out, Error *err);
void warn_of_tags(const Column *column, Warnings *warnings);

/* sentinels.c */

/* What the column held before these rows were appended. {0} is nothing. */
typedef struct {
    size_t count, distinct;
    double min, max;
} EarlierNumbers;

/* Whether warn_of_sentinels may have anything to say of a column with no earlier numbers. */
bool may_have_sentinels(const double *numbers, size_t rows);

/* Warns of a number such as -999 that lies far from the others, and may mark a missing value. */
bool warn_of_sentinels(const Column *column, size_t rows, EarlierNumbers earlier,
                       Warnings *warnings, Error *err);

/* prose.c */

/* Whether levels with these counts are prose, and not names, codes or categories. */
bool is_prose(const Dictionary *levels, const uint32_t *counts);

/* letter_case.c */

/* Whether any two of the levels differ only in letter case. */
bool has_case_variants(const Dictionary *levels, bool *out, Error *err);

/* Makes one level of words that differ only in letter case, and warns of any that stay apart.
 * `counts` has the rows of each level. The sink has `rows` of the column's `all_rows`. */
bool merge_cases(ColumnSink *sink, size_t rows, size_t all_rows, const uint32_t *counts,
                 Warnings *warnings, Error *err);
