/* Reads LightGBM's text model. It is lines of KEY=VALUE: a header, and then a block for each tree,
 * whose values are lists with an item for each split or for each leaf. */
#include "lightgbm.h"

#include "fitd/base/cancellation.h"

#include <float.h>

/* LightGBM takes any number that is no further than this from 0 as 0. */
#define ZERO_BAND ((double)1e-35F)

/* The bits of a split's decision_type. */
enum { CATEGORICAL = 1, DEFAULT_LEFT = 2, MISSING_SHIFT = 2 };
enum { MISSING_NONE, MISSING_ZERO, MISSING_NAN };

static const LibraryObjective objectives[] = {
    {"binary", .loss = "log_loss"},
    {"cross_entropy", .loss = "log_loss"},
    {"multiclass", .loss = "log_loss", .has_many_outputs = true},
    {"regression", .loss = "squared_error"},
    {"regression_l1", .loss = "absolute_error"},
    {"huber", .loss = "squared_error"},
    {"fair", .loss = "absolute_error"},
    {"mape", .loss = "absolute_error"},
    {"quantile", .loss = "quantile"},
    {"poisson", .loss = "poisson"},
    {"gamma", .loss = "gamma"},
    {"tweedie", .loss = "poisson"},
    {0},
};

typedef struct {
    LibraryModel *model;
    Text *infos;
    double sigmoid;      /* the factor of the raw score */
    uint8_t *zero_rules; /* for each feature: bit 1 if a split takes 0 as missing, bit 0 if not */
} LightgbmReader;

static Text take_line(Text *text)
{
    Text line = take_up_to(text, '\n');
    line.length -= line.length > 0 && line.bytes[line.length - 1] == '\r';
    return line;
}

static bool take_prefix(Text *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->bytes, prefix, length) != 0)
        return false;
    *text = (Text){text->bytes + length, text->length - length};
    return true;
}

/* The rest of the first line that starts with the prefix; NULL bytes if there is none. */
static Text line_after(Text block, const char *prefix)
{
    while (block.length > 0) {
        Text line = take_line(&block);
        if (take_prefix(&line, prefix))
            return line;
    }
    return (Text){0};
}

/* Removes and returns the lines before the next tree, or before the end of the trees. */
static Text take_block(Text *text)
{
    Text block = {text->bytes, 0};
    for (Text rest = *text; rest.length > 0; *text = rest) {
        Text line = take_line(&rest);
        if (take_prefix(&line, "Tree=") || take_prefix(&line, "end of trees"))
            break;
        block.length += text->length - rest.length;
    }
    return block;
}

/* NaN unless the text is a number. */
static double number_of(Text text)
{
    double number;
    if (text_equal(text, text_of("inf")) || text_equal(text, text_of("-inf")))
        return *text.bytes == '-' ? -DBL_MAX : DBL_MAX;
    return text.length > 0 && number_parse(text.bytes, text.length, &number) ? number : NAN;
}

static bool read_list(Text block, const char *key, size_t count, Arena *arena, const double **out,
                      Error *err)
{
    char prefix[32];
    double *numbers;
    g_snprintf(prefix, sizeof prefix, "%s=", key);
    Text list = line_after(block, prefix);
    TRY(require_sound(count == (list.length > 0 ? count_byte(list, ' ') + 1 : 0), key, err));
    TRY(ARENA_NEW(arena, numbers, count, err));
    for (size_t i = 0; i < count; i++)
        numbers[i] = number_of(take_up_to(&list, ' '));
    *out = numbers;
    return true;
}

/* Such as "binary sigmoid:1" or "regression sqrt". */
static bool read_objective(LightgbmReader *reader, Text line, Error *err)
{
    LibraryModel *model = reader->model;
    TRY(objective_find(objectives, line.length > 0 ? take_up_to(&line, ' ') : text_of("custom"),
                       &model->objective, err));
    reader->sigmoid = 1;
    while (line.length > 0) {
        Text word = take_up_to(&line, ' ');
        model->predicts_square |= text_equal(word, text_of("sqrt"));
        if (take_prefix(&word, "sigmoid:"))
            reader->sigmoid = number_of(word);
    }
    return require_sound(reader->sigmoid > 0, "objective", err);
}

