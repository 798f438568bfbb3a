#include "model/examples/name_hints.h"
#include "support/fitting.h"
#include "support/samples.h"

static const struct {
    NameHint hint;
    const char *matching, *others;
} hinted[] = {
    {HINT_IDENTIFIER,
     "id,PassengerId,customerid,Customer No.,subject#,store_no,id_client,e-mail,客户编号",
     "paid,parasite_number,grid,stores,week_no,idle"},
    {HINT_ROW_LABEL, "Unnamed: 0,Row,rownames,N°,Order No,index", "n,rows,numbers"},
    {HINT_CODE, "zip,ZipCode,postal_code,PLZ,region,product_type", "zipper,Pclass,area"},
    {HINT_QUANTITY, "units_sold,n_visits,NumClaims,age", "target,page,county"},
};

TEST_EACH(names_are_read_as_words, G_N_ELEMENTS(hinted))
{
    g_auto(GStrv) matching = g_strsplit(hinted[_i].matching, ",", -1);
    g_auto(GStrv) others = g_strsplit(hinted[_i].others, ",", -1);
    for (char **name = matching; *name; name++)
        ck_assert_msg(name_suggests(*name, hinted[_i].hint), "%s gives no hint", *name);
    for (char **name = others; *name; name++)
        ck_assert_msg(!name_suggests(*name, hinted[_i].hint), "%s gives the hint", *name);
}

static void house_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    size_t place = rng_below(rng, 40);
    Rng of_place = rng_stream(9, place);
    double area = rng_normal(rng);
    g_string_append_printf(csv, "%zu,%.4f,%.4f", 10001 + 37 * place, area,
                           5 * rng_normal(&of_place) + 4 * area + rng_normal(rng));
}

static const cJSON *regressed(const char *csv)
{
    return document_of(fit(table_from(csv), "{'algorithm':'linear_regression','target':'y'}"));
}

TEST_EACH(a_code_written_as_a_number_is_a_category_whatever_its_name, 2)
{
    const cJSON *model =
        regressed(generated_csv(_i == 0 ? "zip,area,y" : "c,area,y", 1200, 1, house_row));
    ck_assert_str_eq(string_at(model, "features.0.type"), "category");
    ck_assert_double_gt(number_at(model, "metrics.validation.r2"), 0.95);
    ck_assert_str_eq(printed_at(model, "warnings.0.remedies.0.options"),
                     _i == 0 ? "{'types':{'zip':'number'}}" : "{'types':{'c':'number'}}");
}

/* A line, a wave, a parabola and nothing, each along whole numbers. */
static void quantities_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = (double)rng_below(rng, 30), b = (double)rng_below(rng, 24);
    double c = (double)rng_below(rng, 15), d = (double)rng_below(rng, 50);
    g_string_append_printf(csv, "%g,%g,%g,%g,%.4f", a, b, c, d,
                           0.2 * a + 3 * sin(b / 2) + 0.1 * (c - 7) * (c - 7) + rng_normal(rng));
}

TEST(whole_quantities_stay_numbers_even_in_copied_rows)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        const char *once = generated_csv("a,b,c,d,y", 100 + 100 * seed, seed, quantities_row);
        const char *rows = strchr(once, '\n');
        const cJSON *model = regressed(seed % 2 ? once : test_format("%s%s%s", once, rows, rows));
        ck_assert_ptr_null(warning_in(model, "code_as_category"));
        ck_assert_uint_eq(length_at(model, "features"), 4);
    }
}

/* Each subject has one weight and one level of its own, so the level jumps from weight to weight.
 */
static void recording_row(GString *csv, size_t row, Rng *rng)
{
    Rng subject = rng_stream(2, row / 50);
    size_t weight = 50 + rng_below(&subject, 40);
    g_string_append_printf(csv, "%zu,%zu,%.4f", row / 50, weight,
                           5 * rng_normal(&subject) + rng_normal(rng));
}

TEST(a_subjects_own_quantity_is_no_code)
{
    const cJSON *model = regressed(generated_csv("subject#,weight,y", 1500, 1, recording_row));
    ck_assert_str_eq(string_at(model, "features.0.type"), "category");
    ck_assert_str_eq(string_at(model, "features.1.type"), "number");
}

static void keyed_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "0a1b2c3d-4e5f-%06zx,u%zu@example.com,%.4f,", row / 6, row % 90,
                           rng_normal(rng));
    g_string_append_printf(csv, "%.4f", rng_normal(rng));
}

TEST(uuids_and_addresses_are_identifiers_under_any_name)
{
    ck_assert_uint_eq(
        length_at(regressed(generated_csv("ref,from,x,y", 540, 1, keyed_row)), "features"), 1);
}

static void lookup_row(GString *csv, size_t row, Rng *rng G_GNUC_UNUSED)
{
    g_string_append_printf(csv, "w%zu,%zu.5", row % 60, row % 60 * 7 % 13);
}

TEST(a_lone_category_that_fixes_the_target_stays_the_feature)
{
    ck_assert_str_eq(
        string_at(regressed(generated_csv("word,y", 480, 1, lookup_row)), "features.0.name"),
        "word");
}
