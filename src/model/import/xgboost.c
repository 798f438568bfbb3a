/* Reads XGBoost's JSON model, in one pass. Releases differ in where they nest a member, but each
 * name means one thing, so members are known by their names alone. */
#include "library_model.h"

#include "fitd/base/cancellation.h"
#include "fitd/math/sort.h"

#include <float.h>
#include <stdlib.h>

static const LibraryObjective objectives[] = {
    {"binary:logistic", .loss = "log_loss"},
    {"reg:logistic", .loss = "log_loss"},
    {"multi:softprob", .loss = "log_loss", .has_many_outputs = true},
    {"multi:softmax", .loss = "log_loss", .has_many_outputs = true},
    {"reg:squarederror", .loss = "squared_error"},
    {"reg:squaredlogerror", .loss = "squared_error"},
    {"reg:pseudohubererror", .loss = "squared_error"},
    {"reg:absoluteerror", .loss = "absolute_error"},
    {"reg:quantileerror", .loss = "quantile"},
    {"count:poisson", .loss = "poisson"},
    {"reg:gamma", .loss = "gamma"},
    {"reg:tweedie", .loss = "poisson"},
    {0},
};

/* The members that are lists of numbers. Those before TREE_LISTS belong to one tree, and those
 * before NODE_LISTS have an item for each of its nodes. */
/* clang-format off */
enum {
    LEFT, RIGHT, FEATURE, CONDITION, DEFAULT_LEFT, GAIN, COVER, NODE_LISTS,
    SET_NODES = NODE_LISTS, SET_STARTS, SET_SIZES, SET_CODES, TREE_LISTS,
    OUTPUTS = TREE_LISTS, DART_WEIGHTS, OFFSETS, LISTS
};
static const char *const list_names[LISTS] = {
    "left_children", "right_children", "split_indices", "split_conditions", "default_left",
    "loss_changes", "sum_hessian",
    "categories_nodes", "categories_segments", "categories_sizes", "categories",
    "tree_info", "weight_drop", "offsets"};

/* The members that are strings. "name" is told apart by the object that it is in. */
enum {
    BASE_SCORE, CLASSES, FEATURES, TARGETS, PARALLEL_TREES, LEAF_SIZE, BEST_ROUND, WRAPPER,
    QUANTILE, BOOSTER, OBJECTIVE, SETTINGS
};
static const char *const setting_names[SETTINGS] = {
    "base_score", "num_class", "num_feature", "num_target", "num_parallel_tree", "size_leaf_vector",
    "best_iteration", "scikit_learn", "quantile_alpha", "gradient_booster", "objective"};
/* clang-format on */

typedef struct {
    LibraryModel *model;
    JsonScanner scanner;
    Buffer lists[LISTS];
    Buffer settings[SETTINGS];
    Names names, types; /* of the features */
    Buffer levels;      /* the Names of each feature's levels */
    Buffer values;      /* one feature's levels, as terminated numerals */
    bool has_trees;
} XgboostReader;

