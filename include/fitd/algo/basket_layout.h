/* The `layout` parameter of association rules. It says what the cells mean in a table that has a
 * row for each basket. */
#pragma once

typedef enum { LAYOUT_AUTO, LAYOUT_QUANTITIES, LAYOUT_SLOTS, LAYOUT_ATTRIBUTES } BasketLayout;

#define BASKET_LAYOUT_WORDS PARAM_WORDS("auto", "quantities", "slots", "attributes")
