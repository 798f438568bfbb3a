#include "fitd/table/target.h"
#include "reading.h"

static const char *labels_text(const Table *table, Names classes)
{
    Error err;
    Table *read = NULL;
    assert_ok(table_with_target(table, 0, classes, &read, NULL, &err));
    return rows_text(keep_table(read));
}

/* The last label is the one in question. */
static const struct {
    const char *labels, *options;
    bool missing;
} targets[] = {
    {"yes no NA", NULL, true},
    {"YES NO NA", NULL, true},
    {"Y N N/A", NULL, true},
    {"true false null", NULL, true},
    {"True False None", NULL, true},
    {"churned stayed ?", NULL, true},
    {"UP DOWN NA", NULL, true},
    {"OK NG NA", NULL, true},
    {"low mid high NaN", NULL, true},
    {"US DE #N/A", NULL, true},
    {"0 1 NA", "{'types':'y:category'}", true},
    {"yes no NA", "{'types':'y:category'}", false},
    {"US NO NA", NULL, false},
    {"us de na", NULL, false},
    {"EMEA APAC NA", NULL, false},
    {"Ca K Mg Na", NULL, false},
    {"Mild Severe None", NULL, false},
    {"effect null", NULL, false},
};

TEST_EACH(a_missing_marker_is_a_class_only_among_similar_classes, G_N_ELEMENTS(targets))
{
    char *csv = test_keep(g_strconcat("y ", targets[_i].labels, NULL), g_free);
    const Table *table = must_read(g_strdelimit(csv, " ", '\n'), targets[_i].options);
    const char *labels = labels_text(table, (Names){0});
    ck_assert_int_eq(g_str_has_suffix(labels, ",[null]]"), targets[_i].missing);
    ck_assert_ptr_null(strstr(labels, "[null],"));
}

TEST(a_trained_model_decides_by_its_own_classes)
{
    const Table *table = must_read("y\nyes\nNA\n", NULL);
    const char *classes[] = {"no", "yes", "NA"};
    ck_assert_str_eq(labels_text(table, (Names){classes, 2}), "[['yes'],[null]]");
    ck_assert_str_eq(labels_text(table, (Names){classes, 3}), "[['yes'],['NA']]");
}

TEST(booleans_are_booleans_again_without_an_appended_marker)
{
    const Table *table = must_append(must_read("[[true],[false]]", NULL), "x0\nNA\n", NULL);
    ck_assert_str_eq(labels_text(table, (Names){0}), "[[true],[false],[null]]");
}

TEST(a_target_that_was_guessed_to_be_dates_is_numbers)
{
    const Table *table = must_read("date\n20220101\n20220228\n", NULL);
    ck_assert_int_eq(table->columns[0].type, COLUMN_DATE);
    ck_assert_str_eq(labels_text(table, (Names){0}), "[[20220101],[20220228]]");
}
