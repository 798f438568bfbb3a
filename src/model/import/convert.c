/* Writes a library's model as the three bundles that model_load reads. */
#include "library_model.h"

#include "fitd/base/clock.h"
#include "model/training/training.h"

/* Drops the trees of the rounds that are not wanted. */
static bool choose_rounds(LibraryModel *model, int64_t asked, Warnings *warnings, Error *err)
{
    size_t count = COUNT(ForeignTree, model->trees), all = count / model->trees_per_round;
    if (count == 0)
        return fail(err, ERR_INVALID, NULL, "the model has no trees; train it for a round or more");
    TRY(require_sound(count % model->trees_per_round == 0, "last round", err));
    if (asked > (int64_t)all)
        return fail(err, ERR_INVALID, "rounds", "the model has %zu rounds; ask for no more", all);

    size_t rounds = asked > 0 ? (size_t)asked : all, best = model->best_rounds;
    if (asked <= 0 && best > 0 && best < all) {
        rounds = model->stops_at_best ? best : all;
        warn(warnings, "best_iteration",
             "early stopping chose %zu of the %zu rounds, and %zu were kept, as %s would; for the "
             "other choice, import it with rounds=%zu",
             best, all, rounds,
             model->stops_at_best ? "XGBoost's scikit-learn models" : "XGBoost's Booster.predict",
             best + all - rounds);
    }
    model->trees.length = rounds * model->trees_per_round * sizeof(ForeignTree);
    for (size_t i = 0; model->averages_trees && i < COUNT(ForeignTree, model->trees); i++)
        ITEMS(ForeignTree, model->trees)[i].scale /= (double)rounds;
    return true;
}

/* Makes a target column with one row for each of the library's classes. */
static bool label_classes(Names given, size_t count, Arena *arena, Column *target, Error *err)
{
    Dictionary *labels = dictionary_new(arena, err);
    double *numbers;
    uint32_t *codes;
    TRY(labels && ARENA_NEW(arena, numbers, count, err) && ARENA_NEW(arena, codes, count, err));
    bool is_valid = !given.items || given.count == count, are_numbers = true;
    for (size_t c = 0; is_valid && c < count; c++) {
        numbers[c] = (double)c;
        if (!given.items)
            continue;
        char digits[NUMBER_TEXT_SIZE];
        Text label = text_of(given.items[c]);
        /* A label such as 007 would lose its spelling as a number. */
        are_numbers &= number_parse(label.bytes, label.length, &numbers[c]) &&
                       text_equal(label, (Text){digits, number_format(numbers[c] + 0.0, digits)});
        TRY(dictionary_add(labels, label, &codes[c], err));
        is_valid = codes[c] == c && label.length > 0 && g_utf8_validate(label.bytes, -1, NULL);
    }
    *target = are_numbers
                  ? (Column){.name = target->name, .numbers = numbers}
                  : (Column){target->name, COLUMN_CATEGORY, .codes = codes, .levels = labels};
    return is_valid || fail(err, ERR_INVALID, "classes",
                            "the model has %zu classes; give as many distinct labels, in the order "
                            "of the library's probabilities",
                            count);
}

/* Classes are kept sorted, so the outputs move with them. Two classes have one output, the log odds
 * of the second, which is the difference of their scores if the library gave them one each. */
static bool move_outputs(LibraryModel *model, const uint32_t *moved_to, Error *err)
{
    size_t outputs = model->outputs, n_trees = COUNT(ForeignTree, model->trees);
    ForeignTree *trees = ITEMS(ForeignTree, model->trees);
    const uint32_t *class_of = outputs == 1 ? moved_to + 1 : moved_to;
    bool is_binary = outputs <= 2;
    double *intercepts;
    TRY(ARENA_NEW(&model->arena, intercepts, outputs, err));
    for (size_t k = 0; k < outputs; k++)
        intercepts[is_binary ? 0 : class_of[k]] +=
            is_binary && class_of[k] == 0 ? -model->intercepts[k] : model->intercepts[k];
    for (ForeignTree *tree = trees; tree < trees + n_trees; tree++) {
        TRY(require_sound(tree->output < outputs, "tree_info", err));
        tree->scale *= is_binary && class_of[tree->output] == 0 ? -1 : 1;
        tree->output = is_binary ? 0 : class_of[tree->output];
    }
    model->intercepts = intercepts;
    model->outputs = is_binary ? 1 : outputs;
    return true;
}

static bool settle_target(LibraryModel *model, const ImportOptions *options, Column *target,
                          Classes *classes, Error *err)
{
    *target = (Column){.name = options->target ? options->target : UNNAMED_TARGET};
    *classes = (Classes){0};
    if (!g_str_equal(model->objective->loss, "log_loss"))
        return !options->classes.items ||
               fail(err, ERR_INVALID, "classes",
                    "the objective %s predicts a number; leave classes out",
                    model->objective->name);
    size_t count = MAX(model->outputs, 2);
    const uint32_t *moved_to;
    TRY(label_classes(options->classes, count, &model->arena, target, err) &&
        classes_of(target, count, &model->arena, classes, &moved_to, err));
    classes->positive = moved_to[1];
    return move_outputs(model, moved_to, err);
}

