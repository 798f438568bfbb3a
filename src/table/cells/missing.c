/* The words that the option `missing` gives. An entry such as age:unknown makes "unknown" missing
 * in the column age alone. Like any entry it is also a word as it stands, since 00:00 may be meant.
 */
#include "fitd/base/number.h"
#include "fitd/table/limits.h"
#include "notation.h"

#include <math.h>

enum { MAX_COLONS = 16 }; /* in a column's name */

/* Copies the list, which may be NULL, with room for more words. */
static bool missing_copy(const MissingWords *from, size_t room, Arena *arena, MissingWords **out,
                         Error *err)
{
    size_t count = from ? from->words.count : 0;
    MissingWords *missing;
    const char **words;
    double *numbers;
    TRY(ARENA_NEW(arena, missing, 1, err));
    TRY(ARENA_NEW(arena, words, count + room, err));
    TRY(ARENA_NEW(arena, numbers, count + room, err));
    for (size_t i = 0; i < count; i++) {
        words[i] = from->words.items[i];
        numbers[i] = from->numbers[i];
    }
    *missing = (MissingWords){from ? from->given : (Names){0}, {words, count}, numbers};
    *out = missing;
    return true;
}

/* The list must have room. A repeated word is left out. */
static bool missing_add(MissingWords *missing, const char *spelling, Arena *arena, Error *err)
{
    Text word = trim_cell(text_of(spelling));
    if (names_find_text(missing->words, word) != NOT_FOUND)
        return true;
    const char *copy = arena_text(arena, word, err);
    TRY(copy);
    double *number = (double *)&missing->numbers[missing->words.count];
    if (!number_parse(word.bytes, word.length, number))
        *number = NAN;
    ((const char **)missing->words.items)[missing->words.count++] = copy;
    return true;
}

bool missing_new(Names words, Arena *arena, const MissingWords **out, Error *err)
{
    if (words.count == 0) {
        *out = NULL;
        return true;
    }
    if (words.count > TABLE_MAX_MISSING_WORDS)
        return fail(err, ERR_TOO_LARGE, "missing", "missing lists %zu words; the limit is %d",
                    words.count, TABLE_MAX_MISSING_WORDS);
    MissingWords *missing;
    TRY(missing_copy(NULL, words.count, arena, &missing, err));
    for (size_t i = 0; i < words.count; i++)
        TRY(missing_add(missing, words.items[i], arena, err));
    missing->given = missing->words;
    *out = missing;
    return true;
}

/* The column that an entry names, or NO_CODE. Both the name and the word may hold colons, and the
 * longest name wins. */
static uint32_t column_of_entry(const char *entry, const NameIndex *columns, const char **word)
{
    uint32_t column = NO_CODE;
    const char *colon = strchr(entry, ':');
    for (size_t i = 0; colon && colon - entry <= TABLE_MAX_NAME_BYTES && i <= MAX_COLONS; i++) {
        uint32_t found = name_index_find(columns, (Text){entry, (size_t)(colon - entry)});
        if (found != NO_CODE) {
            column = found;
            *word = colon + 1;
        }
        colon = strchr(colon + 1, ':');
    }
    return column;
}

bool missing_by_column(const MissingWords *shared, const NameIndex *columns, Arena *arena,
                       const MissingWords ***out, Error *err)
{
    const MissingWords **lists;
    TRY(ARENA_NEW(arena, lists, columns->count, err));
    for (size_t c = 0; c < columns->count; c++)
        lists[c] = shared;
    for (size_t i = 0; shared && i < shared->given.count; i++) {
        const char *word = "";
        uint32_t c = column_of_entry(shared->given.items[i], columns, &word);
        MissingWords *own;
        if (c == NO_CODE)
            continue;
        TRY(missing_copy(lists[c], 1, arena, &own, err) && missing_add(own, word, arena, err));
        lists[c] = own;
    }
    *out = lists;
    return true;
}

bool missing_has_number(const MissingWords *missing, double value)
{
    for (size_t i = 0; i < missing->words.count; i++) {
        if (missing->numbers[i] == value)
            return true;
    }
    return false;
}
