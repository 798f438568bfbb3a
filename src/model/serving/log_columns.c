#include "log_names.h"

#include "fitd/base/document.h"
#include "fitd/model/evaluate.h"
#include "fitd/model/predict.h"
#include "fitd/table/derive.h"
#include "fitd/table/limits.h"
#include "model/model_private.h"

enum { MAX_KEY_COLUMNS = 8, MAX_KEEP_DAYS = 36500 };

static const char *const own_names[LOG_COLUMNS] = {"time",       "version",  "caller",
                                                   "request_id", "position", "outcome_time"};

/* A request sets the first two. */
static const Param setting_rows[] = {
    PARAM_NAMES(LogSetting, key,
                .help = "The columns of a request that identify a row, for outcomes and erasure. "
                        "They need not be features."),
    PARAM_REAL(LogSetting, keep_days, .above_min = true, .max = MAX_KEEP_DAYS,
               .help = "Rows are erased once they are this many days old; by default never."),
    PARAM_BOOL(LogSetting, enabled, .initial = "false"),
    PARAM_NAMES(LogSetting, columns),
};
const ParamTable log_params = {setting_rows, 2, sizeof(LogSetting)};
static const ParamTable stored_params = PARAM_TABLE(LogSetting, setting_rows);

void log_setting_write(const LogSetting *setting, Writer *out)
{
    params_write(&stored_params, setting, out, NULL);
}

bool log_setting_read(Text json, Arena *arena, LogSetting *out, Error *err)
{
    g_autoptr(cJSON) tree = NULL;
    LogSetting setting;
    if (!document_parse(json, &tree, err) ||
        !params_bind(&stored_params, tree, arena, &setting, err))
        return err->kind != ERR_MEMORY && bundle_require(false, "logs.setting", err);
    TRY(bundle_require(setting.columns.count == LOG_COLUMNS, "logs.setting", err));
    *out = setting;
    return true;
}

Names log_index(const LogSetting *setting)
{
    return setting->key.count > 0 ? setting->key
                                  : (Names){setting->columns.items + LOG_REQUEST_ID, 2};
}

bool names_taken_add(Dictionary *taken, Names names, Error *err)
{
    for (size_t i = 0; i < names.count; i++) {
        g_autofree char *folded = text_fold(text_of(names.items[i]));
        TRY(dictionary_add(taken, text_of(folded), &(uint32_t){0}, err));
    }
    return true;
}

bool name_is_taken(const Dictionary *taken, const char *name)
{
    g_autofree char *folded = text_fold(text_of(name));
    return dictionary_find(taken, text_of(folded)) != NO_CODE;
}

const char *name_avoiding(const Dictionary *taken, const char *prefix, const char *name,
                          Arena *arena, Error *err)
{
    g_autoptr(GString) free_name = g_string_new(name);
    while (name_is_taken(taken, free_name->str))
        g_string_prepend(free_name, prefix);
    return arena_text(arena, (Text){free_name->str, free_name->len}, err);
}

const Schema *log_inputs(const Model *model)
{
    return model_target(model) ? model_labelled_schema(model) : model_schema(model);
}

bool log_add_input_names(const LogSetting *setting, const Model *model, Dictionary *taken,
                         Error *err)
{
    return names_taken_add(taken, setting->key, err) &&
           (!model || names_taken_add(taken, schema_names(log_inputs(model)), err));
}

const char *log_output_name(const LogSetting *setting, const Model *model, const char *output,
                            Arena *arena, Error *err)
{
    g_auto(Dictionary) inputs = {0};
    return log_add_input_names(setting, model, &inputs, err)
               ? name_avoiding(&inputs, OWN_PREFIX, output, arena, err)
               : NULL;
}

static bool check_key_column(const char *name, const Model *model, Dictionary *seen,
                             const char **spelt, Error *err)
{
    Text text = text_trim(text_of(name));
    if (text.length == 0 || text.length != strlen(name) || text.length > TABLE_MAX_NAME_BYTES ||
        g_str_equal(name, "*"))
        return fail(err, ERR_INVALID, "key", "\"%.*s\" cannot be a key; give a column's name",
                    TEXT_EXCERPT(text_of(name)));
    if (name_is_taken(seen, name))
        return fail(err, ERR_INVALID, "key", "key names \"%.*s\" twice; name it once",
                    TEXT_EXCERPT(text));
    size_t column;
    *spelt = schema_find(log_inputs(model), name, NULL, &column, &(Error){0})
                 ? schema_names(log_inputs(model)).items[column]
                 : name;
    if (model_target(model) && g_str_equal(*spelt, model_target(model)))
        return fail(err, ERR_INVALID, "key",
                    "\"%.*s\" is the target, which is unknown when a row is served; name a column "
                    "that identifies the row",
                    TEXT_EXCERPT(text));
    return names_taken_add(seen, (Names){&name, 1}, err);
}

