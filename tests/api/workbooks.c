/* A workbook is taken by every call that takes a table. */
#include "support/daemon.h"
#include "support/workbook.h"

#define XLSX "Content-Type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

/* A cover sheet, and a sheet with y = 2x for x from 1 to 8. Its last x may be replaced. */
static Text sales(const char *last_cell)
{
    const char *rows = "<row><c t='str'><v>x</v></c><c t='str'><v>y</v></c></row>";
    for (int x = 1; x <= 8; x++)
        rows = test_format("%s<row>%s<c><v>%d</v></c></row>", rows,
                           x == 8 && last_cell ? last_cell : test_format("<c><v>%d</v></c>", x),
                           2 * x);
    GBytes *zip = workbook_of(
        (WorkbookParts){.sheets = {"<row><c t='str'><v>Read me</v></c></row>", rows},
                        .contents = "<sheet name='Cover' id='s0'/><sheet name='Sales' id='s1'/>"});
    return bytes_text(test_keep(zip, (GDestroyNotify)g_bytes_unref));
}

static const cJSON *send_workbook(Daemon *daemon, const char *method, const char *path, Text body,
                                  int status)
{
    return expect_status(api_send(daemon, method, path, .body = body.bytes, .length = body.length,
                                  .headers = {XLSX}),
                         status);
}

TEST(a_workbook_is_stored_appended_trained_on_and_served)
{
    Daemon *daemon = daemon_start(NULL);
    Text good = sales(NULL), bad = sales("<c t='str'><v>eight</v></c>");
    const cJSON *reply = send_workbook(daemon, "PUT", "/v1/datasets/d", good, 201);
    ck_assert_str_eq(printed_at(reply, "warnings.0.remedies.0.options"), "{'sheet':'Cover'}");
    reply = send_workbook(daemon, "POST", "/v1/datasets/d/rows?sheet=Sales", good, 200);
    assert_near(number_at(reply, "rows"), 16, 0);
    send_workbook(daemon, "POST", "/v1/models/m/train?algorithm=linear_regression&target=y&wait=30",
                  good, 201);
    reply = send_workbook(daemon, "POST", "/v1/models/m/evaluate", good, 200);
    assert_near(number_at(reply, "metrics.r2"), 1, 1e-9);

    assert_error(send_workbook(daemon, "POST", "/v1/models/m/predict", bad, 422),
                 "sheet \"Sales\", cell A9");
    reply = send_workbook(daemon, "POST", "/v1/models/m/predict?on_error=skip&keep=y", bad, 200);
    assert_near(number_at(reply, "predictions.6"), 14, 1e-9);
    ck_assert_str_eq(printed_at(reply, "predictions.7"), "null");

    const Reply *csv =
        api_send(daemon, "POST", "/v1/models/m/predict?keep=*&dialect=input", .body = good.bytes,
                 .length = good.length, .headers = {"Accept: text/csv"});
    ck_assert_msg(g_str_has_prefix(csv->text, "\uFEFFx,y,prediction"), "%s", csv->text);
}
