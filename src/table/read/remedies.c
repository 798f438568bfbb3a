/* Reading stops at the first cell that a rule refuses, but a remedy must suit all the cells. So
 * after a refusal the rows are scanned once more, leniently, to see what else they hold. */
#include "remedies.h"

enum { MAX_ENTRY_BYTES = REMEDIES_SIZE / 2 };

bool strays_add(StrayWords *strays, const char *column, Text word, Error *err)
{
    if (strays->words.count > MAX_STRAYS)
        return true;
    TRY(dictionary_add(&strays->words, word, &(uint32_t){0}, err));
    if (strays->entries.strings.length > MAX_ENTRY_BYTES)
        return true;
    g_autofree char *entry = g_strdup_printf("%s:%.*s", column, (int)word.length, word.bytes);
    return dictionary_add(&strays->entries, text_of(entry), &(uint32_t){0}, err);
}

void strays_clear(StrayWords *strays)
{
    dictionary_clear(&strays->words);
    dictionary_clear(&strays->entries);
}

Remedy strays_as_missing(StrayWords *strays, const MissingWords *stored)
{
    Names kept = stored ? stored->given : (Names){0};
    bool named = strays->entries.strings.length <= MAX_ENTRY_BYTES &&
                 strays->entries.count + kept.count <= TABLE_MAX_MISSING_WORDS;
    const Dictionary *added = named ? &strays->entries : &strays->words;
    Names list = {strays->list, added->count + kept.count};
    size_t words = strays->words.count;
    if (words == 0 || words > MAX_STRAYS || list.count > TABLE_MAX_MISSING_WORDS)
        return (Remedy){0};
    for (uint32_t i = 0; i < list.count; i++)
        strays->list[i] =
            i < added->count ? dictionary_text(added, i).bytes : kept.items[i - added->count];
    return REMEDY(!named       ? "Treat as missing in every column"
                  : words == 1 ? "Treat it as missing"
                               : "Treat the words as missing",
                  list_option("missing", list));
}

static bool reads_values(const CellRule *rule)
{
    return rule->mode == CELLS_AS_NUMBERS || rule->mode == CELLS_AS_DATES;
}

const ColumnSink *scan_failed_sink(const RowScan *scan, const Error *err)
{
    if (err->kind != ERR_INVALID && err->kind != ERR_AMBIGUOUS)
        return NULL;
    for (const ColumnSink *sink = scan->sinks; sink < scan->sinks + scan->count; sink++) {
        if (reads_values(sink->rule) &&
            strncmp(sink->rule->name, err->column, sizeof err->column - 1) == 0)
            return sink;
    }
    return NULL;
}

/* Scans only the number and date columns, on one thread, as far as it can. Returns new sinks that
 * hold the columns' flags and stray words, or NULL if memory ran out. */
static const ColumnSink *reread(const TableLayout *layout, RowScan scan, SpellingFlags allowed)
{
    Error ignored;
    ColumnSink *sinks;
    CellRule *rules;
    if (!ARENA_NEW(&layout->body->arena, sinks, scan.count, &ignored) ||
        !ARENA_NEW(&layout->body->arena, rules, scan.count, &ignored))
        return NULL;
    for (size_t s = 0; s < scan.count; s++) {
        rules[s] = *scan.sinks[s].rule;
        rules[s].refused &= ~allowed;
        if (!reads_values(&rules[s]))
            rules[s].mode = CELLS_SKIP;
        sinks[s] = (ColumnSink){.rule = &rules[s],
                                .cells = scan.sinks[s].cells,
                                .strays = dictionary_new(&layout->body->arena, &ignored)};
        if (!sinks[s].strays)
            return NULL;
    }
    scan.sinks = sinks;
    scan.sample = SIZE_MAX;
    layout_scan(layout, &scan, &ignored);
    return sinks;
}

static bool offer_notation(const TableLayout *layout, const RowScan *scan, const ColumnSink *failed,
                           SpellingFlags table_flags, Error *err)
{
    const ColumnSink *sinks = reread(layout, *scan, ~(SpellingFlags)0);
    if (!sinks)
        return false;
    for (size_t s = 0; s < scan->count; s++)
        table_flags |= sinks[s].flags;
    if (failed->rule->mode == CELLS_AS_DATES)
        return offer(err, DAY_FIRST(table_flags), MONTH_FIRST(table_flags));
    return offer(err, DECIMAL_POINT(table_flags), DECIMAL_COMMA(table_flags));
}

static bool offer_missing(const TableLayout *layout, const RowScan *scan, const ColumnSink *failed,
                          Error *err)
{
    g_auto(StrayWords) strays = {0};
    Error ignored;
    const ColumnSink *sinks = reread(layout, *scan, NOTATION_FLAGS);
    TRY(sinks);
    for (const ColumnSink *sink = sinks; sink < sinks + scan->count; sink++)
        for (uint32_t code = 0; code < sink->strays->count; code++)
            TRY(strays_add(&strays, sink->rule->name, dictionary_text(sink->strays, code),
                           &ignored));

    /* A request's words replace those of a model or a data set, so they must include them. */
    const ReadOptions *options = layout->body->options;
    bool sent = options->missing.items && !options->missing_is_stored;
    return offer(err, strays_as_missing(&strays, sent ? NULL : failed->rule->notation.missing));
}

bool offer_cell_remedies(const TableLayout *layout, const RowScan *scan, SpellingFlags table_flags,
                         Error *err)
{
    const ColumnSink *failed = scan_failed_sink(scan, err);
    if (!failed)
        return false;
    return err->kind == ERR_AMBIGUOUS ? offer_notation(layout, scan, failed, table_flags, err)
                                      : offer_missing(layout, scan, failed, err);
}
