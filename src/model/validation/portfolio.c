#include "portfolio.h"

/* clang-format off */
#define CLASSES {true, false}
#define NUMBERS {false, true}
#define BOTH    {true, true}

const PortfolioEntry portfolio[] = {
    {"logistic_regression", "{}",           CLASSES, EFFORT_QUICK,  .work = 1},
    {"logistic_regression", "{'C':0.1}",    CLASSES, EFFORT_NORMAL, 200000, .work = 1},
    {"logistic_regression", "{'C':30}",     CLASSES, EFFORT_NORMAL, 200000, .work = 1},
    {"linear_regression",   "{}",           NUMBERS, EFFORT_QUICK,  .work = 1},
    {"linear_regression",   "{'alpha':1}",  NUMBERS, EFFORT_NORMAL, 200000, .work = 1, .scaled = true},
    {"linear_regression",   "{'alpha':30}", NUMBERS, EFFORT_NORMAL, 200000, .work = 1, .scaled = true},
    {"naive_bayes",         "{}",           CLASSES, EFFORT_QUICK,  .work = 1, .never_blends = true},

    {"decision_tree", "{'min_samples_leaf':5,'ccp_alpha':0.01}", CLASSES, EFFORT_NORMAL, 100000, .work = 1, .never_blends = true},
    {"decision_tree", "{'max_depth':6,'min_samples_leaf':5}",    NUMBERS, EFFORT_NORMAL, 100000, .work = 1, .never_blends = true},
    {"random_forest", "{}",                                        CLASSES, EFFORT_NORMAL, 30000, .work = 7},
    {"random_forest", "{'max_features':0.33,'min_samples_leaf':3}", NUMBERS, EFFORT_NORMAL, 30000, .work = 7},

    {"svm", "{'C':10}",  BOTH, EFFORT_NORMAL,   20000, .work = 10},
    {"svm", "{}",        BOTH, EFFORT_NORMAL,   10000, .work = 6},
    {"svm", "{'C':30}",  BOTH, EFFORT_NORMAL,   10000, .work = 6, .gamma = 0.25},
    {"svm", "{'C':3}",   BOTH, EFFORT_NORMAL,   10000, .work = 8, .gamma = 3},
    {"svm", "{'C':300}", BOTH, EFFORT_THOROUGH, 2000,  .work = 20, .gamma = 0.1},
    {"svm", "{'C':30}",  BOTH, EFFORT_THOROUGH, 2000,  .work = 10, .gamma = 8},

    {"gradient_boosting", "{'subsample':0.8}", BOTH, EFFORT_QUICK, .work = 12},
    {"gradient_boosting", "{'grow_policy':'symmetric','extra_trees':true,'max_features':1,'subsample':0.8,"
                          "'min_samples_leaf':1,'l2_regularization':3,'learning_rate':0.08}",
                          BOTH, EFFORT_NORMAL, 200000, .work = 12},
    {"gradient_boosting", "{'extra_trees':true,'max_features':0.5,'subsample':0.8,'learning_rate':0.06}",
                          BOTH, EFFORT_NORMAL, 50000, .work = 12},
    {"gradient_boosting", "{'max_depth':3,'max_features':1,'min_samples_leaf':5,'max_bins':255,'learning_rate':0.1}",
                          BOTH, EFFORT_NORMAL, 50000, .work = 6},
    {"gradient_boosting", "{'grow_policy':'symmetric','max_features':0.4,'subsample':0.8,"
                          "'min_samples_leaf':1,'l2_regularization':3,'learning_rate':0.06}",
                          BOTH, EFFORT_THOROUGH, 200000, .work = 12},
    {"gradient_boosting", "{'extra_trees':true,'max_leaf_nodes':64,'max_features':0.4,'subsample':0.7,"
                          "'min_samples_leaf':2,'l2_regularization':3,'learning_rate':0.03}",
                          BOTH, EFFORT_THOROUGH, 50000, .work = 40},
    {"gradient_boosting", "{'max_features':1,'max_bins':255}", BOTH, EFFORT_THOROUGH, 20000, .work = 15},
    {0},
};
/* clang-format on */

bool portfolio_includes(const PortfolioEntry *entry, const Examples *examples, Effort effort)
{
    enum { USUAL_COLUMNS = 20, USUAL_CLASSES = 5, THOROUGH_FACTOR = 5 };
    size_t n_classes = examples->classes.names.count;
    double size = (double)examples->features->rows *
                  fmax((double)examples->features->width / USUAL_COLUMNS, 1);
    if (g_str_equal(entry->algorithm, "gradient_boosting"))
        size *= fmax((double)n_classes / USUAL_CLASSES, 1);
    double max_size = entry->max_rows * (effort == EFFORT_THOROUGH ? THOROUGH_FACTOR : 1);
    return entry->tasks[n_classes == 0] && entry->effort <= effort &&
           (max_size == 0 || size <= max_size);
}

bool portfolio_settings(const PortfolioEntry *entry, const Examples *examples, cJSON **out,
                        Error *err)
{
    g_autofree char *json = g_strdelimit(g_strdup(entry->params), "'", '"');
    TRY(document_parse(text_of(json), out, err));
    if (entry->gamma != 0)
        cJSON_AddNumberToObject(*out, "gamma", entry->gamma / (double)examples->features->width);
    if (examples->labels && g_str_equal(entry->algorithm, "svm"))
        cJSON_AddTrueToObject(*out, "probability"); /* classifiers are compared by log loss */
    return true;
}
