/* Reading stops at the first cell that a rule refuses, but a remedy must suit all of them. So a
 * refused sheet is read once more, leniently, to see what else it holds. */
#include "remedies.h"

#include "grid.h"

Remedy strays_as_missing(const Dictionary *words, const Missing *stored,
                         const char *room[TABLE_MAX_MISSING_WORDS])
{
    Names list = {room, words->count + (stored ? stored->words.count : 0)};
    if (words->count == 0 || words->count > MAX_STRAYS || list.count > TABLE_MAX_MISSING_WORDS)
        return (Remedy){0};
    for (uint32_t i = 0; i < list.count; i++)
        room[i] = i < words->count ? dictionary_text(words, i).bytes
                                   : stored->words.items[i - words->count];
    return REMEDY(words->count == 1 ? "Treat it as missing" : "Treat the words as missing",
                  list_option("missing", list));
}

static bool reads_values(const Rule *rule)
{
    return rule->take == TAKE_NUMBERS || rule->take == TAKE_DATES;
}

const Slot *sheet_blamed_slot(const Sheet *sheet, const Error *err)
{
    if (err->kind != ERR_INVALID && err->kind != ERR_AMBIGUOUS)
        return NULL;
    for (const Slot *slot = sheet->slots; slot < sheet->slots + sheet->count; slot++) {
        if (reads_values(slot->rule) &&
            strncmp(slot->rule->name, err->column, sizeof err->column - 1) == 0)
            return slot;
    }
    return NULL;
}

/* Reads the numbers and dates alone, in one piece, as far as it can. The copy of the slots that it
 * returns holds their traits; it is NULL for want of memory. */
static const Slot *reread(const Grid *grid, Sheet sheet, Traits allowed, Dictionary *strays)
{
    Error ignored;
    Slot *slots;
    Rule *rules;
    if (!ARENA_NEW(&grid->body->arena, slots, sheet.count, &ignored) ||
        !ARENA_NEW(&grid->body->arena, rules, sheet.count, &ignored))
        return NULL;
    for (size_t s = 0; s < sheet.count; s++) {
        rules[s] = *sheet.slots[s].rule;
        rules[s].refused &= ~allowed;
        if (!reads_values(&rules[s]))
            rules[s].take = TAKE_NOTHING;
        slots[s] = (Slot){.rule = &rules[s], .cells = sheet.slots[s].cells, .strays = strays};
    }
    sheet.slots = slots;
    sheet.sample = SIZE_MAX;
    grid_fill(grid, &sheet, &ignored);
    return slots;
}

static bool offer_notation(const Grid *grid, const Sheet *sheet, const Slot *blamed, Traits shown,
                           Error *err)
{
    g_auto(Dictionary) strays = {0};
    const Slot *slots = reread(grid, *sheet, ~(Traits)0, &strays);
    TRY(slots);
    for (size_t s = 0; s < sheet->count; s++)
        shown |= slots[s].traits;
    if (blamed->rule->take == TAKE_DATES)
        return offer(err, DAY_FIRST(shown), MONTH_FIRST(shown));
    return offer(err, DECIMAL_POINT(shown), DECIMAL_COMMA(shown));
}

static bool offer_missing(const Grid *grid, const Sheet *sheet, const Slot *blamed, Error *err)
{
    g_auto(Dictionary) strays = {0};
    const char *room[TABLE_MAX_MISSING_WORDS];
    TRY(reread(grid, *sheet, NOTATION_TRAITS, &strays));

    /* A request's words replace those of a model or a data set, so they must include them. */
    const ReadOptions *options = grid->body->options;
    bool sent = options->missing.items && !options->missing_is_stored;
    return offer(err,
                 strays_as_missing(&strays, sent ? NULL : blamed->rule->notation.missing, room));
}

bool offer_cell_remedies(const Grid *grid, const Sheet *sheet, Traits shown, Error *err)
{
    const Slot *blamed = sheet_blamed_slot(sheet, err);
    TRY(blamed);
    return err->kind == ERR_AMBIGUOUS ? offer_notation(grid, sheet, blamed, shown, err)
                                      : offer_missing(grid, sheet, blamed, err);
}