static bool read_header(LightgbmReader *reader, Text header, Error *err)
{
    LibraryModel *model = reader->model;
    Text names = line_after(header, "feature_names="), infos = line_after(header, "feature_infos=");
    TRY(require_sound(names.length > 0, "feature_names", err));
    TRY(read_objective(reader, line_after(header, "objective="), err));
    TRY(library_model_allocate(model, number_of(line_after(header, "max_feature_idx=")) + 1,
                               number_of(line_after(header, "num_tree_per_iteration=")), err));
    model->trees_per_round = model->outputs;
    model->averages_trees = line_after(header, "average_output").bytes != NULL;

    TRY(require_sound(count_byte(names, ' ') + 1 == model->n_features &&
                          g_utf8_validate_len(names.bytes, names.length, NULL),
                      "feature_names", err));
    TRY(ARENA_NEW(&model->arena, reader->infos, model->n_features, err) &&
        ARENA_NEW(&model->arena, reader->zero_rules, model->n_features, err));
    for (size_t j = 0; j < model->n_features; j++) {
        Text info = reader->infos[j] = take_up_to(&infos, ' ');
        TRY(require_sound(info.length > 0, "feature_infos", err));
        model->features[j].is_category = *info.bytes != '[' && !text_equal(info, text_of("none"));
        TRY(model->features[j].name = arena_text(&model->arena, take_up_to(&names, ' '), err));
    }
    return true;
}

static bool set_threshold(LightgbmReader *reader, double threshold, unsigned type,
                          ForeignNode *node, Error *err)
{
    unsigned missing = type >> MISSING_SHIFT;
    node->kind = NODE_THRESHOLD;
    node->missing_branch = missing == MISSING_NONE ? 0 > threshold : !(type & DEFAULT_LEFT);

    /* The whole band goes where 0 does. */
    if (threshold >= -ZERO_BAND && threshold < ZERO_BAND)
        threshold = threshold < 0 ? nextafter(-ZERO_BAND, -1) : ZERO_BAND;
    node->threshold = threshold;

    uint8_t *rules = &reader->zero_rules[node->feature];
    *rules |= missing == MISSING_ZERO ? 2 : 1;
    if (missing == MISSING_ZERO)
        reader->model->features[node->feature].missing_within = ZERO_BAND;
    return *rules != 3 ||
           refuse_unsupported("a feature whose zeros are missing in only some splits",
                              "train all the rounds with one zero_as_missing", err);
}

/* The sets of a tree's categorical splits, as ranges of 32-bit words. */
typedef struct {
    const double *bounds, *words;
    size_t count, n_words;
} Bitsets;

static bool read_bitsets(Text block, Arena *arena, Bitsets *out, Error *err)
{
    double count = number_of(line_after(block, "num_cat="));
    TRY(require_sound(is_index(count, INT32_MAX), "num_cat", err));
    *out = (Bitsets){.count = (size_t)count};
    if (count == 0)
        return true;
    TRY(read_list(block, "cat_boundaries", out->count + 1, arena, &out->bounds, err));
    for (size_t i = 0; i <= out->count; i++)
        TRY(require_sound(is_index(out->bounds[i], INT32_MAX / 32) &&
                              (i == 0 || out->bounds[i - 1] <= out->bounds[i]),
                          "cat_boundaries", err));
    out->n_words = (size_t)out->bounds[out->count];
    return read_list(block, "cat_threshold", out->n_words, arena, &out->words, err);
}

/* The codes in the set go left. Any other goes right, and so does a missing one. */
static bool set_categories(LibraryModel *model, const Bitsets *bitsets, double index,
                           ForeignNode *node, Error *err)
{
    TRY(require_sound(is_index(index, (double)bitsets->count - 1), "threshold", err) &&
        cancellation_check(err));
    size_t first = (size_t)bitsets->bounds[(size_t)index];
    size_t end = (size_t)bitsets->bounds[(size_t)index + 1];
    node->kind = NODE_SET;
    node->missing_branch = true;
    node->set = COUNT(uint32_t, model->sets);
    for (size_t word = first; word < end; word++) {
        TRY(require_sound(is_index(bitsets->words[word], UINT32_MAX), "cat_threshold", err));
        for (uint32_t bits = (uint32_t)bitsets->words[word]; bits != 0; bits &= bits - 1) {
            uint32_t code = (uint32_t)(32 * (word - first)) + (uint32_t)__builtin_ctz(bits);
            TRY(buffer_append(&model->sets, &code, sizeof code, err));
            node->set_count++;
        }
    }
    return true;
}

