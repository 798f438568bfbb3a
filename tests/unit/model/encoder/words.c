#include "model/encoder/words.h"
#include "fitd/math/rng.h"
#include "model/encoder/encoder.h"
#include "support/fitting.h"

static bool append_words(void *list, const Text *words, size_t count, Error *err G_GNUC_UNUSED)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(list, "%.*s|", (int)words[i].length, words[i].bytes);
    return true;
}

static const char *words_of(const char *text)
{
    g_autoptr(GString) words = g_string_new(NULL);
    g_auto(Buffer) scratch = {0};
    Error err;
    assert_ok(words_visit(text_of(text), 0, &scratch, append_words, words, &err));
    return test_format("%s", words->str);
}

TEST(words_are_folded_and_unspaced_scripts_give_pairs)
{
    ck_assert_str_eq(words_of("Win £90, Straße cafe\u0301! 免费领取ＶＩＰ，好"),
                     "win|£|90|strasse|café|免费|费领|领取|vip|好|");
    ck_assert_str_eq(words_of("I❤\uFE0Fyou"), "i|❤|you|");
    ck_assert_str_eq(words_of("... !"), "");
}

TEST(a_long_word_is_cut_between_characters)
{
    g_autoptr(GString) word = g_string_new("a");
    for (int i = 0; i < 200; i++)
        g_string_append(word, "é");
    ck_assert_str_eq(words_of(word->str), test_format("%.63s|", word->str));
}

TEST(folding_by_pieces_is_folding_the_whole)
{
    static const char *const bits[] = {"E", "a", " ", "\u0301", "\u0323", "Ｅ", "，", "中", "。",
                                       "ß", "ﬁ", "Σ", "\u1100", "\u1161", "ｶ",  "ﾞ",  "①",  "É"};
    Rng rng = rng_stream(1, 0);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < 12; i++)
            g_string_append(text, bits[rng_below(&rng, G_N_ELEMENTS(bits))]);
        g_autofree char *normal = g_utf8_normalize(text->str, -1, G_NORMALIZE_NFKC);
        ck_assert_str_eq(words_of(text->str), words_of(normal));
    }
}

enum { ROWS = 3000, WORDS = 700 };

/* Word w is in fewer rows than word w - 1, on the whole. Some rows are long, empty or repeated. */
static const Table *messages(uint16_t (*counts)[WORDS])
{
    g_autoptr(GString) csv = g_string_new("n,text\n");
    for (size_t row = 0; row < ROWS; row++) {
        Rng rng = rng_stream(row % 2500, 0);
        g_string_append(csv, "1,");
        for (size_t i = rng_below(&rng, row % 50 == 0 ? 400 : 30); i > 0; i--) {
            size_t word = rng_below(&rng, 1 + rng_below(&rng, WORDS));
            g_string_append_printf(csv, "w%zu ", word);
            counts[row][word]++;
        }
        g_string_append_c(csv, '\n');
    }
    return table_from(csv->str);
}

TEST_EACH(word_counts_are_exact_on_any_number_of_threads, 4)
{
    bool sparse = _i % 2;
    test_use_threads(_i < 2 ? 1 : 3);
    uint16_t(*counts)[WORDS] = test_keep(g_malloc0_n(ROWS, sizeof *counts), g_free);
    g_auto(Arena) scratch = {0};
    g_autoptr(Encoder) encoder = NULL;
    Features x;
    Error err;
    assert_ok(encoder_fit(messages(counts), (EncoderOptions){.sparse_words = sparse}, &encoder,
                          &scratch, &x, NULL, &err));

    size_t rows_with[WORDS] = {0}, least_kept = ROWS;
    for (size_t row = 0; row < ROWS; row++)
        for (size_t word = 0; word < WORDS; word++)
            rows_with[word] += counts[row][word] > 0;
    for (size_t row = 0; row < ROWS; row++) {
        for (uint64_t e = x.words.starts[row]; e < x.words.starts[row + 1]; e++) {
            size_t word = strtoul(x.layout->values[1 + x.words.columns[e]] + 1, NULL, 10);
            assert_near(x.words.values[e], counts[row][word], 0);
            if (e > x.words.starts[row] && x.words.columns[e] <= x.words.columns[e - 1])
                ck_abort_msg("row %zu is out of order", row);
            counts[row][word] = 0;
            least_kept = MIN(least_kept, rows_with[word]);
        }
    }
    for (size_t row = 0; row < ROWS; row++)
        for (size_t word = 0; word < WORDS; word++)
            if (counts[row][word] > 0 && (sparse || rows_with[word] > least_kept))
                ck_abort_msg("row %zu lacks word %zu", row, word);
    ck_assert(sparse ? x.layout->n_words > 500 : x.layout->n_words == 500);
}
