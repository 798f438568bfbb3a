#include "model/encoder/encoder.h"
#include "fitd/table/read.h"
#include "support/fitting.h"

static Encoder *encoder_for(const char *csv, EncoderOptions options, Warnings *warnings)
{
    g_auto(Arena) scratch = {0};
    Encoder *encoder = NULL;
    Features x;
    Error err;
    assert_ok(encoder_fit(table_from(csv), options, &encoder, &scratch, &x, warnings, &err));
    return test_keep(encoder, (GDestroyNotify)encoder_free);
}

static const char *names_of(const Encoder *encoder)
{
    return test_keep(names_join(encoder_layout(encoder)->names), g_free);
}

/* The feature matrix of some rows, as JSON. */
static const char *encoded(const Encoder *encoder, const char *csv, Warnings *warnings)
{
    g_autoptr(Table) table = NULL;
    g_auto(Arena) arena = {0};
    g_auto(Writer) out = {0};
    size_t width = encoder_layout(encoder)->width;
    Features x;
    double *matrix;
    Error err;
    assert_ok(table_read_as(&(Upload){.body = text_of(csv)}, encoder_schema(encoder), (Names){0},
                            &table, NULL, &err));
    assert_ok(encoder_apply(encoder, table, &arena, &x, warnings, &err));
    assert_ok(ARENA_NEW(&arena, matrix, x.rows * width, &err));
    features_pack_rows(&x, (Rows){0, x.rows}, matrix, width);
    write_matrix(&out, NULL, matrix, x.rows, width);
    assert_ok(writer_finish(&out, &err));
    return test_format("%s", out.buffer.bytes);
}

TEST(gaps_take_the_mean_or_a_level_of_their_own)
{
    Encoder *encoder =
        encoder_for("port,age\nCork,10\n,\nBari,30\n,20\n", (EncoderOptions){0}, NULL);
    ck_assert_str_eq(names_of(encoder), "age, port=(missing), port=Bari, port=Cork");
    ck_assert_str_eq(encoded(encoder, "age,port\n,Cork\n5,\n", NULL), "[[20,0,0,1],[5,1,0,0]]");
}

TEST(scaling_counts_the_filled_gaps_and_ignores_a_constant)
{
    Encoder *encoder =
        encoder_for("a,b,c\n1,0.1,0.3\n5,0.1,0.30000000000000004\nNA,0.1,0.3\nNA,0.1,0.3\n"
                    "NA,0.1,0.3\nNA,0.1,0.3\nNA,0.1,0.3\nNA,0.1,0.3\n",
                    (EncoderOptions){.scaled = true}, NULL);
    ck_assert_str_eq(encoded(encoder, "a,b,c\n7,0.2,0.4\n", NULL), "[[4,0,0]]");
}

TEST(a_category_in_another_case_is_known_and_a_new_one_is_not)
{
    g_auto(Warnings) warnings = {0};
    Encoder *encoder = encoder_for("n,port\n1,Cork\n2,Évora\n", (EncoderOptions){0}, NULL);
    ck_assert_str_eq(encoded(encoder, "n,port\n1,CORK\n1,évora\n1,\n", &warnings),
                     "[[1,1,0],[1,0,1],[1,0,0]]");
    ck_assert_uint_eq(warnings.count, 1);
    ck_assert_str_eq(warnings.items[0].code, "unseen_gap");
    warnings_clear(&warnings);
    ck_assert_str_eq(encoded(encoder, "n,port\n1,Oslo\n", &warnings), "[[1,0,0]]");
    ck_assert_str_eq(warnings.items[0].code, "unseen_category");
    assert_contains(warnings.items[0].message, "Oslo");
}

TEST(the_rare_levels_of_a_wide_column_are_pooled_in_a_matrix_only)
{
    g_autoptr(GString) csv = g_string_new("town\n");
    for (int row = 0; row < 150; row++)
        g_string_append_printf(csv, "big%d\nbig%d\nsmall%d\n", row % 2, row % 2, row);
    g_auto(Warnings) warnings = {0};
    Encoder *pooled = encoder_for(csv->str, (EncoderOptions){0}, &warnings);
    ck_assert_str_eq(names_of(pooled), "town=big0, town=big1, town=(other)");
    assert_contains(warnings.items[0].message, "150 rarest");
    ck_assert_str_eq(encoded(pooled, "town\nsmall7\nbig1\nnew\n", NULL),
                     "[[0,0,1],[0,1,0],[0,0,0]]");
    Encoder *whole = encoder_for(csv->str, (EncoderOptions){.input = INPUT_COLUMNS}, NULL);
    ck_assert_uint_eq(encoder_layout(whole)->width, 152);
}

TEST(a_date_gives_a_trend_and_the_calendar_parts_that_vary)
{
    Encoder *encoder =
        encoder_for("sold\n1970-01-02\n1970-01-03\n1970-02-06\n", (EncoderOptions){0}, NULL);
    ck_assert_str_eq(
        names_of(encoder),
        "sold.days, sold.weekday=Fri, sold.weekday=Sat, sold.month=Feb, sold.month=Jan");
    ck_assert_str_eq(encoded(encoder, "sold\n1970-01-10\n", NULL), "[[9,0,1,0,1]]");
}

TEST(no_two_features_share_a_name)
{
    Encoder *encoder = encoder_for("c,c=a\na,1\nb,2\n", (EncoderOptions){0}, NULL);
    ck_assert_str_eq(names_of(encoder), "c=a, c=a (2), c=b");
}

TEST(text_gives_word_counts)
{
    const char *csv =
        "note\nthe red cat sat\nthe big red dog\na cat ate the dog\nthe cat ate red\n";
    Encoder *sparse = encoder_for(csv, (EncoderOptions){.sparse_words = true}, NULL);
    ck_assert_str_eq(
        names_of(sparse),
        "note:a, note:ate, note:big, note:cat, note:dog, note:red, note:sat, note:the");
    ck_assert_str_eq(encoded(sparse, "note\nThe CAT; the owl\n", NULL), "[[0,0,0,1,0,0,0,2]]");
    ck_assert_str_eq(names_of(encoder_for(csv, (EncoderOptions){0}, NULL)), names_of(sparse));
}
