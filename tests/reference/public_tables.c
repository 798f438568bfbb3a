/* Reads well-known public data sets. They are not in the repository, so these tests exist only
 * under `make test-public-tables`. */
#include "support/daemon.h"

static const struct {
    const char *file, *query;
    size_t rows;
    const char *types; /* the first letter of each column's type, or NULL for no check */
} public_tables[] = {
    {"adult.csv", "", 32561, "ncncncccccnnncc"},
    {"breast_cancer.csv", "", 569, NULL},
    {"chess.dat", "format=baskets", 3196, "b"},
    {"diabetes.csv", "", 442, NULL},
    {"digits.csv", "", 1797, NULL},
    {"groceries.csv", "format=baskets", 9835, "b"},
    {"iris.csv", "", 150, NULL},
    {"mushroom.csv", "", 8124, NULL},
    {"nist_longley.csv", "", 16, NULL},
    {"nist_norris.csv", "", 36, NULL},
    {"nist_wampler1.csv", "", 21, NULL},
    {"penguins.csv", "", 344, "ccnnnncn"},
    {"retail.dat", "format=baskets", 88162, NULL},
    {"sms_spam.csv", "", 5574, "ct"},
    {"titanic.csv", "", 891, "nnntcnnncncc"},
    {"wine.csv", "", 178, NULL},
    {"winequality-red.csv", "", 1599, "nnnnnnnnnnnn"},
};

TEST_EACH(public_files_load_whole, g_getenv("PUBLIC_TABLES") ? G_N_ELEMENTS(public_tables) : 0)
{
    const char *path = test_format("%s/data/%s", g_getenv("PUBLIC_TABLES"), public_tables[_i].file);
    const char *body = file_text(path).bytes;
    const cJSON *put = api_put(
        daemon_start(NULL), test_format("/v1/datasets/d?%s", public_tables[_i].query), body, 201);
    assert_near(number_at(put, "rows"), (double)public_tables[_i].rows, 0);
    ck_assert(!warning_in(put, "header_assumed") && !warning_in(put, "footer_kept"));
    const char *types = public_tables[_i].types;
    for (size_t c = 0; types && c < MAX(length_at(put, "columns"), strlen(types)); c++)
        ck_assert_int_eq(*string_at(put, test_format("columns.%zu.type", c)), types[c]);
}
