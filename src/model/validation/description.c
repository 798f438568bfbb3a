#include "description.h"

static void append_splits(GString *text, const Splits *splits)
{
    if (splits->method == SPLIT_TIME)
        g_string_append_printf(
            text, "Scored on later rows by \"%s\" after training on earlier ones", splits->time);
    else if (splits->count == 1)
        g_string_append(text, "Scored on a shuffled hold-out");
    else
        g_string_append_printf(text, "Scored in %zu shuffled folds", splits->count);
}

static void append_groups(GString *text, const Groups *groups, bool asked)
{
    if (groups->column)
        g_string_append_printf(text, ", keeping the rows of each \"%s\" together %s",
                               groups->column,
                               asked ? "as the request asked"
                                     : "because a model could recognise them from one another");
    if (groups->duplicates > 0)
        g_string_append_printf(text, ", %skeeping copies together because %zu %s",
                               groups->column ? "and " : "", groups->duplicates,
                               groups->duplicates == 1 ? "row repeats another"
                                                       : "rows repeat others");
}

char *describe_validation(const ModelSelection *selection, Validation asked)
{
    const Splits *splits = &selection->validation.splits;
    GString *text = g_string_new(NULL);
    ScoringMetric metric = selection->metrics.headline;
    bool grouped = splits->groups.column || splits->groups.duplicates > 0;
    append_splits(text, splits);
    if (asked.method != VALIDATE_AUTO && !asked.group)
        g_string_append(text, ", as the request asked");
    else if (splits->method == SPLIT_TIME)
        g_string_append_printf(text, ", because shuffling lets the model see the future (%s %.3g)",
                               metric_names[metric], selection->first.scores.of[metric]);
    else if (!grouped && !selection->worse_on_new_groups)
        g_string_append(text, ", because no rows were found to belong together");
    if (splits->method != SPLIT_TIME)
        append_groups(text, &splits->groups, asked.group != NULL);
    if (selection->stable_time)
        g_string_append_printf(text, "; validating by \"%s\" was not clearly worse",
                               selection->stable_time);

    const Splits *new_groups = &selection->new_groups.splits;
    if (new_groups->count > 0 && new_groups->method == SPLIT_CONTIGUOUS)
        g_string_append(text, "; neighbouring rows are alike, so this holds for more rows of the "
                              "same groups, and new_groups for others");
    else if (new_groups->count > 0)
        g_string_append_printf(
            text, "; this holds for known values of \"%s\", and new_groups for new ones",
            new_groups->groups.column);
    return g_string_free(g_string_append_c(text, '.'), false);
}

char *describe_new_groups(const ModelSelection *selection)
{
    const Splits *splits = &selection->new_groups.splits;
    if (splits->method == SPLIT_CONTIGUOUS)
        return g_strdup("Scored on unbroken stretches of the table after training on the rest, "
                        "because neighbouring rows are alike and no column names their groups.");
    return g_strdup_printf("Scored on %srows whose \"%s\" the model had not seen, because later "
                           "rows may bring new values.",
                           splits->periods ? "later " : "", splits->groups.column);
}
