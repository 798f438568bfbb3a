/* Turns a tensor's number or boolean into the level of a category. */
#pragma once

#include "elements.h"

/* Gives the element as it was typed if that is a known level. Otherwise gives its shortest
 * spelling, which a model matches to a level by value. `known` may be NULL. The result may point
 * into `storage`. */
Text level_for(JsonValue element, TensorType type, const Dictionary *known,
               char storage[NUMBER_TEXT_SIZE]);
