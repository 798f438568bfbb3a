#include "catalogue.h"

#include "fitd/math/sets.h"

#include <stdlib.h>

bool catalogue_load(const Bundle *arrays, Names names, Arena *arena, Catalogue *out, Error *err)
{
    Catalogue catalogue = {.names = names};
    TRY(itemsets_load(arrays, arena, &catalogue.sets, err));
    TRY(rules_load(arrays, &catalogue.sets, &catalogue.rules, err));

    size_t items = itemsets_items(&catalogue.sets);
    uint32_t *rank_of;
    TRY(BUNDLE_GET(arrays, "item_columns", catalogue.columns, items, err));
    TRY(ARENA_NEW(arena, rank_of, names.count, err));
    for (uint32_t rank = 1; rank <= items; rank++) {
        uint32_t column = catalogue.columns[rank - 1];
        TRY(bundle_require(column < names.count && rank_of[column] == 0, "item_columns", err));
        rank_of[column] = rank;
    }
    catalogue.rank_of = rank_of;
    *out = catalogue;
    return true;
}

static int compare_to_name(const void *key, const void *entry)
{
    const Text *text = key;
    const char *name = *(const char *const *)entry;
    int order = strncmp(text->bytes, name, text->length);
    return order != 0 ? order : -(name[text->length] != '\0');
}

/* 0, with a warning, if it has none. A name is trimmed, as the cells of a table are. */
static uint32_t find_rank(const Catalogue *catalogue, const char *given, Warnings *warnings)
{
    Names names = catalogue->names;
    Text name = text_trim(text_of(given));
    const char *const *found =
        bsearch(&name, names.items, names.count, sizeof *names.items, compare_to_name);
    if (!found) {
        warn(warnings, "unknown_item", "the item \"%.*s\" was in none of the training baskets",
             TEXT_EXCERPT(name));
        return 0;
    }
    uint32_t rank = catalogue->rank_of[found - names.items];
    if (rank == 0)
        warn(warnings, "rare_item",
             "the item \"%.*s\" is below min_support, so no itemset or rule has it",
             TEXT_EXCERPT(name));
    return rank;
}

bool catalogue_select(const Catalogue *catalogue, Names names, Arena *arena, Selection *out,
                      Warnings *warnings, Error *err)
{
    uint32_t *ranks;
    bool *holds;
    TRY(ARENA_NEW(arena, ranks, names.count, err));
    TRY(ARENA_NEW(arena, holds, itemsets_items(&catalogue->sets) + 1, err));
    Selection selection = {.ranks = ranks, .holds = holds, .complete = true};
    for (size_t i = 0; i < names.count; i++) {
        uint32_t rank = find_rank(catalogue, names.items[i], warnings);
        if (rank == 0) {
            selection.complete = false;
        } else if (!holds[rank]) {
            holds[rank] = true;
            ranks[selection.count++] = rank;
        }
    }
    set_kernels()->sort(ranks, selection.count);
    *out = selection;
    return true;
}

const char *catalogue_name(const Catalogue *catalogue, uint32_t rank)
{
    return catalogue->names.items[catalogue->columns[rank - 1]];
}

void catalogue_write_items(const Catalogue *catalogue, uint32_t node, Writer *out, const char *key)
{
    uint32_t members[MAX_LENGTH];
    size_t length = itemsets_members(&catalogue->sets, node, members);
    for (size_t i = 0; i < length; i++)
        members[i] = catalogue->columns[members[i] - 1];
    set_kernels()->sort(members, length);
    write_array(out, key);
    for (size_t i = 0; i < length; i++)
        write_string(out, NULL, catalogue->names.items[members[i]]);
    write_end(out);
}
