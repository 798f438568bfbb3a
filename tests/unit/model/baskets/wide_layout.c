#include "model/baskets/wide_layout.h"
#include "model/baskets/baskets.h"
#include "support/fitting.h"

static const char *number(size_t value)
{
    return test_format("%zu", value);
}

static const char *pick(Rng *rng, const char *words)
{
    char **list = test_keep(g_strsplit(words, ",", -1), (GDestroyNotify)g_strfreev);
    return list[rng_below(rng, g_strv_length(list))];
}

/* The item in a slot, of a basket that holds none twice. `range` is a prime. */
static size_t distinct_item(size_t row, size_t column, size_t range)
{
    Rng rng = rng_stream(7, row);
    size_t first = rng_below(&rng, range), step = 1 + rng_below(&rng, range - 1);
    return (first + column * step) % range;
}

static bool is_past_end(size_t row, size_t column)
{
    return column > row % 5;
}

/* Each letter is a kind of column. `column` counts those of its kind before it. */
static const char *cell(char kind, Rng *rng, size_t row, size_t column)
{
    size_t item = distinct_item(row, column, 13);
    bool empty = is_past_end(row, column);
    switch (kind) {
    case 'q':
        return pick(rng, "0,0,,1,2,3.5");
    case 'u':
        return number(rng_below(rng, 4));
    case 'e':
        return pick(rng, ",,,1,2,3");
    case 'g':
        return rng_below(rng, 2) ? number(50 + rng_below(rng, 900)) : "";
    case 'o':
        return row % 3 == column ? number(1 + rng_below(rng, 30)) : "0";
    case 'f':
        return pick(rng, "0,1");
    case 'y':
        return pick(rng, "yes,no");
    case 'z':
        return "0";
    case 'p':
        return pick(rng, "1,2,3");
    case 'i':
        return number(row + 1);
    case 'c':
        return test_format("c%zu-%zu", column, rng_below(rng, 3));
    case 'w':
        return test_format("w%zu", item);
    case 'W':
        return empty ? "" : test_format("w%zu", item);
    case 'A':
        return empty ? "NA" : test_format("w%zu", item);
    case 'S':
        return test_format("w%zu", 2 * column + rng_below(rng, 2) + row % 3);
    case 'r':
        return pick(rng, "tea,jam,oat,rye,ham,egg");
    case 'R':
        return empty ? "" : pick(rng, "tea,jam,oat,rye,ham,egg");
    case 'L':
        return empty ? "" : test_format("w%zu", distinct_item(row, column, 401));
    case 'n':
        return number(item + 1);
    case 'N':
        return empty ? "" : number(1000 + item);
    case 'Z':
        return empty ? "0" : number(1000 + item);
    case 's':
        return pick(rng, "agree,neutral,disagree");
    case 'a':
        return pick(rng, "A,B,C,D");
    case '5':
        return rng_below(rng, 7) ? pick(rng, "1,2,3,4,5") : "";
    case '4':
        return number(rng_below(rng, 5));
    case '=':
        return test_format("w%zu", distinct_item(row, row % 4 ? 0 : column, 13));
    case 'k':
        return number(1 + distinct_item(row, column, 3));
    default:
        return number(40 + rng_below(rng, 30));
    }
}

static const Table *generated(const char *header, const char *kinds, size_t rows, uint64_t seed)
{
    g_autoptr(GString) csv = g_string_new(header);
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        size_t seen[128] = {0};
        for (const char *kind = kinds; *kind; kind++)
            g_string_append_printf(csv, "%c%s", kind == kinds ? '\n' : ',',
                                   cell(*kind, &rng, row, seen[(int)*kind]++));
    }
    return table_from(test_format("%s", csv->str));
}

/* A letter for each column: attribute, quantity, slot, slot padded with 0, or - for an identifier.
 */
static const char *read_as(const Table *table, BasketLayout layout)
{
    Error err;
    g_auto(Arena) arena = {0};
    const CellMeaning *contents;
    assert_ok(contents_of_columns(table, layout, &arena, &contents, NULL, &err));
    g_autoptr(GString) letters = g_string_new("");
    for (size_t c = 0; c < table->width; c++)
        g_string_append_c(letters, "aqs0-"[contents[c]]);
    return test_format("%s", letters->str);
}

