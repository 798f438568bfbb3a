#include "rule_model.h"

#include "fitd/math/sets.h"

#include <stdlib.h>

static bool thresholds_load(const Bundle *arrays, RuleModel *model, Error *err)
{
    model->has_thresholds = bundle_count(arrays, "min_confidence") > 0;
    if (!model->has_thresholds)
        return true;
    TRY(bundle_number(arrays, "min_confidence", &model->min_confidence, err));
    TRY(bundle_number(arrays, "min_lift", &model->min_lift, err));
    return bundle_require(model->min_confidence >= 0 && model->min_confidence <= 1,
                          "min_confidence", err) &&
           bundle_require(model->min_lift >= 0, "min_lift", err);
}

bool rule_model_load(const Bundle *arrays, Names names, Arena *arena, RuleModel *out, Error *err)
{
    RuleModel model = {.names = names};
    TRY(itemsets_load(arrays, arena, &model.sets, err));
    TRY(rules_load(arrays, &model.sets, &model.rules, err));
    TRY(thresholds_load(arrays, &model, err));

    size_t items = itemsets_items(&model.sets);
    uint32_t *rank_of;
    TRY(BUNDLE_GET(arrays, "item_columns", model.columns, items, err));
    TRY(ARENA_NEW(arena, rank_of, names.count, err));
    for (uint32_t rank = 1; rank <= items; rank++) {
        uint32_t column = model.columns[rank - 1];
        TRY(bundle_require(column < names.count && rank_of[column] == 0, "item_columns", err));
        rank_of[column] = rank;
    }
    model.rank_of = rank_of;

    TopK popular;
    TRY(top_k_init(&popular, items, 0, items, arena, err));
    for (uint32_t rank = 1; rank <= items; rank++)
        top_k_push(&popular, rank, model.sets.counts[rank]);
    model.by_popularity = top_k_page(&popular, &items);
    *out = model;
    return true;
}

static int compare_to_name(const void *key, const void *entry)
{
    const Text *text = key;
    const char *name = *(const char *const *)entry;
    int order = strncmp(text->bytes, name, text->length);
    return order != 0 ? order : -(name[text->length] != '\0');
}

size_t item_column(const RuleModel *model, Text name)
{
    Names names = model->names;
    const char *const *found =
        bsearch(&name, names.items, names.count, sizeof *names.items, compare_to_name);
    return found ? (size_t)(found - names.items) : NOT_FOUND;
}

uint32_t item_rank(const RuleModel *model, const char *given, Warnings *warnings)
{
    Text name = text_trim(text_of(given));
    size_t column = item_column(model, name);
    if (column == NOT_FOUND) {
        warn(warnings, "unknown_item", "the item \"%.*s\" was in none of the training baskets",
             TEXT_EXCERPT(name));
        return 0;
    }
    uint32_t rank = model->rank_of[column];
    if (rank == 0)
        warn(warnings, "rare_item",
             "the item \"%.*s\" is below min_support, so no itemset or rule has it",
             TEXT_EXCERPT(name));
    return rank;
}

bool select_items(const RuleModel *model, Names names, Arena *arena, ItemSelection *out,
                  Warnings *warnings, Error *err)
{
    uint32_t *ranks;
    bool *contains;
    TRY(ARENA_NEW(arena, ranks, names.count, err));
    TRY(ARENA_NEW(arena, contains, itemsets_items(&model->sets) + 1, err));
    ItemSelection selection = {.ranks = ranks, .contains = contains, .complete = true};
    for (size_t i = 0; i < names.count; i++) {
        uint32_t rank = item_rank(model, names.items[i], warnings);
        if (rank == 0) {
            selection.complete = false;
        } else if (!contains[rank]) {
            contains[rank] = true;
            ranks[selection.count++] = rank;
        }
    }
    set_kernels()->sort(ranks, selection.count);
    *out = selection;
    return true;
}

void write_items(const RuleModel *model, uint32_t node, Writer *out, const char *key)
{
    uint32_t members[MAX_ITEMSET_LENGTH];
    size_t length = itemsets_members(&model->sets, node, members);
    for (size_t i = 0; i < length; i++)
        members[i] = model->columns[members[i] - 1];
    set_kernels()->sort(members, length);
    write_array(out, key);
    for (size_t i = 0; i < length; i++)
        write_string(out, NULL, model->names.items[members[i]]);
    write_end(out);
}
