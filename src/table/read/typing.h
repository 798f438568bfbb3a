/* Decides what a column is, and how it is spelt, from the census of its cells. */
#pragma once

#include "cell.h"

/* What is known beyond the column itself. */
typedef struct {
    Notation given;  /* by the options */
    Traits shown;    /* the decimal marks and date orders that the table's columns say they have */
    GapMarkers gaps; /* those among its numbers and dates */
    char delimiter;  /* 0 for JSON */
} Setting;

typedef struct {
    ColumnType type;
    Rule rule;
    bool guess_stands; /* the values that TAKE_GUESS read are right */
} Verdict;

/* Counts months such as 2024-01 as dates, if they are few and the column holds only dates besides.
 */
void admit_months(Census *census);

bool mostly_numbers(const Census *census);
bool mostly_words(const Census *census);

/* `guess` is the rule that the census was taken under, and `forced` is COLUMN_TYPES unless the
 * request names a type. Where cells are at odds, the verdict's rule refuses them, so that reading
 * the column under it fails at the first one. */
Verdict judge_column(const Rule *guess, const Census *census, ColumnType forced,
                     const Setting *setting, Warnings *warnings);

/* Whether the numbers that TAKE_GUESS read into the slot are dates, such as 20240131. If so, they
 * are turned into seconds where they lie. */
bool judge_numeric_dates(const Slot *slot, size_t rows, bool declared, const Setting *setting,
                         Warnings *warnings, Verdict *out);

/* Whether levels with these counts are prose, and not names, codes or categories. */
bool is_prose(const Dictionary *levels, const uint32_t *counts);

/* The case of the first true or false among the levels; `mixed` says if another's differs. */
TruthCase levels_truth_case(const Dictionary *levels, bool *mixed);

/* Warns of numbers that may be dates which a spreadsheet left unformatted. */
void question_numbers(const Column *column, size_t rows, Warnings *warnings);

/* Warns of a number such as -999 that stands far from the others, and may mark a gap. */
bool question_sentinels(const Column *column, size_t rows, Warnings *warnings, Error *err);

/* Warns of a category that is in good part numbers or dates. */
bool question_mixture(const Column *column, const Census *census, Warnings *warnings, Error *err);

/* Warns of a category such as NA that marks gaps elsewhere in the table. */
void question_markers(const Column *column, GapMarkers gaps, Warnings *warnings);

/* Warns of categories that may be numbers with a unit. */
void question_units(const Column *column, Warnings *warnings);

/* Whether any two of the levels differ only in letter case. */
bool tells_cases_apart(const Dictionary *levels, bool *out, Error *err);

/* Makes one level of words that differ only in letter case, and warns of any that stay apart.
 * `counts` has the rows of each level. */
bool merge_cases(Slot *slot, size_t rows, const uint32_t *counts, Warnings *warnings, Error *err);
