/* The routes of a model's prediction log and its outcomes. */
#include "annotations.h"
#include "fitd/service/prediction_log.h"
#include "handlers.h"
#include "request.h"

static const Param erase_rows[] = {
    PARAM_BOOL(EraseRequest, erase, .initial = "false",
               .help = "Also erases the rows and outcomes in the model's log."),
};
const ParamTable erase_params = PARAM_TABLE(EraseRequest, erase_rows);

bool put_log(HttpCall *call, Error *err)
{
    cJSON *body = NULL;
    LogSetting setting = {0};
    Attribution by;
    TRY(bind_reason(call, &by, err));
    if (text_trim(call->body).length > 0)
        TRY(parse_body(call, "{\"key\": [\"customer\"], \"keep_days\": 90}", &body, err));
    TRY(params_bind(&log_params, body, &call->arena, &setting, err));
    return prediction_log_enable(call->app, call->captures[0], setting, by, &call->reply, err);
}

bool get_log(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    TRY(bind_no_params(call, err));
    return prediction_log_write(call->app, call->captures[0], &call->reply, err);
}

bool delete_log(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    EraseRequest request;
    Attribution by;
    TRY(bind_query_with_reason(call, &erase_params, &request, &by, err));
    call->status = STATUS_NO_CONTENT;
    return prediction_log_disable(call->app, call->captures[0], request.erase, by, err);
}

bool post_to_log(HttpCall *call, Error *err)
{
    g_auto(IdempotencyClaim) claim = {0};
    Upload upload;
    TRY(bind_upload(call, NULL, NULL, &upload, err));
    TRY(claim_idempotency_key(call, &claim, err));
    return (g_str_has_suffix(call->route->path, "/outcomes") ? prediction_log_add_outcomes
                                                             : prediction_log_add_rows)(
        call->app, call->captures[0], &upload, &claim, &call->reply, err);
}
