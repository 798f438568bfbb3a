/* What a table may hold. Input past a limit is refused with ERR_TOO_LARGE. */
#pragma once

enum {
    TABLE_MAX_ROWS = 2000000000,
    TABLE_MAX_COLUMNS = 100000,
    TABLE_MAX_NAME_BYTES = 4096,
    TABLE_MAX_CELL_BYTES = 1 << 20,
    TABLE_MAX_LEVELS = 10000000, /* distinct categories, texts or items in one column */
    TABLE_MAX_MISSING_WORDS = 100,
};
