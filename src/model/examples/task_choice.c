#include "task_choice.h"

#include "counts.h"
#include "fitd/base/remedy.h"
#include "model/classes.h"

enum {
    FEW_CLASSES = 20,    /* whole numbers may be classes if they take no more values than this */
    ROWS_PER_CLASS = 10, /* and average this many rows each */
};

static Task only_task(const Algorithm *algorithm)
{
    Task task = 0;
    while (!algorithm->tasks[task])
        task++;
    return task;
}

/* Refuses a target that the task cannot use. It also refuses one that does not look like classes,
 * unless the request names the task. */
static bool check_target(const Recipe *recipe, Task task, const Column *target, size_t present,
                         size_t distinct, Error *err)
{
    if (present == 0)
        return fail(err, ERR_INVALID, "target", "the target \"%s\" is empty in every row",
                    target->name);
    if (task == TASK_REGRESSION && target->type != COLUMN_NUMBER)
        return fail(err, ERR_INVALID, "target",
                    "regression needs numbers, but the target \"%s\" is of type %s; use a "
                    "classifier such as logistic_regression",
                    target->name, column_type_names[target->type]);
    if (target->type == COLUMN_DATE)
        return fail(err, ERR_INVALID, "target",
                    "the target \"%s\" holds dates; predict a number or a category", target->name);

    size_t min_rows = target->type == COLUMN_NUMBER ? ROWS_PER_CLASS : 2;
    if (task == TASK_CLASSIFICATION && recipe->keys.task == PARAM_UNSET && distinct > FEW_CLASSES &&
        present < min_rows * distinct)
        return fail(err, ERR_INVALID, "target",
                    "the target \"%s\" has %zu distinct values in %zu rows, which do not look like "
                    "classes; predict quantities by regression, or insist with task=classification",
                    target->name, distinct, present);
    return true;
}

static bool guess_task(const Table *table, const ColumnRoles *roles, size_t distinct, Task *out,
                       Warnings *warnings, Error *err)
{
    TaskGuess guess;
    TRY(guess_count_or_classes(table, roles, &guess, err));
    *out = guess.is_count ? TASK_REGRESSION : TASK_CLASSIFICATION;
    const char *other = task_names[guess.is_count ? TASK_CLASSIFICATION : TASK_REGRESSION];
    if (!guess.confident)
        suggest(warn(warnings, "task_guessed",
                     "the target \"%s\" holds %zu different whole numbers, which were taken as %s; "
                     "if they are %s, set task=%s",
                     table->columns[roles->target].name, distinct,
                     guess.is_count ? "quantities" : "classes",
                     guess.is_count ? "classes" : "quantities", other),
                REMEDY(guess.is_count ? "Predict classes" : "Predict a quantity",
                       word_option("task", other)));
    return true;
}

bool task_choose(const Recipe *recipe, const Table *table, const ColumnRoles *roles,
                 LiveTarget live, Task *out, bool *guessed, Warnings *warnings, Error *err)
{
    const Algorithm *algorithm = recipe->algorithm;
    *guessed = false;
    if (roles->target == NOT_FOUND) {
        *out = only_task(algorithm);
        return true;
    }
    const Column *target = &table->columns[roles->target];
    size_t rows = table->rows, present = column_count_present(target, rows, rows), distinct;
    TRY(column_distinct(target, rows, MAX_CLASSES + 1, &distinct, err));

    Task task = TASK_REGRESSION;
    if (recipe->keys.task != PARAM_UNSET)
        task = recipe->keys.task;
    else if (!algorithm->tasks[TASK_CLASSIFICATION] || !algorithm->tasks[TASK_REGRESSION])
        task = only_task(algorithm);
    else if (target->type == COLUMN_NUMBER && g_strcmp0(live.target, target->name) == 0)
        task = live.task;
    else if (target->type != COLUMN_NUMBER || distinct == 2)
        task = TASK_CLASSIFICATION;
    else
        *guessed = present > 0 && distinct <= FEW_CLASSES && present >= ROWS_PER_CLASS * distinct &&
                   column_is_whole(target, rows);
    if (*guessed)
        TRY(guess_task(table, roles, distinct, &task, warnings, err));

    TRY(check_target(recipe, task, target, present, distinct, err));
    *out = task;
    return true;
}
