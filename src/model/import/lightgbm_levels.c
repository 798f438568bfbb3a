/* LightGBM's Python package stores the levels of a DataFrame's category columns in their order, but
 * not which columns they are. Mostly they are the categorical features. But an ordered category is
 * split as a number, and a column of integers may have been declared categorical. */
#include "lightgbm.h"

/* How well a list of levels suits a feature. */
typedef enum { FIT_NONE, FIT_POSSIBLE, FIT_SAME_RANGE, FIT_CATEGORICAL } Fit;

typedef struct {
    enum { INFO_UNUSED, INFO_RANGE, INFO_CODES } kind;
    double min, max;
} FeatureInfo;

/* "none", a number's range as "[0:4]", or a category's codes as "-1:2:0:1". */
static FeatureInfo parse_info(Text text)
{
    FeatureInfo info = {INFO_CODES, INFINITY, -INFINITY};
    if (text.length >= 2 && text.bytes[0] == '[') {
        info.kind = INFO_RANGE;
        text = (Text){text.bytes + 1, text.length - 2};
    }
    while (text.length > 0) {
        Text item = take_up_to(&text, ':');
        double number;
        if (!number_parse(item.bytes, item.length, &number))
            return (FeatureInfo){info.kind == INFO_RANGE ? INFO_RANGE : INFO_UNUSED, NAN, NAN};
        info = (FeatureInfo){info.kind, fmin(info.min, number), fmax(info.max, number)};
    }
    return info;
}

static Fit fit_of(FeatureInfo info, Names levels)
{
    double last = (double)levels.count - 1;
    if (info.kind == INFO_UNUSED)
        return FIT_POSSIBLE;
    if (info.kind == INFO_CODES)
        return info.max <= last ? FIT_CATEGORICAL : FIT_NONE;
    if (!is_index(info.min, last) || !is_index(info.max, last))
        return FIT_NONE;
    return info.min == 0 && info.max == last ? FIT_SAME_RANGE : FIT_POSSIBLE;
}

typedef struct {
    const Names *lists;
    const FeatureInfo *infos;
    size_t n_lists, n_features;
} LevelMatching;

/* Gives each list the first feature that is left and suits it, going forwards or backwards. Every
 * other matching lies between those two, so if they agree there is no other. */
static bool match_greedily(const LevelMatching *matching, Fit least, bool backwards,
                           size_t *features)
{
    size_t done = 0;
    for (size_t step = 0; step < matching->n_features && done < matching->n_lists; step++) {
        size_t feature = backwards ? matching->n_features - 1 - step : step;
        size_t list = backwards ? matching->n_lists - 1 - done : done;
        if (fit_of(matching->infos[feature], matching->lists[list]) >= least) {
            features[list] = feature;
            done++;
        }
    }
    return done == matching->n_lists;
}

static bool read_lists(Text json, Arena *arena, Buffer *lists, Error *err)
{
    g_auto(JsonScanner) scanner = json_scanner(json);
    JsonValue value;
    TRY(json_value(&scanner, &value, err));
    for (bool more = value.type == JSON_ARRAY; more;) {
        Names levels;
        TRY(json_next_item(&scanner, &more, err));
        TRY(!more || (json_value(&scanner, &value, err) &&
                      require_sound(value.type == JSON_ARRAY, "pandas_categorical", err) &&
                      json_read_names(&scanner, arena, &levels, err) &&
                      buffer_append(lists, &levels, sizeof levels, err)));
    }
    return true;
}

bool lightgbm_name_levels(LibraryModel *model, Text lists, const Text *infos,
                          const ImportOptions *options, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Buffer) read = {0};
    FeatureInfo *parsed;
    size_t *first, *last;
    TRY(lists.length == 0 || read_lists(lists, &model->arena, &read, err));
    size_t count = COUNT(Names, read);
    if (tree_count(options->categories) >= count)
        return true;
    TRY(ARENA_NEW(&arena, parsed, model->n_features, err) && ARENA_NEW(&arena, first, count, err) &&
        ARENA_NEW(&arena, last, count, err));
    for (size_t j = 0; j < model->n_features; j++)
        parsed[j] = parse_info(infos[j]);

    LevelMatching matching = {ITEMS(Names, read), parsed, count, model->n_features};
    Fit least = FIT_CATEGORICAL;
    while (least > FIT_NONE && !match_greedily(&matching, least, false, first))
        least--;
    bool is_certain = least > FIT_NONE && match_greedily(&matching, least, true, last);
    for (size_t list = 0; is_certain && list < count; list++) {
        is_certain = first[list] == last[list];
        model->features[first[list]].levels = matching.lists[list];
    }
    return is_certain ||
           fail(err, ERR_AMBIGUOUS, "categories",
                "the file has the levels of %zu category columns, but does not show which columns "
                "they are; give each column's levels, as in categories={\"size\":[\"S\",\"M\"]}",
                count);
}
