/* Finds the column that holds the true answers for /evaluate, where it is not the model's own. */
#include "fitd/base/remedy.h"
#include "fitd/model/evaluate.h"
#include "fitd/model/import.h"
#include "serving.h"

/* The column named "target", or else the only one that the call has no other use for. */
static bool find_target(const ServingCall *serving, const Table *table, const char **out,
                        Error *err)
{
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    const ServingOptions *options = &serving->options;
    for (const Column *column = table->columns; column < table->columns + table->width; column++) {
        if (schema_has(model_schema(serving->loaded.model), column->name) ||
            g_strcmp0(column->name, options->weight) == 0 ||
            g_strcmp0(column->name, options->by) == 0)
            continue;
        if (text_equal_any_case(text_of(column->name), "target")) {
            *out = column->name;
            return true;
        }
        g_ptr_array_add(spare, (char *)column->name);
    }
    if (spare->len == 0)
        return fail(err, ERR_UNKNOWN_COLUMN, "target",
                    "the rows have only the model's features; add a column of their true answers");
    *out = spare->pdata[spare->len - 1];
    g_autofree char *names = names_join((Names){(const char **)spare->pdata, spare->len});
    return spare->len == 1 ||
           fail(err, ERR_AMBIGUOUS, "target",
                "the model was imported without its target's name; give target, which may be one "
                "of %s",
                names) ||
           offer(err, REMEDY("It is the last of those", word_option("target", *out)));
}

bool schema_for_target(const ServingCall *serving, const Table *stored, Schema **out, Error *err)
{
    const Model *model = serving->loaded.model;
    const char *target = serving->options.target;
    g_autoptr(Table) sent = NULL;
    g_auto(Warnings) repeated = {0}; /* the rows will be read again */
    if (!target && !g_str_equal(model_target(model), UNNAMED_TARGET))
        return true;
    if (!target && !stored)
        TRY(table_read_as(&serving->upload, model_schema(model), (Names){PARAM_WORDS("*"), 1},
                          &sent, &repeated, err));
    TRY(target || find_target(serving, stored ? stored : sent, &target, err));
    if (!*target || !g_utf8_validate(target, -1, NULL) || schema_has(model_schema(model), target))
        return fail(err, ERR_INVALID, "target",
                    "target must name the column of true answers, which is not a feature");
    return schema_rename_last(model_labelled_schema(model), target, out, err);
}
