#include "subject.h"

#include "fitd/math/rng.h"

/* Counts the subjects that the filter chooses, and stores the one at index `wanted`. */
static size_t enumerate(SubjectFilter filter, size_t wanted, Subject *out)
{
    size_t count = 0;
    for (size_t a = 0; a < algorithm_count(); a++) {
        for (Task task = 0; task < TASK_COUNT; task++) {
            Subject subject = {algorithm_at(a), task};
            if (subject.algorithm->tasks[task] && (!filter || filter(subject)) && count++ == wanted)
                *out = subject;
        }
    }
    return count;
}

size_t subject_count(SubjectFilter filter)
{
    Subject unused;
    return enumerate(filter, SIZE_MAX, &unused);
}

Subject subject_at(SubjectFilter filter, size_t index)
{
    Subject subject = {0};
    ck_assert_msg(index < enumerate(filter, index, &subject), "the test applies to no algorithm");
    /* A test's output is shown if it fails. */
    g_printerr("%s, for %s\n", subject.algorithm->name, task_names[subject.task]);
    return subject;
}

bool subject_predicts(Subject subject)
{
    return subject.algorithm->predict != NULL;
}

const char *sample_csv(size_t rows, uint64_t seed)
{
    static const char *const kinds[] = {"low", "mid", "top"}, *const colours[] = {"red", "green",
                                                                                  "blue", ""};
    static const char *const words[] = {"plain", "fine", "superb", "old", "new", "used", "boxed"};
    g_autoptr(GString) csv = g_string_new("width,height,noise,colour,sold,note,kind,price\n");
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        size_t kind = row % 3, colour = rng_below(&rng, 4) > 0 ? kind : rng_below(&rng, 4);
        double width = 3 * (double)kind + rng_normal(&rng), height = 5 + 2 * rng_normal(&rng);
        double price = 2 * width + height + (colour == 0) + 0.3 * rng_normal(&rng);
        g_string_append_printf(csv, "%.6f,%.6f,", width, height);
        if (row % 10 != 3)
            g_string_append_printf(csv, "%.6f", rng_normal(&rng));
        g_string_append_printf(csv, ",%s,2024-03-%02zu,", colours[colour], 1 + rng_below(&rng, 9));
        g_string_append(csv, words[kind]);
        for (int word = 0; word < 5; word++)
            g_string_append_printf(csv, " %s", words[rng_below(&rng, G_N_ELEMENTS(words))]);
        g_string_append_printf(csv, ",%s,%.6f\n", kinds[kind], price);
    }
    return test_keep(g_strdup(csv->str), g_free);
}

const Table *sample_table(size_t rows, uint64_t seed)
{
    return table_from(sample_csv(rows, seed));
}

const char *subject_request(Subject subject, const char *more)
{
    static const char *const columns[TASK_COUNT] = {
        [TASK_CLASSIFICATION] = "'target':'kind','exclude':['price']",
        [TASK_REGRESSION] = "'target':'price','exclude':['kind']",
        [TASK_CLUSTERING] = "'exclude':['kind','price']",
        [TASK_PROJECTION] = "'exclude':['kind','price']",
        [TASK_ANOMALY_DETECTION] = "'exclude':['kind','price']",
        [TASK_ASSOCIATION] = "'exclude':['width','height','noise','note','price']",
    };
    return test_format("{'algorithm':'%s','task':'%s',%s%s}", subject.algorithm->name,
                       task_names[subject.task], columns[subject.task], more);
}

Model *subject_fit(Subject subject, size_t rows)
{
    return fit(sample_table(rows, 1), subject_request(subject, ",'validation':'none'"));
}

const char *behaviour_of(const Model *model, const Table *table)
{
    const Algorithm *algorithm = model_algorithm(model);
    g_auto(Writer) out = {0};
    write_array(&out, NULL);
    write_document(&out, NULL, json_at(document_of(model), "details"));
    write_document(&out, NULL, json_at(document_of(model), "metrics"));
    write_document(&out, NULL, plots_of(model));
    if (algorithm->predict) {
        const Prediction *prediction = predict(model, table);
        write_matrix(&out, NULL, prediction->outputs.values, prediction->rows,
                     model_estimator(model)->outputs);
        for (size_t row = 0; prediction->outputs.labels && row < prediction->rows; row++)
            write_count(&out, NULL, prediction->outputs.labels[row]);
    }
    for (const Query *query = algorithm->queries; query && query->name; query++)
        if (!query->takes_body)
            write_document(&out, NULL, ask(model, query->name, NULL));
    write_end(&out);
    Error err;
    assert_ok(writer_finish(&out, &err));
    return test_format("%s", out.buffer.bytes);
}
