#include "support/fitting.h"
#include "support/samples.h"

static const cJSON *features_of(const Table *table)
{
    return json_at(document_of(fit(table, "{'algorithm':'pca','params':{'n_components':1}}")),
                   "features");
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST_EACH(a_typical_number_is_near_the_median_and_whole_if_the_column_is, 24)
{
    enum { ROWS = 400 };
    double x[ROWS], unit = pow(10, _i % 8 - 3);
    bool whole = _i % 3 == 0;
    Rng rng = rng_stream((uint64_t)_i, 0);
    for (size_t row = 0; row < ROWS; row++) {
        double value = unit * (_i % 2 ? exp(2 * rng_normal(&rng)) : rng_normal(&rng) - 7);
        x[row] = whole ? round(value) : value;
    }
    const cJSON *feature = json_at(features_of(table_from_matrix(x, ROWS, 1, NULL)), "0");
    double typical = number_at(feature, "typical");
    qsort(x, ROWS, sizeof *x, by_value);
    assert_near(number_at(feature, "min"), x[0], 0);
    assert_near(number_at(feature, "max"), x[ROWS - 1], 0);
    ck_assert_double_ge(typical, x[ROWS * 38 / 100]);
    ck_assert_double_le(typical, x[ROWS * 62 / 100]);
    ck_assert(!whole || typical == round(typical));
}

static const struct {
    const char *cells;
    size_t copies;
    double typical;
} columns[] = {
    {"0\n0\n1\n", 1, 0},     {"0\n1\n1\n", 50, 1},
    {"1\n2\n2\n3\n", 50, 2}, {"0.25\n0.25\n0.25\n40\n90\n", 50, 0.25},
    {"7.125\n", 3, 7.125},   {"-1e308\n1e308\n1e308\n", 50, 1e308},
};

TEST_EACH(a_value_that_fills_the_middle_is_typical, G_N_ELEMENTS(columns))
{
    const Table *table = table_from(repeated_text("a\n", columns[_i].cells, columns[_i].copies));
    Model *model = fit(table, "{'algorithm':'kmeans','params':{'n_clusters':1}}");
    assert_near(number_at(document_of(model), "features.0.typical"), columns[_i].typical, 0);
}

TEST(a_category_lists_its_levels_and_a_date_has_its_mean_day)
{
    const char *rows = "Cork,2024-02-27\nsligo,2024-03-02\nsligo,2024-02-29\n,\n";
    const char *start = "port,sold\nsligo,\nAthy,\n";
    const cJSON *features = features_of(table_from(repeated_text(start, rows, 6)));
    ck_assert_str_eq(
        printed_at(features, "0"),
        "{'name':'port','type':'category','typical':'sligo','levels':['sligo','Cork','Athy']}");
    ck_assert_str_eq(string_at(features, "1.typical"), "2024-02-29");
    ck_assert_double_eq(number_at(features, "1.imputed"), 19782); /* that day, counted from 1970 */
}

static void shop_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "s%zu", row < 20 ? 69 : row % 70);
}

TEST(a_wide_category_lists_fifty_levels)
{
    const cJSON *features = features_of(table_from(generated_csv("shop", 700, 1, shop_row)));
    ck_assert_uint_eq(length_at(features, "0.levels"), 50);
    ck_assert_str_eq(string_at(features, "0.levels.0"), "s69");
}