static bool check_key(LogSetting *setting, const Model *model, Arena *arena, Error *err)
{
    g_auto(Dictionary) seen = {0};
    const char **key;
    if (setting->key.count > MAX_KEY_COLUMNS)
        return fail(err, ERR_INVALID, "key", "a key has at most %d columns; name fewer",
                    MAX_KEY_COLUMNS);
    TRY(ARENA_NEW(arena, key, setting->key.count, err));
    for (size_t k = 0; k < setting->key.count; k++) {
        TRY(check_key_column(setting->key.items[k], model, &seen, &key[k], err));
        TRY(key[k] = arena_text(arena, text_of(key[k]), err));
    }
    setting->key.items = key;
    return true;
}

bool log_setting_complete(LogSetting *setting, const Model *model, Arena *arena, Error *err)
{
    g_auto(Dictionary) inputs = {0};
    const char **columns;
    if (!model_supports(model, CALL_PREDICT) && !model_supports(model, CALL_TRANSFORM))
        return fail(err, ERR_INVALID, NULL,
                    "a model of %s has no /predict or /transform, so it has no rows to log",
                    model_algorithm(model)->name);
    TRY(check_key(setting, model, arena, err));
    TRY(log_add_input_names(setting, model, &inputs, err));
    TRY(ARENA_NEW(arena, columns, LOG_COLUMNS, err));
    for (size_t c = 0; c < LOG_COLUMNS; c++)
        TRY(columns[c] = name_avoiding(&inputs, OWN_PREFIX, own_names[c], arena, err));
    setting->columns = (Names){columns, LOG_COLUMNS};
    return true;
}

/* The log's own columns come first, apart from outcome_time. That has the prefix as often as inputs
 * made it give way, so it is the one whose name is not taken with the prefix once more. */
static bool is_own_column(const Table *rows, size_t column)
{
    const char *name = rows->columns[column].name, *stem = name;
    if (!rows->columns[column].not_feature || column <= LOG_POSITION)
        return rows->columns[column].not_feature;
    while (g_str_has_prefix(stem, OWN_PREFIX))
        stem += strlen(OWN_PREFIX);
    g_autofree char *longer = g_strconcat(OWN_PREFIX, name, NULL);
    return g_str_equal(stem, own_names[LOG_OUTCOME_TIME]) &&
           !table_find(rows, longer, NULL, &(size_t){0}, &(Error){0});
}

/* Training on a log takes one of its own columns only if `features` names it. */
static bool was_trained_on_own_column(const Model *model, const char *name)
{
    const char *dataset = model_dataset(model);
    return dataset && strchr(dataset, '@') &&
           names_find(model->recipe->keys.features, name) != NOT_FOUND;
}

/* The names that an input avoided when it was logged: those of the inputs, and of the key. A key
 * that is no feature comes straight after the log's own columns. */
static bool add_avoided_names(const Table *rows, const Model *model, Dictionary *avoided,
                              Error *err)
{
    for (size_t c = LOG_POSITION + 1; c < rows->width && rows->columns[c].not_feature; c++)
        TRY(names_taken_add(avoided, (Names){&rows->columns[c].name, 1}, err));
    return names_taken_add(avoided, schema_names(log_inputs(model)), err);
}

bool log_restore_inputs(const Table *rows, const Model *model, Table **out, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Dictionary) avoided = {0}, all = {0};
    if (rows->width == 0 || !is_own_column(rows, LOG_TIME)) {
        *out = table_ref(rows);
        return true;
    }
    const char **names;
    TRY(ARENA_NEW(&arena, names, rows->width, err));
    for (size_t c = 0; c < rows->width; c++)
        names[c] = rows->columns[c].name;
    TRY(add_avoided_names(rows, model, &avoided, err));
    TRY(names_taken_add(&all, (Names){names, rows->width}, err));

    for (size_t own = 0; own < rows->width; own++) {
        const char *name = rows->columns[own].name;
        if (!is_own_column(rows, own) || !schema_has(log_inputs(model), name))
            continue;
        const char *prefixed = name_avoiding(&avoided, INPUT_PREFIX, name, &arena, err);
        size_t logged;
        TRY(prefixed);
        if (table_find(rows, prefixed, NULL, &logged, &(Error){0}))
            names[logged] = name;
        else if (was_trained_on_own_column(model, name))
            continue;
        TRY(names[own] = name_avoiding(&all, OWN_PREFIX, name, &arena, err));
    }
    return table_rename(rows, names, out, err);
}
