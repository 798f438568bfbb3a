/* Rules an attribute out from a coarse count of its rows, which costs far less than sorting them.
 * It never changes which split is chosen. */
#pragma once

#include "lesson.h"

/* False only if no cut of the attribute gains more than `bar`. */
bool may_gain_above(const Lesson *lesson, const Group *group, const Ranks *ranks, double bar);
