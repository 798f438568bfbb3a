#include "samples.h"

#include "connection.h"
#include "fitd/table/read.h"
#include "fuzz.h"

const char sample_csv[] = "x,y,kind,day,note,label\n"
                          "1,2.5,a,2024-01-05,red fox,no\n"
                          "2,,b,2024-02-11,red hen,no\n"
                          "3,1.5,a,2024-03-17,old fox,maybe\n"
                          "4,7,c,2024-04-23,old hen,yes\n"
                          "5,9,b,2024-05-29,red red fox,yes\n"
                          "6,4,c,2024-06-30,old fox,maybe\n";

static Table *read_sample(const char *body, const char *options)
{
    Error err;
    g_auto(Arena) arena = {0};
    Upload upload = {.body = text_of(body),
                     .options = params_from(text_of(options), &read_params, &arena, &err)};
    Table *table;
    require_ok(upload.options && table_read(&upload, (ColumnUse){0}, &table, NULL, &err));
    return table;
}

Table *sample_table(void)
{
    return read_sample(sample_csv, "types=note:text");
}

Table *sample_baskets(void)
{
    return read_sample("tea,milk\ntea,milk,jam\njam,bread\ntea,jam\n", "format=baskets");
}
