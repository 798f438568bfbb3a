/* Explains a blend as the weighted sum of its members' explanations. A member that has no exact
 * contributions on the blend's own scale, such as a kernel SVM, gets sampled ones. */
#pragma once

#include "fitd/algo/explainer.h"
#include "members.h"

bool blend_explain(Explainer *explainer, Arena *arena, Error *err);
