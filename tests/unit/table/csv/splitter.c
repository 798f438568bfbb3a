#include "table/csv/splitter.h"

#include "unit/table/reading.h"

static char *random_cell(GRand *random, const char *alphabet)
{
    size_t length = (size_t)g_rand_int_range(random, 0, g_rand_boolean(random) ? 4 : 80);
    char *cell = g_malloc0(length + 1);
    for (size_t i = 0; i < length; i++)
        cell[i] = alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet))];
    return cell;
}

/* Bare cells hold the bytes nearest the comma's. Some quoted ones need libcsv, and some do not. */
static void write_record(GRand *random, GString *line, GPtrArray *cells)
{
    static const char *const alphabets[] = {"a-+\xAC", "a, ", "aaaaaa,\"\n"};
    int kinds = g_rand_int_range(random, 1, 4);
    for (int left = g_rand_int_range(random, 2, 12); left > 0; left--) {
        int kind = g_rand_int_range(random, 0, kinds);
        char *cell = random_cell(random, alphabets[kind]);
        g_autoptr(GString) escaped = g_string_new(cell);
        g_string_replace(escaped, "\"", "\"\"", 0);
        const char *quote = kind > 0 ? "\"" : "";
        g_string_append_printf(line, "%s%s%s%s", quote, escaped->str, quote, left > 1 ? "," : "");
        g_ptr_array_add(cells, cell);
    }
}

TEST(cells_come_back_whatever_their_lengths_and_quoting)
{
    static const char *const ends[] = {"", "\n", "\r\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t trial = 0; trial < 1500; trial++) {
        g_autoptr(GString) line = g_string_new(NULL);
        g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
        write_record(random, line, cells);
        g_string_append(line, ends[trial % G_N_ELEMENTS(ends)]);

        Error err;
        g_autofree char *exact = g_memdup2(line->str, line->len); /* an overrun shows under ASan */
        g_auto(CsvSplitter) record = splitter_start((Text){exact, line->len},
                                                    (CsvDialect){.delimiter = ',', .quotes = true});
        assert_ok(splitter_next(&record, &err));
        ck_assert(splitter_done(&record));
        ck_assert_uint_eq(record.width, cells->len);
        for (size_t c = 0; c < record.width; c++)
            ck_assert(text_equal(splitter_cell(&record, c), text_of(cells->pdata[c])));
    }
}