static void reader_clear(XgboostReader *reader)
{
    json_scanner_clear(&reader->scanner);
    for (size_t i = 0; i < LISTS; i++)
        buffer_clear(&reader->lists[i]);
    for (size_t i = 0; i < SETTINGS; i++)
        buffer_clear(&reader->settings[i]);
    buffer_clear(&reader->levels);
    buffer_clear(&reader->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(XgboostReader, reader_clear)

static size_t length_of(const XgboostReader *reader, size_t list)
{
    return COUNT(double, reader->lists[list]);
}

static double item_of(const XgboostReader *reader, size_t list, size_t index)
{
    return index < length_of(reader, list) ? ITEMS(double, reader->lists[list])[index] : NAN;
}

/* A setting is a number, or from release 3.1 may be a list such as "[5E-1,2E-1]". This reads its
 * first `count` numbers, repeating a lone one, and returns how many it has. */
static size_t read_setting(const XgboostReader *reader, size_t setting, double *numbers,
                           size_t count)
{
    Text text = buffer_text(&reader->settings[setting]);
    size_t found = 0;
    for (size_t start = 0, end = 0; end <= text.length; end++) {
        if (end < text.length && !strchr("[(, )]", text.bytes[end]))
            continue;
        if (end > start && found < count &&
            !number_parse(text.bytes + start, end - start, &numbers[found]))
            numbers[found] = NAN;
        found += end > start;
        start = end + 1;
    }
    for (size_t i = 1; found == 1 && i < count; i++)
        numbers[i] = numbers[0];
    return found;
}

static double setting_or(const XgboostReader *reader, size_t setting, double otherwise)
{
    read_setting(reader, setting, &otherwise, 1);
    return otherwise;
}

/* XGBoost writes NaN and Infinity, which JSON lacks. */
static bool take_non_finite(JsonScanner *scanner, double *out)
{
    static const struct {
        const char *word;
        double number;
    } words[] = {{"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY}};
    while (scanner->at < scanner->end && g_ascii_isspace(*scanner->at))
        scanner->at++;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        size_t length = strlen(words[i].word);
        if ((size_t)(scanner->end - scanner->at) >= length &&
            memcmp(scanner->at, words[i].word, length) == 0) {
            scanner->at += length;
            *out = words[i].number;
            return true;
        }
    }
    return false;
}

/* Reads the rest of a list. With no `numbers`, it keeps nothing and the items may be anything. */
static bool read_numbers(JsonScanner *scanner, Buffer *numbers, Error *err)
{
    for (bool more;;) {
        JsonValue item = {.type = JSON_NUMBER};
        TRY(json_next_item(scanner, &more, err));
        if (!more)
            return true;
        TRY(take_non_finite(scanner, &item.number) ||
            (json_value(scanner, &item, err) && json_skip(scanner, item.type, err)));
        double number = item.type == JSON_NUMBER  ? item.number
                        : item.type == JSON_TRUE  ? 1
                        : item.type == JSON_FALSE ? 0
                                                  : NAN;
        TRY(!numbers || buffer_append(numbers, &number, sizeof number, err));
    }
}

/* XGBoost rounds a value to a float, and sends it left if that is below the condition. This is the
 * largest double that goes left. */
static double threshold_of(double condition)
{
    float limit = (float)condition, below = nextafterf(limit, -INFINITY);
    double middle = ((double)below + limit) / 2;
    middle = (float)middle < limit ? middle : nextafter(middle, -INFINITY);
    return CLAMP(middle, -DBL_MAX, DBL_MAX);
}

/* The codes in a node's set go right. */
static bool add_sets(const XgboostReader *reader, ForeignNode *nodes, size_t count, Error *err)
{
    Buffer *sets = &reader->model->sets;
    double unused = (double)length_of(reader, SET_CODES);
    for (size_t i = 0; i < length_of(reader, SET_NODES); i++) {
        double index = item_of(reader, SET_NODES, i), start = item_of(reader, SET_STARTS, i),
               size = item_of(reader, SET_SIZES, i);
        TRY(require_sound(is_index(index, (double)count - 1) && is_index(start, UINT32_MAX) &&
                              is_index(size, unused),
                          "categories", err));
        unused -= size;
        ForeignNode *node = &nodes[(size_t)index];
        if (node->kind == NODE_LEAF) /* it was pruned */
            continue;
        node->kind = NODE_SET;
        node->set_branch = true;
        node->set = COUNT(uint32_t, *sets);
        node->set_count = (size_t)size;
        for (size_t k = 0; k < node->set_count; k++) {
            double code = item_of(reader, SET_CODES, (size_t)start + k);
            TRY(require_sound(is_index(code, INT32_MAX), "categories", err) &&
                buffer_append(sets, &(uint32_t){(uint32_t)code}, sizeof(uint32_t), err));
        }
        if (node->set_count > 0)
            qsort(ITEMS(uint32_t, *sets) + node->set, node->set_count, sizeof(uint32_t),
                  compare_u32);
    }
    return true;
}

/* Pruning leaves nodes that nothing leads to, so a bad index is refused only once it is reached. */
static uint32_t index_of(const XgboostReader *reader, size_t list, size_t node)
{
    double index = item_of(reader, list, node);
    return is_index(index, UINT32_MAX) ? (uint32_t)index : UINT32_MAX;
}

static bool add_tree(XgboostReader *reader, Error *err)
{
    LibraryModel *model = reader->model;
    ForeignTree tree = {COUNT(ForeignNode, model->nodes), length_of(reader, LEFT), .scale = 1};
    if (setting_or(reader, LEAF_SIZE, 1) > 1)
        return refuse_unsupported("trees with several outputs",
                                  "train with multi_strategy=one_output_per_tree", err);
    for (size_t list = 0; list < NODE_LISTS; list++)
        TRY(require_sound(tree.count > 0 && length_of(reader, list) == tree.count, list_names[list],
                          err));
    for (size_t i = 0; i < tree.count; i++) {
        double condition = item_of(reader, CONDITION, i);
        ForeignNode node = {.kind = item_of(reader, LEFT, i) == -1 ? NODE_LEAF : NODE_THRESHOLD,
                            .feature = index_of(reader, FEATURE, i),
                            .children = {index_of(reader, LEFT, i), index_of(reader, RIGHT, i)},
                            .missing_branch = item_of(reader, DEFAULT_LEFT, i) == 0,
                            .threshold = threshold_of(condition),
                            .gain = item_of(reader, GAIN, i),
                            .value = (float)condition,
                            .cover = item_of(reader, COVER, i)};
        TRY(buffer_append(&model->nodes, &node, sizeof node, err));
    }
    TRY(add_sets(reader, ITEMS(ForeignNode, model->nodes) + tree.root, tree.count, err));
    for (size_t list = 0; list < TREE_LISTS; list++)
        reader->lists[list].length = 0;
    return buffer_append(&model->trees, &tree, sizeof tree, err);
}

/* Keeps the numerals as they are spelt, since a level may have more digits than a double. */
static bool read_values(XgboostReader *reader, Error *err)
{
    for (bool more;;) {
        JsonValue item;
        TRY(json_next_item(&reader->scanner, &more, err));
        if (!more)
            return true;
        TRY(json_value(&reader->scanner, &item, err) &&
            require_sound(item.type == JSON_NUMBER, "cats", err) &&
            buffer_append(&reader->values, item.text.bytes, item.text.length, err) &&
            buffer_append(&reader->values, "", 1, err));
    }
}

/* A feature's levels are its values or, if it has offsets, the strings whose bytes they are. */
static bool add_levels(XgboostReader *reader, Error *err)
{
    Arena *arena = &reader->model->arena;
    Text values = buffer_text(&reader->values);
    size_t n_values = count_byte(values, '\0'), n_offsets = length_of(reader, OFFSETS);
    size_t count = n_offsets > 0 ? n_offsets - 1 : n_values;
    const char **names;
    char *bytes;
    TRY(ARENA_NEW(arena, names, count, err) && ARENA_NEW(arena, bytes, n_values, err));
    for (size_t i = 0, at = 0; i < n_values; i++, at += strlen(values.bytes + at) + 1) {
        if (n_offsets > 0)
            bytes[i] = (char)strtol(values.bytes + at, NULL, 10);
        else
            TRY(names[i] = arena_text(arena, text_of(values.bytes + at), err));
    }
    for (size_t i = 0; i + 1 < n_offsets; i++) {
        double start = item_of(reader, OFFSETS, i), end = item_of(reader, OFFSETS, i + 1);
        TRY(require_sound(is_index(end, (double)n_values) && is_index(start, end), "cats", err));
        TRY(names[i] =
                arena_text(arena, (Text){bytes + (size_t)start, (size_t)(end - start)}, err));
    }
    reader->values.length = reader->lists[OFFSETS].length = 0;
    return buffer_append(&reader->levels, &(Names){names, count}, sizeof(Names), err);
}

static bool read_members(XgboostReader *reader, size_t owner, Error *err);

/* Reads the rest of a list of objects, and calls `finish` after each. */
static bool read_objects(XgboostReader *reader, bool (*finish)(XgboostReader *, Error *),
                         Error *err)
{
    for (bool more;;) {
        JsonValue item;
        TRY(json_next_item(&reader->scanner, &more, err));
        if (!more)
            return true;
        TRY(cancellation_check(err) && json_value(&reader->scanner, &item, err) &&
            require_sound(item.type == JSON_OBJECT, "list of trees or categories", err) &&
            read_members(reader, NOT_FOUND, err) && finish(reader, err));
    }
}

static bool read_list(XgboostReader *reader, Text key, Error *err)
{
    JsonScanner *scanner = &reader->scanner;
    if (text_equal(key, text_of("trees"))) {
        reader->has_trees = true;
        return read_objects(reader, add_tree, err);
    }
    if (text_equal(key, text_of("enc")))
        return read_objects(reader, add_levels, err);
    if (text_equal(key, text_of("values")))
        return read_values(reader, err);
    if (text_equal(key, text_of("feature_names")))
        return json_read_names(scanner, &reader->model->arena, &reader->names, err);
    if (text_equal(key, text_of("feature_types")))
        return json_read_names(scanner, &reader->model->arena, &reader->types, err);
    size_t list = names_find_text((Names){list_names, LISTS}, key);
    return read_numbers(scanner, list == NOT_FOUND ? NULL : &reader->lists[list], err);
}

/* `owner` is the setting that the object's "name" gives. The scanner limits the recursion. */
static bool read_members(XgboostReader *reader, size_t owner, Error *err)
{
    for (bool more;;) {
        Text key;
        JsonValue value;
        TRY(json_next_member(&reader->scanner, &more, &key, err));
        if (!more)
            return true;
        TRY(json_value(&reader->scanner, &value, err));
        size_t setting = text_equal(key, text_of("name"))
                             ? owner
                             : names_find_text((Names){setting_names, SETTINGS}, key);
        if (value.type == JSON_OBJECT) {
            TRY(read_members(reader, setting, err));
        } else if (value.type == JSON_ARRAY) {
            TRY(read_list(reader, key, err));
        } else if (setting != NOT_FOUND && (setting != OBJECTIVE || owner == OBJECTIVE)) {
            reader->settings[setting].length = 0;
            TRY(buffer_append(&reader->settings[setting], value.text.bytes, value.text.length,
                              err));
        }
    }
}

/* The base score is on the scale of the prediction, except with many classes. */
static bool set_intercepts(const XgboostReader *reader, Error *err)
{
    LibraryModel *model = reader->model;
    const char *loss = model->objective->loss;
    size_t found = read_setting(reader, BASE_SCORE, model->intercepts, model->outputs);
    TRY(require_sound(found == 1 || found == model->outputs, "base_score", err));
    float score = (float)model->intercepts[0];
    if (g_str_equal(loss, "log_loss") && model->outputs == 1)
        model->intercepts[0] = -logf(1 / score - 1);
    else if (g_str_equal(loss, "poisson") || g_str_equal(loss, "gamma"))
        model->intercepts[0] = logf(score);
    return true;
}

static bool set_features(const XgboostReader *reader, Error *err)
{
    LibraryModel *model = reader->model;
    size_t count = model->n_features, n_levels = COUNT(Names, reader->levels);
    TRY(require_sound(reader->names.count == 0 || reader->names.count == count, "feature_names",
                      err));
    for (size_t j = 0; j < count; j++) {
        LibraryFeature *feature = &model->features[j];
        feature->is_category = j < reader->types.count && g_str_equal(reader->types.items[j], "c");
        feature->levels = j < n_levels ? ITEMS(Names, reader->levels)[j] : (Names){0};
        TRY(feature->name = reader->names.count > 0 ? reader->names.items[j]
                                                    : arena_printf(&model->arena, err, "f%zu", j));
    }
    return true;
}

static bool set_rounds(const XgboostReader *reader, Error *err)
{
    LibraryModel *model = reader->model;
    ForeignTree *trees = ITEMS(ForeignTree, model->trees);
    for (size_t i = 0; i < COUNT(ForeignTree, model->trees); i++) {
        trees[i].output = index_of(reader, OUTPUTS, i);
        if (length_of(reader, DART_WEIGHTS) > 0)
            trees[i].scale = item_of(reader, DART_WEIGHTS, i);
    }
    double parallel = setting_or(reader, PARALLEL_TREES, 1);
    double best = setting_or(reader, BEST_ROUND, -1) + 1;
    TRY(require_sound(is_index(parallel - 1, INT32_MAX), "num_parallel_tree", err) &&
        require_sound(is_index(best, INT32_MAX), "best_iteration", err));
    model->trees_per_round = (size_t)parallel * model->outputs;
    model->best_rounds = (size_t)best;
    /* XGBClassifier and XGBRegressor stop at the best round, but a Booster does not. */
    model->stops_at_best = reader->settings[WRAPPER].length > 0;
    return true;
}

bool xgboost_read(Text file, const ImportOptions *options G_GNUC_UNUSED, LibraryModel *out,
                  Error *err)
{
    g_auto(XgboostReader) reader = {.model = out, .scanner = json_scanner(file)};
    JsonValue root;
    TRY(require_sound(json_value(&reader.scanner, &root, err) && root.type == JSON_OBJECT, "JSON",
                      err));
    TRY(read_members(&reader, NOT_FOUND, err) && json_finish(&reader.scanner, err));
    if (text_equal(buffer_text(&reader.settings[BOOSTER]), text_of("gblinear")))
        return refuse_unsupported("the booster gblinear",
                                  "train with booster=gbtree, or fit a linear model in fitd", err);
    TRY(require_sound(reader.has_trees, "list of trees", err));
    TRY(objective_find(objectives, buffer_text(&reader.settings[OBJECTIVE]), &out->objective, err));
    if (setting_or(&reader, TARGETS, 1) > 1 ||
        read_setting(&reader, QUANTILE, &out->quantile, 1) > 1)
        return refuse_unsupported("a model of several targets or quantiles",
                                  "train and import one model for each", err);
    double classes = setting_or(&reader, CLASSES, 0);
    return library_model_allocate(out, setting_or(&reader, FEATURES, NAN),
                                  classes == 0 ? 1 : classes, err) &&
           set_intercepts(&reader, err) && set_features(&reader, err) && set_rounds(&reader, err);
}
