/* The routes that say what drives a model. */
#include "fitd/model/inspection.h"

#include "estimates.h"
#include "handlers.h"
#include "request.h"

typedef struct {
    const char *feature, *class;
    int64_t limit, offset;
} InspectionOptions;

#define CLASS_OPTION                                                                               \
    PARAM_STRING(InspectionOptions, class,                                                         \
                 .help = "The class to follow; by default the positive of two, or of more the "    \
                         "one that the column moves most.")

static const Param importance_rows[] = {CLASS_OPTION, PARAM_PAGE(InspectionOptions)};
static const Param dependence_rows[] = {
    PARAM_STRING(InspectionOptions, feature, .help = "The column to vary."),
    CLASS_OPTION,
};
const ParamTable importance_params = PARAM_TABLE(InspectionOptions, importance_rows);
const ParamTable dependence_params = PARAM_TABLE(InspectionOptions, dependence_rows);

typedef struct {
    InspectionOptions options;
    ModelRef ref;
    LoadedModel loaded;
} Inspection;

static bool asks_importance(const HttpCall *call)
{
    return call->route->params[0] == &importance_params;
}

static bool answer(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    const Inspection *inspection = call->state;
    const InspectionOptions *options = &inspection->options;
    const Model *model = inspection->loaded.model;
    begin_serving_reply(call, &inspection->ref, &inspection->loaded);
    TRY(asks_importance(call)
            ? model_write_importance(model, options->class, (size_t)options->offset,
                                     (size_t)options->limit, &call->reply, err)
            : model_write_dependence(model, options->feature, options->class, &call->reply, err));
    write_warnings(&call->reply, &(Warnings){0});
    write_end(&call->reply);
    return true;
}

bool get_inspection(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Inspection *inspection;
    TRY(ARENA_NEW(&call->arena, inspection, 1, err));
    arena_adopt(&call->arena, &inspection->loaded, (GDestroyNotify)loaded_model_clear);
    TRY(bind_query(call, call->route->params[0], &inspection->options, err));
    TRY(load_model(call, &inspection->ref, &inspection->loaded, err));
    size_t columns = asks_importance(call) ? (size_t)inspection->options.limit : 1;
    call->state = inspection;
    http_defer(call, seconds_to_compute(model_inspection_cost(inspection->loaded.model, columns)),
               answer);
    return true;
}
