/* /recommend: reads one cart or many, and writes the offers for each. */
#include "carts.h"

#include "fitd/base/cancellation.h"
#include "fitd/math/sets.h"

/* Of all the carts together. A reply with this many is about 250 MB. */
enum { MAX_OFFERS = 2000000 };

/* No rule leads to a popular item, so it has no confidence or lift. */
static void write_offers(const RuleModel *model, Rules offers, Writer *out, const char *key)
{
    write_array(out, key);
    for (size_t i = 0; i < offers.count; i++) {
        AssociationRule rule = offers.items[i];
        RuleCounts n = rule_counts(&model->sets, rule);
        bool popular = rule.antecedent == EMPTY_SET, measured = !popular || !model->has_thresholds;
        write_object(out, NULL);
        write_string(out, "item", model->names.items[model->columns[rule.consequent - 1]]);
        write_bool(out, "popular", popular);
        write_number(out, "support", rule_support(n));
        write_number(out, "confidence", measured ? rule_confidence(n) : NAN);
        write_number(out, "lift", measured ? rule_lift(n) : NAN);
        write_items(model, rule.antecedent, out, "because");
        write_end(out);
    }
    write_end(out);
}

static bool refuse_cart(size_t number, Error *err)
{
    return fail(err, ERR_INVALID, "carts",
                "cart %zu is not a list of items; send {\"carts\":[[\"tea\",\"jam\"],[\"oat\"]]}",
                number);
}

/* Puts the cart's frequent items in `ranks`, rising and each once. `last_cart` holds, for each
 * rank, the number of the last cart that had it. */
static bool read_cart(const RuleModel *model, const ParamTree *cart, size_t number,
                      size_t *last_cart, uint32_t *ranks, size_t *size, Warnings *warnings,
                      Error *err)
{
    size_t count = 0;
    TRY(tree_is_list(cart) || refuse_cart(number, err));
    for (const ParamTree *item = tree_first(cart); item; item = tree_next(item)) {
        char digits[NUMBER_TEXT_SIZE];
        const char *name = tree_spelling(item, digits);
        TRY(name || refuse_cart(number, err));
        uint32_t rank = item_rank(model, name, warnings);
        if (rank != 0 && last_cart[rank] != number)
            ranks[count++] = rank;
        last_cart[rank] = number;
    }
    set_kernels()->sort(ranks, count);
    *size = count;
    return true;
}

static bool answer_carts(Recommender *recommender, const ParamTree *carts, Arena *arena,
                         Writer *out, Warnings *warnings, Error *err)
{
    if (!tree_is_list(carts))
        return fail(err, ERR_INVALID, "carts",
                    "carts must be a list of lists, such as [[\"tea\",\"jam\"],[\"oat\"]]");
    size_t count = tree_count(carts), limit = (size_t)recommender->limits.limit;
    if (count > 1 && count * limit > MAX_OFFERS)
        return fail(err, ERR_TOO_LARGE, "limit",
                    "%zu carts with %zu recommendations each are more than the %d that a reply "
                    "may hold; lower limit, or send fewer carts",
                    count, limit, MAX_OFFERS);
    size_t items = itemsets_items(&recommender->model->sets), number = 0, size = 0, *last_cart;
    uint32_t *ranks;
    TRY(ARENA_NEW(arena, ranks, items, err) && ARENA_NEW(arena, last_cart, items + 1, err));

    write_array(out, "recommendations");
    for (const ParamTree *cart = tree_first(carts); cart && !out->failed; cart = tree_next(cart)) {
        TRY(cancellation_check(err));
        TRY(read_cart(recommender->model, cart, ++number, last_cart, ranks, &size, warnings, err));
        write_offers(recommender->model, recommend(recommender, ranks, size), out, NULL);
    }
    write_end(out);
    return true;
}

bool answer_recommend(const Estimator *estimator, const void *params, QueryReply *answer,
                      Error *err)
{
    const RuleModel *model = estimator->state;
    const CartQuery *query = params;
    if (!query->items.items && !query->carts)
        return fail(err, ERR_INVALID, "items",
                    "the cart is missing; send it as {\"items\":[\"tea\",\"jam\"]}, or send "
                    "several as carts");
    if (query->items.items && query->carts)
        return fail(err, ERR_INVALID, "carts",
                    "the request has both items and carts; give only one");
    g_auto(Arena) scratch = {0};
    g_auto(Warnings) warnings = {0};
    ItemSelection excluded, cart;
    Recommender recommender;
    TRY(select_items(model, query->exclude, &scratch, &excluded, &warnings, err));
    TRY(recommender_init(&recommender, model, query->limits, excluded.contains, &scratch, err));
    if (query->carts) {
        TRY(answer_carts(&recommender, query->carts, &scratch, answer->json, &warnings, err));
    } else {
        TRY(select_items(model, query->items, &scratch, &cart, &warnings, err));
        write_offers(model, recommend(&recommender, cart.ranks, cart.count), answer->json,
                     "recommendations");
    }
    write_warnings(answer->json, &warnings);
    return true;
}
