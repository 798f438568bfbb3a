/* What a column's name suggests about its values. */
#pragma once

#include <stdbool.h>

typedef enum {
    HINT_ROW_LABEL,  /* id, Row, order no: an identifier, if its values are distinct */
    HINT_IDENTIFIER, /* customer_id, subject#, patient: an identifier, even if its values repeat */
    HINT_PLACE,      /* store, school: a group, even with few rows for each value */
    HINT_PLACE_ID,   /* store_id, product_id: a group, if it has enough rows for each value */
    HINT_CODE,       /* zip, region, product_type: categories, even if they are numbers */
    HINT_QUANTITY,   /* units_sold, n_visits, age */
    HINT_CLASS,      /* label, species */
    HINT_TIME,       /* t, day, period: an index of time, if the rows are in its order */
    HINT_CALENDAR,   /* date, day: time in any row order, if it has over 53 values */
    HINT_BIRTH,      /* birth_date, built: a date that is not the time of its row */
    HINT_BASKET,     /* order, invoice_no */
    HINT_ITEM,       /* product, sku */
    HINTS
} NameHint;

bool name_suggests(const char *name, NameHint hint);
