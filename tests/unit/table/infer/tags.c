#include "fitd/table/tags.h"

#include "unit/table/reading.h"

static const struct {
    const char *cells;
    char separator;
} columns[] = {
    {"red|large|sale\nblue|large\nred\nsale|blue", '|'},
    {"Film Noir|Sci-Fi\nSci-Fi|War\nWar|Film Noir", '|'},
    {"C;R\nR;Go\nGo;C;R\nC", ';'},
    {"Developer, web;Student\nStudent;Manager\nManager;Developer, web", ';'},
    {"wifi, pool\npool, gym\ngym, wifi, pool\ngym", ','},
    {"red,large,sale\nblue,large,new\nred,small,new\nblue,small,sale", ','},
    {"Smith, Ann\nSmith, Bob\nJones, Ann\nJones, Bob", 0},
    {"Smith,Ann\nSmith,Bob\nJones,Ann\nJones,Bob", 0},
    {"Lyon, France\nNice, France\nFrance\nBonn, Germany\nKiel, Germany\nGermany", 0},
    {"1 Elm St, Cork, IE\n2 Oak St, Cork, IE\n3 Elm St, Bray, IE\n4 Oak St, Bray, IE", 0},
    {"1 Elm St;Cork;IE\n2 Oak St;Cork;IE\n3 Elm St;Bray;IE\n4 Oak St;Bray;IE", 0},
    {"it came on time, and it works well\nand it works well, it came on time", 0},
    {"well, I never\nno, thank you\nyes, of course\nsorry, not today", 0},
    {"1,5\n5,1\nlow\nhigh\nnone", 0},
    {"a1|b1\na2|b2\na3|b3", 0},
};

TEST_EACH(lists_of_tags_are_told_from_names_and_prose, G_N_ELEMENTS(columns))
{
    const char *body = test_format("a\n%s\n", columns[_i].cells);
    const Table *table = saved_and_loaded(must_read(body, "{'delimiter':'tab'}"));
    ck_assert_int_eq(column_tag_separator(&table->columns[0]), columns[_i].separator);
}

TEST(types_overrules_the_guess)
{
    const char *tags = "n,a\n1,x|y\n2,y|z\n";
    ck_assert_int_eq(column_tag_separator(&must_read(tags, "{'types':'a:text'}")->columns[1]), 0);
    const Table *table = must_read("n,a\n1,p;q\n", "{'types':'a:tags'}");
    table = must_append(table, tags, "{'types':'a:tags'}");
    ck_assert_int_eq(column_tag_separator(&table->columns[1]), ';');
}

TEST(the_sampled_tag_ignores_order_repeats_and_case)
{
    uint64_t chosen = tags_sample_hash(text_of("red|large|on sale"), '|');
    ck_assert_uint_eq(tags_sample_hash(text_of("On Sale | red||RED|large"), '|'), chosen);
    ck_assert(chosen == tags_sample_hash(text_of("red"), '|') ||
              chosen == tags_sample_hash(text_of("large"), '|') ||
              chosen == tags_sample_hash(text_of("on sale"), '|'));
}