/* The labelled schema, and the histograms of no rows. */
static bool record_columns(const DeclaredColumn *declared, size_t count, Column target,
                           Bundle *record, Error *err)
{
    Arena *arena = bundle_arena(record);
    Column *columns;
    Schema *schema;
    TRY(ARENA_NEW(arena, columns, count + 1, err));
    bool is_valid = *target.name && g_utf8_validate(target.name, -1, NULL);
    for (size_t j = 0; j < count; j++) {
        columns[j] = declared_heading(&declared[j]);
        is_valid = is_valid && !g_str_equal(columns[j].name, target.name);
    }
    if (!is_valid)
        return fail(err, ERR_INVALID, "target",
                    "the target cannot be named \"%.*s\"; give it a name that no feature has",
                    TEXT_EXCERPT(text_of(target.name)));
    columns[count] = target;
    TRY(schema_of(&(Table){.width = count + 1, .columns = columns}, &schema, err));
    arena_adopt(arena, schema, (GDestroyNotify)schema_free);
    return schema_store(schema, record, err) &&
           histograms_store(&(Table){.width = count, .columns = columns}, record, err);
}

/* Opens an object with the members that the recipe and the summary share. */
static void begin_object(const Classes *classes, const char *target, Writer *out)
{
    write_object(out, NULL);
    write_string(out, "algorithm", "gradient_boosting");
    write_string(out, "task",
                 task_names[classes->names.count > 0 ? TASK_CLASSIFICATION : TASK_REGRESSION]);
    write_string(out, "target", target);
}

static bool record_recipe(const LibraryModel *model, const Classes *classes, const char *target,
                          Bundle *record, Error *err)
{
    g_auto(Writer) json = {0};
    begin_object(classes, target, &json);
    write_object(&json, "params");
    write_string(&json, "loss", model->objective->loss);
    if (g_str_equal(model->objective->loss, "quantile") && model->quantile > 0 &&
        model->quantile < 1)
        write_number(&json, "quantile", model->quantile);
    write_end(&json);
    write_end(&json);
    return record_json(record, "recipe", &json, err);
}

static bool record_summary(const char *library, const Classes *classes, const char *target,
                           Bundle *record, Error *err)
{
    g_auto(Writer) json = {0};
    char created[TIMESTAMP_SIZE];
    timestamp_format(time(NULL), created);
    begin_object(classes, target, &json);
    write_null(&json, "dataset");
    write_null(&json, "rows");
    write_string(&json, "created", created);
    write_string(&json, "imported_from", library);
    write_end(&json);
    return record_json(record, "summary", &json, err) &&
           bundle_put_text(record, "imported_from", text_of(library), err);
}

static bool record_report(const Warnings *warnings, Bundle *record, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_object(&json, "metrics");
    write_raw(&json, "training", text_of("{}"));
    write_null(&json, "validation");
    write_null(&json, "baseline");
    write_end(&json);
    write_warnings(&json, warnings);
    write_end(&json);
    return record_json(record, "report", &json, err);
}

bool import_convert(Text file, const ImportOptions *options, Buffer *out, Error *err)
{
    g_auto(LibraryModel) model = {.quantile = NAN};
    g_auto(Warnings) warnings = {0};
    DeclaredColumn *columns;
    ForeignFeature *features;
    Column target;
    Classes classes;
    TRY((options->format == IMPORT_LIGHTGBM ? lightgbm_read : xgboost_read)(text_without_bom(file),
                                                                            options, &model, err));
    TRY(choose_rounds(&model, options->rounds, &warnings, err) &&
        settle_target(&model, options, &target, &classes, err) &&
        columns_settle(&model, options, &columns, &features, &warnings, err));

    g_autoptr(Bundle) record = bundle_new(), arrays = bundle_new();
    ForeignTrees trees = {.objective = model.objective->name,
                          .nodes = ITEMS(ForeignNode, model.nodes),
                          .sets = ITEMS(uint32_t, model.sets),
                          .trees = ITEMS(ForeignTree, model.trees),
                          .n_trees = COUNT(ForeignTree, model.trees),
                          .intercepts = model.intercepts,
                          .outputs = model.outputs,
                          .features = features,
                          .n_features = model.n_features,
                          .predicts_square = model.predicts_square};
    TRY(foreign_trees_store(&trees, arrays, err));

    /* The prior is unknown, and model_is_imported tells its readers so. */
    TRY(bundle_add(record, "prior", ARRAY_F64, MAX(classes.names.count, 1), err));
    TRY(classes_store(&classes, record, err) &&
        record_columns(columns, model.n_features, target, record, err) &&
        record_recipe(&model, &classes, target.name, record, err) &&
        record_summary(import_format_names[options->format], &classes, target.name, record, err) &&
        record_report(&warnings, record, err));
    Sink sink = buffer_sink(out);
    return bundle_save(record, sink, err) &&
           encoder_save_declared(columns, model.n_features, sink, err) &&
           bundle_save(arrays, sink, err);
}
