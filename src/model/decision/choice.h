/* Decides from validation whether a model's probabilities are calibrated. */
#pragma once

#include "model/validation/selection.h"

/* Sets the selection's calibration. If there is one, the selection's validations then hold the
 * predictions and the scores of the calibrated model. */
bool choose_calibration(const Recipe *request, Progress progress, Arena *arena,
                        ModelSelection *selection, Error *err);
