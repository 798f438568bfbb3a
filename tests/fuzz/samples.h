/* Valid tables, for the targets whose input is something else. */
#pragma once

#include "fitd/table/table.h"

/* Has a column of every type but baskets. */
extern const char sample_csv[];

Table *sample_table(void);
Table *sample_baskets(void);
