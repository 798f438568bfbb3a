/* Options that settle a refusal or a warning, for a front end to offer as buttons.
 *
 *     return fail(err, ERR_AMBIGUOUS, NULL, "...") ||
 *            offer(err, REMEDY("It is a row", flag_option("header", false)));
 */
#pragma once

#include "fitd/base/warnings.h"

typedef struct {
    const char *name;
    enum { OPTION_FLAG, OPTION_COUNT, OPTION_NUMBER, OPTION_WORD, OPTION_LIST, OPTION_ENTRY } kind;
    size_t count;
    double number;
    const char *key, *word;
    Names list;
} RemedyOption;

/* A caption, and one or two options. One with no label is passed over. */
typedef struct {
    const char *label;
    RemedyOption options[2];
} Remedy;

/* clang-format off */
#define REMEDY(label, ...) ((Remedy){label, {__VA_ARGS__}})
#define flag_option(name, flag) {name, OPTION_FLAG, .count = (flag)}
#define count_option(name, count_) {name, OPTION_COUNT, .count = (count_)}
#define number_option(name, number_) {name, OPTION_NUMBER, .number = (number_)}
#define word_option(name, word_) {name, OPTION_WORD, .word = (word_)}
#define list_option(name, list_) {name, OPTION_LIST, .list = (list_)}
#define entry_option(name, key_, word_) {name, OPTION_ENTRY, .key = (key_), .word = (word_)}
/* clang-format on */

static inline Remedy remedy_if(bool applies, Remedy remedy)
{
    return applies ? remedy : (Remedy){0};
}

/* Each appends to the existing remedies, so add the likeliest first. A remedy that does not fit in
 * REMEDIES_SIZE is left out. `list` is a JSON list or "", and `warning` may be NULL. */
void remedies_extend(char list[REMEDIES_SIZE], const Remedy *remedies, size_t count);
void warning_add_remedies(Warning *warning, const Remedy *remedies, size_t count);

#define REMEDY_LIST(...) (Remedy[]){__VA_ARGS__}, sizeof((Remedy[]){__VA_ARGS__}) / sizeof(Remedy)

/* `offer` adds remedies to an error and is false, like `fail`. `suggest` adds them to a warning. */
#define offer(err, ...) (remedies_extend((err)->remedies, REMEDY_LIST(__VA_ARGS__)), false)
#define suggest(warning, ...) warning_add_remedies(warning, REMEDY_LIST(__VA_ARGS__))
