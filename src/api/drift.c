#include "fitd/model/drift.h"

#include "handlers.h"
#include "request.h"

bool get_drift(HttpCall *call, Error *err)
{
    USE_RESERVE;
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    TRY(model_ref_parse(call->captures[0], &ref, err) && bind_nothing(call, err));
    TRY(models_load(call->app, &ref, &loaded, err));
    begin_serving_reply(call, &ref, &loaded);
    TRY(model_write_drift(loaded.model, &call->reply, err));
    write_end(&call->reply);
    return true;
}
