/* How a tensor's number or truth value is spelt in a category. */
#pragma once

#include "elements.h"

/* As it was typed if that is a known level, and otherwise in its plainest form, by which a model
 * finds the level of that value. `known` may be NULL. The result may lie in `room`. */
Text level_for(JsonValue element, TensorType type, const Dictionary *known,
               char room[NUMBER_TEXT_SIZE]);
