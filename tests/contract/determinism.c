/* The same data, settings and seed give the same bits. */
#include "subject.h"

static void assert_same(const char *actual, const char *expected)
{
    size_t at = 0;
    while (actual[at] && actual[at] == expected[at])
        at++;
    size_t from = at - MIN(at, 60);
    ck_assert_msg(actual[at] == expected[at], "%.120s differs from %.120s", actual + from,
                  expected + from);
}

TEST_EACH_SUBJECT(a_reloaded_model_behaves_identically, NULL)
{
    Model *model = subject_fit(subject, 300), *copy = reloaded(model);
    const Table *unseen = sample_table(100, 2);
    assert_same(behaviour_of(copy, unseen), behaviour_of(model, unseen));
    assert_same(printed_at(document_of(copy), ""), printed_at(document_of(model), ""));
    ck_assert(text_equal(stored_form(copy), stored_form(model)));
}

TEST_EACH_SUBJECT(the_thread_count_changes_nothing, NULL)
{
    const Table *table = sample_table(1200, 1), *unseen = sample_table(100, 2);
    const char *request = subject_request(subject, ",'validation':{'folds':2}");
    test_use_threads(1);
    const char *expected = behaviour_of(fit(table, request), unseen);
    test_use_threads(3);
    assert_same(behaviour_of(fit(table, request), unseen), expected);
}

TEST_EACH_SUBJECT(a_row_predicts_the_same_in_any_batch, subject_predicts)
{
    enum { ROWS = 600 };
    Model *model = subject_fit(subject, 300);
    const Table *unseen = sample_table(ROWS, 2);
    Outputs all = predict(model, unseen)->outputs;
    size_t outputs = model_estimator(model)->outputs;
    uint32_t rows[ROWS];
    for (uint32_t row = 0; row < ROWS; row++)
        rows[row] = row;

    for (size_t first = 0, count = 1; first + count <= ROWS;
         first += count, count += count / 3 + first % 2) {
        g_autoptr(Table) batch = NULL;
        Error err;
        assert_ok(table_take(unseen, rows + first, count, &batch, &err));
        Outputs some = predict(model, batch)->outputs;
        for (size_t i = 0; i < count * outputs; i++)
            assert_near(some.values[i], all.values[first * outputs + i], 0);
        for (size_t i = 0; all.labels && i < count; i++)
            assert_near(some.labels[i], all.labels[first + i], 0);
    }
}
