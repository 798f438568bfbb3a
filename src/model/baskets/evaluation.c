#include "fitd/model/basket_evaluation.h"

#include "held_out.h"
#include "long_table.h"
#include "model/model_private.h"

static const Param param_rows[] = {
    PARAM_RECOMMEND_LIMITS(BasketEvaluation, 1),
    PARAM_STRING(BasketEvaluation, basket_column,
                 .help = "For association rules, the column that tells the baskets apart, in place "
                         "of the model's."),
    PARAM_STRING(BasketEvaluation, item_column,
                 .help =
                     "For association rules, the column of the items, in place of the model's."),
    PARAM_CHOICE(BasketEvaluation, layout, .initial = "auto", .words = BASKET_LAYOUT_WORDS,
                 .help = "For association rules, what the cells are in a table with a row for each "
                         "basket. With auto they are read as in training."),
};
const ParamTable basket_evaluation_params = PARAM_TABLE(BasketEvaluation, param_rows);

/* The model's options, except where the request gives its own. */
static BasketOptions reading_options(const Model *model, const BasketEvaluation *request)
{
    BasketOptions options = recipe_basket_options(model->recipe);
    if (request->layout != LAYOUT_AUTO) {
        options.layout = request->layout;
        options.basket.column = options.item.column = NULL;
    }
    if (request->basket_column)
        options.basket.column = request->basket_column;
    if (request->item_column)
        options.item.column = request->item_column;
    return options;
}

bool model_read_baskets(const Model *model, const BasketEvaluation *options, const Upload *upload,
                        Table **out, Warnings *warnings, Error *err)
{
    BasketOptions reading = reading_options(model, options);
    if (reading.basket.column && reading.item.column) {
        Names both = {(const char *[]){reading.basket.column, reading.item.column}, 2};
        return table_read(upload, (ColumnUse){.only = both, .labels = both}, out, warnings, err);
    }

    /* A column of names stays one, even if those in these rows all look like numbers. */
    g_auto(Arena) scratch = {0};
    const Schema *schema = model_schema(model);
    Names trained = schema_names(schema);
    const char **labels;
    size_t count = 0;
    TRY(ARENA_NEW(&scratch, labels, trained.count, err));
    for (size_t c = 0; c < trained.count; c++)
        if (schema_type(schema, c) == COLUMN_CATEGORY)
            labels[count++] = trained.items[c];
    ColumnUse use = {.except = model->recipe->keys.exclude, .labels = {labels, count}};
    return table_read(upload, use, out, warnings, err);
}

static bool held_out_baskets(const Model *model, const BasketEvaluation *request,
                             const Table *table, Arena *arena, BasketList *out, Warnings *warnings,
                             Error *err)
{
    if (table->columns[0].type == COLUMN_BASKET)
        return baskets_of(table, (BasketOptions){0}, arena, out, warnings, err);
    BasketOptions options = reading_options(model, request);
    if (is_long_table(options))
        return baskets_of(table, options, arena, out, warnings, err);

    const Schema *schema = model_schema(model);
    bool was_wide = schema_type(schema, 0) != COLUMN_BASKET &&
                    !is_long_table(recipe_basket_options(model->recipe));
    TrainedColumns trained = {.items = model_estimator(model)->shape.layout->names,
                              .used = was_wide ? schema_names(schema) : (Names){0},
                              .excluded = model->recipe->keys.exclude,
                              .takes_others = !was_wide || !model->recipe->keys.features.items};
    WideTable wide;
    return held_out_columns(table, &trained, options.layout, request->layout != LAYOUT_AUTO, arena,
                            &wide, warnings, err) &&
           baskets_of_wide(wide, arena, out, err);
}

static void write_hits(Writer *out, const char *key, size_t hits, size_t hidden)
{
    write_object(out, key);
    write_number(out, "hit_rate", (double)hits / (double)hidden);
    write_count(out, "hits", hits);
    write_end(out);
}

bool model_write_hit_rate(const Model *model, const BasketEvaluation *options, const Table *table,
                          Writer *out, Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    BasketList baskets;
    HitCounts counts;
    TRY(held_out_baskets(model, options, table, &scratch, &baskets, warnings, err));
    TRY(count_hits(model_estimator(model),
                   (HeldOutBaskets){baskets.count, baskets.items, baskets.names}, options->limits,
                   MAX_HIT_RATE_COST, &counts, warnings, err));
    if (counts.baskets == 0)
        return fail(err, ERR_INVALID, NULL,
                    "no basket has two items, one to hide and one to recommend from; if each row "
                    "is one item of a basket, give basket_column and item_column");

    write_count(out, "rows", baskets.count);
    write_null(out, "weight");
    write_count(out, "limit", (uint64_t)options->limits.limit);
    write_count(out, "baskets", counts.baskets);
    write_count(out, "hidden", counts.hidden);
    write_bool(out, "sampled", counts.hidden < counts.items);
    write_count(out, "infrequent", counts.infrequent);
    write_hits(out, "metrics", counts.hits, counts.hidden);
    write_hits(out, "baseline", counts.popular_hits, counts.hidden);
    return true;
}
