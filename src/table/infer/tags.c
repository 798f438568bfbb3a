/* Tells lists of tags from sentences, names and addresses, which have the same separators. Tags are
 * short, and the same ones recur in different combinations. */
#include "fitd/table/tags.h"

#include "table/read/remedies.h"
#include "typing.h"

enum { MAX_SAMPLED = 2048, MAX_TAGS_READ = 16, MIN_LISTS = 2 };

typedef struct {
    uint32_t in_lists; /* how often it is in a cell that has several tags */
    uint32_t uses;     /* in any cell */
    bool leads, follows;
} TagUse;

/* What a sample of the distinct cells shows. The members after `lists` count only the cells that
 * have several tags. */
typedef struct {
    size_t cells, lists, longest;
    size_t tags, words;
    size_t lone;    /* tags that occur nowhere else */
    size_t moving;  /* tags that come first in some cells, and later in others */
    size_t spaced;  /* tags that follow a space */
    size_t numeric; /* tags that open with a digit or a minus */
} TagCounts;

static Text sampled_cell(const Dictionary *levels, size_t i)
{
    return dictionary_text(levels, (uint32_t)(i * levels->count / MIN(levels->count, MAX_SAMPLED)));
}

static size_t cells_with(const Dictionary *levels, char separator)
{
    size_t count = 0;
    for (size_t i = 0; i < MIN(levels->count, MAX_SAMPLED); i++)
        count += strchr(sampled_cell(levels, i).bytes, separator) != NULL;
    return count;
}

static bool count_cell(Text cell, char separator, Dictionary *seen, TagUse *uses, TagCounts *counts,
                       Error *err)
{
    Text tags[MAX_TAGS_READ];
    size_t count = 0;
    while (count < MAX_TAGS_READ && tags_take(&cell, separator, &tags[count]))
        count++;
    counts->lists += count > 1;
    counts->longest = MAX(counts->longest, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t code;
        TRY(dictionary_add(seen, tags[i], &code, err));
        uses[code].uses++;
        *(i == 0 ? &uses[code].leads : &uses[code].follows) = true;
        if (count == 1)
            break;
        uses[code].in_lists++;
        counts->tags++;
        counts->words += 1 + count_byte(tags[i], ' ');
        counts->spaced += i > 0 && tags[i].bytes[-1] == ' ';
        counts->numeric += is_digit(tags[i].bytes[0]) || tags[i].bytes[0] == '-';
    }
    return true;
}

static bool count_tags(const Dictionary *levels, char separator, TagCounts *out, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Dictionary) seen = {0};
    TagCounts counts = {.cells = MIN(levels->count, MAX_SAMPLED)};
    TagUse *uses;
    TRY(ARENA_NEW(&arena, uses, counts.cells * MAX_TAGS_READ, err));
    for (size_t i = 0; i < counts.cells; i++)
        TRY(count_cell(sampled_cell(levels, i), separator, &seen, uses, &counts, err));
    for (const TagUse *use = uses; use < uses + seen.count; use++) {
        counts.lone += use->uses == 1 ? use->in_lists : 0;
        counts.moving += use->leads && use->follows ? use->in_lists : 0;
    }
    *out = counts;
    return true;
}

/* A bar is seldom anything but a separator. Commas and semicolons need more evidence: the parts of
 * "Smith, Ann" and "Cork, Munster, Ireland" keep their places, and people type a space between. */
static bool are_tags(TagCounts counts, char separator)
{
    if (counts.lists < MIN_LISTS || counts.words > (separator == ',' ? 2 : 4) * counts.tags)
        return false;
    if (separator == '|')
        return 2 * counts.lone <= counts.tags;
    if (4 * counts.lone > counts.tags || (separator == ',' && 2 * counts.numeric >= counts.tags))
        return false;
    return 2 * counts.moving > counts.tags || (counts.spaced == 0 && counts.longest > 2);
}

bool find_tag_separator(const Dictionary *levels, bool declared, char *out, Error *err)
{
    for (const char *separator = TAG_SEPARATORS; *separator; separator++) {
        size_t cells = cells_with(levels, *separator);
        TagCounts counts = {0};
        if (!declared && 5 * cells >= MIN(levels->count, MAX_SAMPLED))
            TRY(count_tags(levels, *separator, &counts, err));
        if (declared ? cells > 0 : are_tags(counts, *separator)) {
            *out = *separator;
            return true;
        }
    }
    *out = (char)(declared ? TAG_SEPARATORS[0] : 0);
    return true;
}

void warn_of_tags(const Column *column, Warnings *warnings)
{
    Text name = text_of(column->name);
    suggest(
        warn(warnings, "tags_split",
             "column \"%.*s\" was read as lists of tags with \"%c\" between them, so each tag is "
             "a feature; add types=%.*s:category to keep each cell whole",
             TEXT_EXCERPT(name), column->notation->separator, TEXT_EXCERPT(name)),
        REMEDY("Keep as tags", entry_option("types", column->name, "tags")),
        AS_TYPE("Read as a category", column->name, COLUMN_CATEGORY),
        AS_TYPE("Read as text", column->name, COLUMN_TEXT));
}