/* The splits come first among the nodes. In the file, a child of -1 - i is the leaf i. */
static bool read_splits(LightgbmReader *reader, Text block, size_t count, Arena *arena, Error *err)
{
    LibraryModel *model = reader->model;
    const double *features, *gains, *thresholds, *types, *children[2];
    Bitsets bitsets;
    TRY(read_list(block, "split_feature", count, arena, &features, err) &&
        read_list(block, "split_gain", count, arena, &gains, err) &&
        read_list(block, "threshold", count, arena, &thresholds, err) &&
        read_list(block, "decision_type", count, arena, &types, err) &&
        read_list(block, "left_child", count, arena, &children[0], err) &&
        read_list(block, "right_child", count, arena, &children[1], err) &&
        read_bitsets(block, arena, &bitsets, err));
    for (size_t i = 0; i < count; i++) {
        TRY(require_sound(is_index(features[i], (double)model->n_features - 1), "split_feature",
                          err));
        TRY(require_sound(is_index(types[i], ((MISSING_NAN + 1) << MISSING_SHIFT) - 1),
                          "decision_type", err));
        ForeignNode node = {.feature = (uint32_t)features[i], .gain = gains[i]};
        for (size_t branch = 0; branch < 2; branch++) {
            double child = children[branch][i];
            child = child < 0 ? (double)count - 1 - child : child;
            TRY(require_sound(is_index(child, UINT32_MAX), "left_child or right_child", err));
            node.children[branch] = (uint32_t)child;
        }
        unsigned type = (unsigned)types[i];
        TRY(type & CATEGORICAL ? set_categories(model, &bitsets, thresholds[i], &node, err)
                               : set_threshold(reader, thresholds[i], type, &node, err));
        TRY(buffer_append(&model->nodes, &node, sizeof node, err));
    }
    return true;
}

static bool read_tree(LightgbmReader *reader, Text block, Error *err)
{
    g_auto(Arena) arena = {0};
    LibraryModel *model = reader->model;
    if (number_of(line_after(block, "is_linear=")) > 0)
        return refuse_unsupported("linear trees", "train with linear_tree=false", err);
    double stated = number_of(line_after(block, "num_leaves="));
    TRY(require_sound(is_index(stated - 1, INT32_MAX), "num_leaves", err));
    size_t leaves = (size_t)stated;
    ForeignTree tree = {COUNT(ForeignNode, model->nodes), 2 * leaves - 1,
                        COUNT(ForeignTree, model->trees) % model->outputs, reader->sigmoid};
    const double *values, *counts = NULL; /* a lone leaf may have no count */
    TRY(read_list(block, "leaf_value", leaves, &arena, &values, err));
    TRY(leaves == 1 || (read_list(block, "leaf_count", leaves, &arena, &counts, err) &&
                        read_splits(reader, block, leaves - 1, &arena, err)));
    for (size_t i = 0; i < leaves; i++) {
        ForeignNode leaf = {.kind = NODE_LEAF, .value = values[i], .cover = counts ? counts[i] : 1};
        TRY(buffer_append(&model->nodes, &leaf, sizeof leaf, err));
    }
    return buffer_append(&model->trees, &tree, sizeof tree, err);
}

/* A feature that was too uniform to split has the info "none", whatever its type. The parameters
 * list the categorical ones, as in "0,3]", and those are given just the missing code. */
static void mark_unused_categories(LightgbmReader *reader, Text indices)
{
    for (indices = take_up_to(&indices, ']'); indices.length > 0;) {
        double j = number_of(take_up_to(&indices, ','));
        if (is_index(j, (double)reader->model->n_features - 1) &&
            text_equal(reader->infos[(size_t)j], text_of("none")))
            reader->infos[(size_t)j] = text_of("-1");
    }
}

bool lightgbm_read(Text file, const ImportOptions *options, LibraryModel *out, Error *err)
{
    LightgbmReader reader = {.model = out};
    TRY(read_header(&reader, take_block(&file), err));
    while (take_prefix(&file, "Tree="))
        TRY(cancellation_check(err) && read_tree(&reader, take_block(&file), err));
    TRY(require_sound(take_prefix(&file, "end of trees"), "last tree", err));
    Text alpha = line_after(file, "[alpha: ");
    out->quantile = number_of(take_up_to(&alpha, ']'));
    mark_unused_categories(&reader, line_after(file, "[categorical_feature: "));
    return lightgbm_name_levels(out, line_after(file, "pandas_categorical:"), reader.infos, options,
                                err);
}
