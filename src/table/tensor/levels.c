#include "levels.h"

#include <float.h>
#include <math.h>

/* The decimal with the fewest digits that rounds to `value` in this type. */
static double shortest(double value, TensorType type)
{
    bool is_narrow = type != TENSOR_FP64 && value != trunc(value);
    for (int digits = 1; is_narrow && digits <= FLT_DECIMAL_DIG; digits++) {
        char text[NUMBER_TEXT_SIZE];
        double rounded;
        int length = g_snprintf(text, sizeof text, "%.*g", digits, value);
        if (number_parse(text, (size_t)length, &rounded) && type_rounds_to(type, rounded, value))
            return rounded;
    }
    return value == 0 ? 0 : value; /* never -0 */
}

static Text shortest_spelling(JsonValue number, TensorType type, char storage[NUMBER_TEXT_SIZE])
{
    bool is_long = fabs(number.number) >= 0x1p53 && number.text.length > 0 &&
                   number.text.length < NUMBER_TEXT_SIZE;
    return is_long ? number.text
                   : (Text){storage, number_format(shortest(number.number, type), storage)};
}

Text level_for(JsonValue element, TensorType type, const Dictionary *known,
               char storage[NUMBER_TEXT_SIZE])
{
    if (known && element.text.length > 0 && dictionary_find(known, element.text) != NO_CODE)
        return element.text;
    if (element.type == JSON_NUMBER)
        return shortest_spelling(element, type, storage);
    return text_of(element.type == JSON_TRUE ? "true" : "false");
}