static const struct {
    const char *header, *kinds, *expected;
} tables[] = {
    {"tea,jam", "qq", "qq"},
    {"tea,jam,oat", "uuu", "qqq"},
    {"tea,jam,oat", "eee", "qqq"},
    {"tea,jam,oat", "ggg", "qqq"},
    {"tea,jam,oat", "ooo", "qqq"},
    {"tea,jam,oat,rye,ham", "qfyzp", "qqqqq"},
    {"tea,jam,oat", "fyp", "qqq"},
    {"nummer,tea,jam", "iqq", "-qq"},
    {"x0,x1,x2,x3", "ieee", "-qqq"},
    {"product_a,product_b,product_c", "uuu", "qqq"},
    {"item1,item2,item3", "eee", "qqq"},
    {"customer_id,town,store,tea,jam,oat", "pcpqqq", "aaaqqq"},

    {"Item 1,Item 2,Item 3", "WWW", "sss"},
    {"product_a,product_b", "ww", "ss"},
    {"item1,item2,item3", "rrr", "sss"},
    {"V1,V2,V3,V4,V5", "AAAAA", "sssss"},
    {"V1,V2,V3", "RRR", "sss"},
    {"V1,V2,V3", "SSS", "sss"},
    {"x0,x1,x2,x3", "iLLL", "-sss"},
    {"first,second,third", "www", "sss"},
    {"basket,town,main,side,extra", "icWWW", "-asss"},
    {"item1,item2,item3", "nnn", "sss"},
    {"x0,x1,x2,x3", "iNNN", "-sss"},
    {"x0,x1,x2", "nnn", "sss"},
    {"P1,P2,P3", "ZZZ", "000"},
    {"first,second,third", "NNN", "sss"},
    {"Item(s),Item 1,Item 2", "pWW", "ass"},
    {"item1,qty1,item2,qty2", "wpwp", "sasa"},

    {"Survived,Pclass,Sex,SibSp,Parch,Embarked", "fpcuuc", "aaaaaa"},
    {"Survived,Pclass", "fp", "aa"},
    {"taste,service,speed", "555", "aaa"},
    {"taste,service,speed", "444", "aaa"},
    {"item1,item2,item3", "555", "aaa"},
    {"item1,item2,item3", "sss", "aaa"},
    {"Q1,Q2,Q3", "uuu", "aaa"},
    {"V1,V2,V3", "aaa", "aaa"},
    {"mother,father", "rr", "aa"},
    {"tea,jam,oat", "kkk", "aaa"},
    {"home,away,result", "wwc", "aaa"},
    {"maths,reading,writing", "mmm", "aaa"},
    {"x0,x1,x2", "ccc", "aaa"},
    {"cultivar,ash,hue,proline", "ummm", "aaaa"},
    {"wall1,wall2", "==", "aa"},
};

TEST_EACH(the_layout_is_found_with_no_option, G_N_ELEMENTS(tables))
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        const Table *table =
            generated(tables[_i].header, tables[_i].kinds, 60 << seed % 3 * 2, seed);
        const char *found = read_as(table, LAYOUT_AUTO);
        ck_assert_msg(strcmp(found, tables[_i].expected) == 0, "%s (%s) of %zu rows was read as %s",
                      tables[_i].header, tables[_i].kinds, table->rows, found);
    }
}

TEST(a_stated_layout_overrules_the_cells)
{
    const Table *table = generated("order,town,taste,service", "ic55", 60, 0);
    ck_assert_str_eq(read_as(table, LAYOUT_QUANTITIES), "-aqq");
    ck_assert_str_eq(read_as(table, LAYOUT_SLOTS), "-sss");
    ck_assert_str_eq(read_as(generated("item1,item2", "ww", 60, 0), LAYOUT_ATTRIBUTES), "aa");
}

static const struct {
    const char *header, *kinds, *remedy; /* NULL where it is no guess */
} guesses[] = {
    {"tea,jam,oat", "uuu", "attributes"},
    {"taste,service,speed", "444", "quantities"},
    {"first,second,third", "www", "attributes"},
    {"V1,V2,V3", "rrr", "slots"},
    {"item1,item2,item3", "WWW", NULL},
    {"tea,jam,oat", "ooo", NULL},
    {"tea,jam,oat", "fff", NULL},
    {"a,b,c", "sss", NULL},
    {"size,colour", "cc", NULL},
};

TEST_EACH(a_guess_comes_with_a_remedy_that_settles_it, G_N_ELEMENTS(guesses))
{
    const Table *table = generated(guesses[_i].header, guesses[_i].kinds, 200, 0);
    const cJSON *model = document_of(fit(table, "{'algorithm':'association_rules'}"));
    if (!guesses[_i].remedy) {
        ck_assert_ptr_null(warning_in(model, "layout_assumed"));
        return;
    }
    ck_assert_str_eq(string_at(model, "warnings.0.code"), "layout_assumed");
    const char *params = printed_at(model, "warnings.0.remedies.0.options.params");
    ck_assert_str_eq(params, test_format("{'layout':'%s'}", guesses[_i].remedy));
    const cJSON *settled = document_of(
        fit(table, test_format("{'algorithm':'association_rules','params':%s}", params)));
    ck_assert_ptr_null(warning_in(settled, "layout_assumed"));
    ck_assert_str_ne(printed_at(settled, "details"), printed_at(model, "details"));
}

TEST(slots_are_marked_however_distinct_their_items)
{
    Error err;
    g_autoptr(Recipe) recipe = NULL;
    bool slots[4] = {0};
    assert_ok(recipe_parse(test_json("{'algorithm':'association_rules'}"), &recipe, &err));
    assert_ok(baskets_mark_slots(recipe, generated("id,V1,V2,V3", "iLLL", 300, 0), slots, &err));
    ck_assert(!slots[0] && slots[1] && slots[2] && slots[3]);
}
