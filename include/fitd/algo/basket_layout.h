/* The parameter `layout` of association rules: what the cells mean in a table that has a row for
 * each basket. The model layer reads it. */
#pragma once

typedef enum { LAYOUT_AUTO, LAYOUT_QUANTITIES, LAYOUT_SLOTS, LAYOUT_ATTRIBUTES } BasketLayout;
