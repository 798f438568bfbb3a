#include "model/level_index.h"
#include "support/test.h"

/* The level that the cell finds among those of a list, or "none". */
static const char *found(const char *list, const char *cell)
{
    g_auto(Arena) arena = {0};
    g_auto(Dictionary) levels = {0};
    g_auto(GStrv) names = g_strsplit(list, "|", 0);
    const LevelIndex *index;
    uint32_t code;
    Error err;
    for (char **name = names; *name; name++)
        assert_ok(dictionary_add(&levels, text_of(*name), &code, &err));
    assert_ok(level_index_new(&levels, &arena, &index, &err));
    code = level_index_find(index, text_of(cell));
    return test_format("%s", code == NO_CODE ? "none" : names[code]);
}

static void assert_finds(const char *const cases[][3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *level = found(cases[i][0], cases[i][1]);
        ck_assert_msg(g_str_equal(level, cases[i][2]), "%s finds %s among %s", cases[i][1], level,
                      cases[i][0]);
    }
}

TEST(a_number_finds_the_level_with_its_value)
{
    static const char *const cases[][3] = {
        {"1|2|20|x", "2.0", "2"},      {"1|2|20|x", "2,0", "2"},
        {"1|2|20|x", "+2.", "2"},      {"1|2|20|x", "-2", "none"},
        {"1.0|2.50", "2.5", "2.50"},   {"07030|10001", "7030", "07030"},
        {"7030|703", "07030", "7030"}, {"100|1000", "1e3", "1000"},
        {"1e3|1e-3", "0.001", "1e-3"}, {"0|5", "-0.0", "0"},
        {"0.5|5", ".5", "0.5"},        {"1e12|1e21", "1E+21", "1e21"},
        {"0|1", ".", "none"},          {"0|1", "1e", "none"},
        {"0|1", "1x", "none"},         {"0|1", "", "none"},
        {"1|1000", "1,000", "none"},
    };
    assert_finds(cases, G_N_ELEMENTS(cases));
}

TEST(long_identifiers_are_compared_in_every_digit)
{
    ck_assert_str_eq(found("9007199254740992|1", "9007199254740993"), "none");
    ck_assert_str_eq(found("9007199254740992|9007199254740993", "09007199254740993.0"),
                     "9007199254740993");
    for (size_t digits = 55; digits < 75; digits++) {
        const char *level = test_keep(g_strnfill(digits, '7'), g_free);
        ck_assert_str_eq(found(level, test_format("%se-999", level)), "none");
    }
}

TEST(two_levels_of_one_value_are_told_apart_by_spelling_alone)
{
    static const char *const cases[][3] = {
        {"1.1|1.10", "1.1", "1.1"}, {"1.1|1.10", "1.10", "1.10"}, {"1.1|1.10", "1.100", "none"},
        {"07|007", "7", "none"},    {"True|1", "TRUE", "True"},   {"True|1", "1.0", "none"},
        {"Aa|AA", "aa", "none"},
    };
    assert_finds(cases, G_N_ELEMENTS(cases));
}

TEST(truth_values_are_one_and_zero)
{
    static const char *const cases[][3] = {
        {"True|False", "1", "True"}, {"True|False", "0.0", "False"},
        {"yes|no|", "true", "yes"},  {"Y|N", "0", "N"},
        {"T|F", "FALSE", "F"},       {"Y|N|unknown", "1", "Y"},
        {"Yes|No", "n", "No"},       {"0|1", "true", "1"},
        {"0|1", "no", "0"},          {"0.0|1.0|2.0", "False", "0.0"},
        {"True|False", "2", "none"},
    };
    assert_finds(cases, G_N_ELEMENTS(cases));
}

TEST(a_word_with_another_meaning_is_no_truth_value)
{
    static const char *const cases[][3] = {
        {"M|F", "0", "none"}, {"A|C|G|T", "true", "none"}, {"NO|SE|DK", "false", "none"},
        {"0|1", "F", "none"}, {"0|1|2", "NO", "none"},
    };
    assert_finds(cases, G_N_ELEMENTS(cases));
}
