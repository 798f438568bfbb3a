#include "explainer.h"

bool model_explainer(const Model *model, Arena *arena, Explainer *out, Error *err)
{
    *out = (Explainer){.estimator = model_estimator(model)};
    return model_algorithm(model)->explain(out, arena, err);
}
