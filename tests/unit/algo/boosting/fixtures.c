#include "fixtures.h"

#include "support/samples.h"

const Table *generated_table(const char *header, size_t rows, uint64_t seed, RowWriter write_row)
{
    return table_from(generated_csv(header, rows, seed, write_row));
}

Model *fit_rounds(const Table *table, size_t rounds, const char *params)
{
    return fit(table, test_format("{'algorithm':'gradient_boosting','target':'y','validation':"
                                  "'none','params':{'early_stopping':false,'max_iter':%zu%s}}",
                                  rounds, params));
}

const Table *every_type_table(size_t rows, size_t classes, uint64_t seed)
{
    static const char *const words[] = {"oak", "elm", "ash", "fir", "yew", "box", "bay", "fig"};
    g_autoptr(GString) csv = g_string_new("a,b,kind,shop,day,note,y\n");
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        double a = rng_normal(&rng), b = rng_normal(&rng);
        size_t kind = rng_below(&rng, 5), shop = rng_below(&rng, 80);
        double signal = a * b + a + (double)(kind % 2 + shop % 2) + 0.3 * rng_normal(&rng);
        if (row % 9 > 0)
            g_string_append_printf(csv, "%.4f", a);
        g_string_append_printf(csv, ",%.4f,%.*s,s%zu,", b, kind > 0, &"-pqrs"[kind], shop);
        if (row % 11 > 0)
            g_string_append_printf(csv, "2024-%02zu-15", 1 + rng_below(&rng, 12));
        g_string_append(csv, ",the");
        for (int i = 0; i < 6; i++) {
            size_t word = rng_below(&rng, G_N_ELEMENTS(words));
            g_string_append_printf(csv, " %s", words[word]);
            signal += word == 0;
        }
        if (classes > 0)
            g_string_append_printf(csv, ",c%d\n", (signal > 1.2) + (classes > 2 && signal > 2.4));
        else
            g_string_append_printf(csv, ",%.5f\n", exp(signal / 3));
    }
    return table_from(csv->str);
}

const double *column_numbers(const Table *table, const char *name)
{
    const Column *column = table->columns;
    while (!g_str_equal(column->name, name))
        column++;
    return column->numbers;
}

const double *predicted_values(const Model *model, const Table *table)
{
    return predict(model, table)->outputs.values;
}

static double total_of(const cJSON *reply, size_t row)
{
    const cJSON *explanation = json_at(reply, test_format("explanations.%zu", row));
    double total = number_at(explanation, "base");
    for (const cJSON *each = json_at(explanation, "contributions")->child; each; each = each->next)
        total += number_at(each, "");
    return total;
}

const cJSON *assert_explanations_add_up(const Model *model, const Table *table)
{
    Names classes = model_estimator(model)->shape.classes;
    const double *values = predicted_values(model, table);
    const cJSON *first = explained(model, table, classes.count > 0 ? classes.items[0] : NULL);
    bool is_log = g_str_equal(string_at(first, "explains"), "log_target");
    for (size_t row = 0; classes.count == 0 && row < table->rows; row++)
        assert_near(total_of(first, row), is_log ? log(values[row]) : values[row], 1e-9);
    for (size_t k = 1; k < classes.count; k++) {
        const cJSON *reply = explained(model, table, classes.items[k]);
        for (size_t row = 0; row < table->rows; row++) {
            const double *probabilities = values + row * classes.count;
            double log_odds = log(probabilities[k] / probabilities[0]);
            assert_near(total_of(reply, row) - total_of(first, row),
                        classes.count == 2 ? 2 * log_odds : log_odds, 1e-8);
        }
    }
    return first;
}
