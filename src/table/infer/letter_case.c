/* "Oslo", "oslo" and "OSLO" are one town, typed by three people. But case tells the genotype "Aa"
 * from "AA", and the key "x7Kq" from "X7kQ". So levels merge only in a column of recurring words.
 */
#include "table/read/remedies.h"
#include "typing.h"

enum { MAX_LEVELS = 100000, MIN_WORD_LETTERS = 3 };

/* The levels of a column, grouped by their folded spelling. */
typedef struct {
    Dictionary *folded;
    uint32_t *group;     /* the group of each level */
    uint32_t *commonest; /* the commonest level of each group */
    uint32_t example[2]; /* two levels of one group */
    bool words, codes;   /* what the levels that share a group look like */
} CaseGroups;

static void classify_spelling(Text level, CaseGroups *cases)
{
    size_t letters = 0;
    gunichar previous = ' ';
    for (const char *at = level.bytes; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        letters = g_unichar_isalpha(character) ? letters + 1 : 0;
        cases->words |= letters >= MIN_WORD_LETTERS;
        cases->codes |= g_unichar_islower(previous) && g_unichar_isupper(character);
        previous = character;
    }
    cases->words |= g_ascii_strcasecmp(level.bytes, "no") == 0;
}

static bool group_levels(const Dictionary *levels, const uint32_t *counts, Arena *arena,
                         CaseGroups *cases, Error *err)
{
    TRY(ARENA_NEW(arena, cases->group, levels->count, err));
    TRY(ARENA_NEW(arena, cases->commonest, levels->count, err));
    for (uint32_t code = 0; code < levels->count; code++) {
        uint32_t known = cases->folded->count;
        g_autofree char *key = text_fold(dictionary_text(levels, code));
        TRY(dictionary_add(cases->folded, text_of(key), &cases->group[code], err));
        uint32_t *commonest = &cases->commonest[cases->group[code]];
        if (cases->group[code] < known) {
            classify_spelling(dictionary_text(levels, code), cases);
            classify_spelling(dictionary_text(levels, *commonest), cases);
            cases->example[0] = *commonest;
            cases->example[1] = code;
        }
        if (cases->group[code] == known || counts[code] > counts[*commonest])
            *commonest = code;
    }
    return true;
}

static bool merge_groups(const CaseGroups *cases, ColumnSink *sink, size_t rows, Error *err)
{
    g_auto(Dictionary) merged = {0};
    for (uint32_t group = 0, code; group < cases->folded->count; group++)
        TRY(dictionary_add(&merged, dictionary_text(sink->levels, cases->commonest[group]), &code,
                           err));
    uint32_t *codes = sink->cells;
    for (size_t r = 0; r < rows; r++)
        codes[r] = codes[r] == NO_CODE ? NO_CODE : cases->group[codes[r]];
    Dictionary apart = *sink->levels;
    *sink->levels = merged;
    merged = apart;
    return true;
}

bool has_case_variants(const Dictionary *levels, bool *out, Error *err)
{
    g_auto(Dictionary) folded = {0};
    for (uint32_t code = 0, same; code < levels->count; code++) {
        g_autofree char *key = text_fold(dictionary_text(levels, code));
        TRY(dictionary_add(&folded, text_of(key), &same, err));
    }
    *out = folded.count < levels->count;
    return true;
}

bool merge_cases(ColumnSink *sink, size_t rows, size_t all_rows, const uint32_t *counts,
                 Warnings *warnings, Error *err)
{
    const Dictionary *levels = sink->levels;
    if (levels->count > MAX_LEVELS)
        return true;
    g_auto(Arena) arena = {0};
    CaseGroups cases = {.folded = dictionary_new(&arena, err)};
    TRY(cases.folded && group_levels(levels, counts, &arena, &cases, err));
    if (cases.folded->count == levels->count)
        return true;
    bool merge = cases.words && !cases.codes && cases.folded->count <= all_rows / 2;
    Warning *warning =
        warn(warnings, "categories_differ_in_case",
             "column \"%.*s\" has values that differ only in letter case, such as \"%.*s\" and "
             "\"%.*s\"; %s",
             TEXT_EXCERPT(text_of(sink->rule->name)),
             TEXT_EXCERPT(dictionary_text(levels, cases.example[0])),
             TEXT_EXCERPT(dictionary_text(levels, cases.example[1])),
             merge ? "they were read as one, and types=COLUMN:category keeps them apart"
                   : "they were kept apart, so spell them alike if they are one");
    suggest(warning, AS_TYPE("Keep them apart", sink->rule->name, COLUMN_CATEGORY));
    return !merge || merge_groups(&cases, sink, rows, err);
}
