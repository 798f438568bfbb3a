/* The route /performance. */
#include "fitd/service/performance.h"

#include "handlers.h"
#include "request.h"

typedef struct {
    Names by;
    const ParamTree *where;
} PerformanceOptions;

static const Param performance_rows[] = {
    PARAM_NAMES(PerformanceOptions, by, .initial = "month,version",
                .help = "What divides the rows into groups: day, week, month, version, caller or "
                        "any column of the log. Leave it empty for one group."),
    PARAM_WHERE(PerformanceOptions),
};
const ParamTable performance_params = PARAM_TABLE(PerformanceOptions, performance_rows);

bool get_performance(HttpCall *call, Error *err)
{
    const char *name = call->captures[0];
    PerformanceOptions options;
    const Where *where;
    TRY(bind_query(call, &performance_params, &options, err));
    TRY(where_parse(options.where, &call->arena, &where, err));
    write_object(&call->reply, NULL);
    write_string(&call->reply, "model", name);
    TRY(performance_write_log(call->app, name, where, options.by, &call->reply, err));
    write_end(&call->reply);
    return true;
}
