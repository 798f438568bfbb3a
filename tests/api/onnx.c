/* Exports as ONNX. What the files compute is tested in tests/clients/peers. */
#include "support/training.h"

#include "fitd/algo/algorithm.h"

static const char *const table = "size,town,day,note,sold\n"
                                 "1,Cork,2024-01-01,the old red door,no\n"
                                 "3,Bray,2024-02-03,a new red door,yes\n"
                                 ",Cork,2024-03-05,the old green gate,no\n"
                                 "8,,2024-04-09,a new green gate,yes\n";

static const cJSON *train(Daemon *daemon, const char *query, const char *csv)
{
    const char *path = test_format("/v1/models/m/train?wait=60&promote=true&algorithm=%s", query);
    return expect_status(api_send(daemon, "POST", path, .body = csv), 201);
}

static const cJSON *refusal(Daemon *daemon)
{
    return api_get(daemon, "/v1/models/m/export?format=onnx", 422);
}

TEST(every_algorithm_that_takes_rows_is_exported)
{
    Daemon *daemon = daemon_start(NULL);
    for (size_t i = 0, version = 1; i < algorithm_count(); i++) {
        const Algorithm *algorithm = algorithm_at(i);
        if (!algorithm->predict)
            continue;
        const char *options = algorithm->tasks[TASK_CLASSIFICATION] ? "&target=sold&validation=none"
                              : algorithm->tasks[TASK_REGRESSION]   ? "&target=n&validation=none"
                              : algorithm->tasks[TASK_CLUSTERING]   ? "&n_clusters=2"
                                                                    : "";
        train(daemon, test_format("%s%s&features=size,town", algorithm->name, options),
              "size,town,sold,n\n1,Cork,no,0.5\n3,Bray,yes,1.5\n,Cork,no,0.7\n8,,yes,2.5\n");
        const Reply *file = api_send(daemon, "GET", "/v1/models/m/export?format=onnx");
        expect_status(file, 200);
        assert_contains(reply_header(file, "Content-Disposition"),
                        test_format("\"m-%zu.onnx\"", version++));
        ck_assert_ptr_nonnull(memmem(file->text, file->length, "Cork", strlen("Cork")));
    }
}

TEST(what_onnx_cannot_express_is_refused_by_name)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "naive_bayes&target=sold&validation=none&types=note:text", table);
    assert_error(refusal(daemon), "column \"day\" has the type date; train with exclude=day,note");
    train(daemon, "naive_bayes&target=sold&validation=none&types=note:text&exclude=day", table);
    assert_error(refusal(daemon), "column \"note\" has the type text");
    train(daemon, "naive_bayes&target=sold&validation=none&exclude=day,note", table);
    expect_status(api_send(daemon, "GET", "/v1/models/m/export?format=onnx"), 200);

    train(daemon, "isolation_forest", "scores\n1\n5\n2\n");
    assert_error(refusal(daemon), "column \"scores\" has a name that the ONNX file needs");
    train(daemon, "association_rules&basket_column=order&item_column=item",
          "order,item\n1,a\n1,b\n2,a\n2,b\n");
    assert_error(refusal(daemon), "cannot express a model of association_rules");
}

TEST(the_document_gives_the_imputed_value_and_the_scale)
{
    Daemon *daemon = daemon_start(NULL);
    train(daemon, "svm&target=sold&validation=none&features=size", table);
    const cJSON *model = api_get(daemon, "/v1/models/m", 200);
    assert_near(number_at(model, "features.0.imputed"), 4, 1e-12);
    assert_near(number_at(model, "features.0.center"), 4, 1e-12);
    assert_near(number_at(model, "features.0.scale"), sqrt((9 + 1 + 0 + 16) / 4.0), 1e-12);

    train(daemon, "decision_tree&target=sold&validation=none&features=size", table);
    model = api_get(daemon, "/v1/models/m", 200);
    ck_assert(cJSON_IsNull(json_at(model, "features.0.imputed")));
    assert_near(number_at(model, "features.0.scale"), 1, 0);
}
