#include "model/baskets/baskets.h"
#include "support/fitting.h"

/* The baskets as "a b|c", in the order of their items' numbers. */
static const char *spelt(const BasketList *baskets)
{
    g_autoptr(GString) text = g_string_new("");
    const uint64_t *starts = baskets->items.starts;
    for (size_t b = 0; b < baskets->count; b++) {
        g_string_append(text, b > 0 ? "|" : "");
        for (size_t i = starts[b]; i < starts[b + 1]; i++)
            g_string_append_printf(
                text, "%s%s", i > starts[b] ? " " : "",
                dictionary_text(baskets->names, baskets->items.columns[i]).bytes);
    }
    return test_format("%s", text->str);
}

static BasketOptions long_table(const char *basket_column, const char *item_column)
{
    return (BasketOptions){
        {"basket_column", basket_column}, {"item_column", item_column}, LAYOUT_AUTO};
}

static const struct {
    const char *table, *basket_column, *item_column, *expected;
} readings[] = {
    {"{'baskets':[['tea','jam','tea'],[],['oat','Tea']]}", NULL, NULL, "jam tea||Tea oat"},
    {"id,item\nb,tea\na,oat\nb,jam\nb,tea\nc,\n", "id", "item", "jam tea|oat|"},
    {"Item,Order\n9,1001\n10,1001\n2.5,7\n9,1001\n", "order", "item", "10 9|2.5"},
    {"at,item\n2024-01-31T09:30:00.1Z,tea\n2024-01-31T09:30:00.2Z,jam\n", "at", "item", "tea|jam"},
    {"at\n0987-01-31\n1969-12-31T23:59:59.5Z\n2024-01-31 09:30\n", NULL, NULL,
     "at=0987-01-31|at=1969-12-31T23:59:59.5Z|at=2024-01-31T09:30:00Z"},
    {"size,n\nbig,2\n,3\nsmall,\n", NULL, NULL, "n=2 size=big|n=3|size=small"},
    {"a,b,c,d\n1,TRUE,no,0\n0,false,Yes,0\n,True,,0\n", NULL, NULL, "a b|c|b"},
    {"a,b\n0,yes\n1,no\n2,maybe\n", NULL, NULL, "a=0 b=yes|a=1 b=no|a=2 b=maybe"},
    {"a,a=x\nx,1\ny,1\n", NULL, NULL, "a=x|a=x a=y"},
    {"tea,jam\nY,N\nY,Y\n", NULL, NULL, "tea|jam tea"},
    {"cap,odour\nbell,n\nflat,y\n", NULL, NULL, "cap=bell odour=n|cap=flat odour=y"},
    {"tea,jam\n2,0\n1,3.5\n,1\n", NULL, NULL, "tea|jam tea|jam"},
    {"order,tea,jam,oat,rye,ham\n7,2,Y,0,1,-\n9,0,N,0,4,2\n8,1,N,0,2,-\n", NULL, NULL,
     "jam rye tea|ham rye|rye tea"},
    {"product_a,product_b\n2,0\n0,1\n1,3\n", NULL, NULL, "product_a|product_b|product_a product_b"},
    {"[{'tea':2},{'jam':1,'tea':1},{'jam':3}]", NULL, NULL, "tea|jam tea|jam"},
    {"item1,item2,item3\ntea,jam,\njam,oat,tea\nrye,NA,NA\n", NULL, NULL,
     "jam tea|jam oat tea|rye"},
    {"V1,V2,V3\ntea,jam,\ntea,oat,jam\ntea,oat,\n", NULL, NULL, "jam tea|jam oat tea|oat tea"},
    {"Item 1,Item 2\n101,205\n205,0\n307,101\n", NULL, NULL, "101 205|205|101 307"},
    {"[['tea','jam'],['oat','tea'],['jam',null]]", NULL, NULL, "jam tea|oat tea|jam"},
    {"from,to,by\nCork,Rome,air\nRome,Oslo,rail\nOslo,Cork,air\n", NULL, NULL,
     "by=air from=Cork to=Rome|by=rail from=Rome to=Oslo|by=air from=Oslo to=Cork"},
};

TEST_EACH(reads_each_form_of_table, G_N_ELEMENTS(readings))
{
    Error err;
    g_auto(Arena) arena = {0};
    BasketList baskets;
    BasketOptions options = long_table(readings[_i].basket_column, readings[_i].item_column);
    assert_ok(baskets_of(table_from(readings[_i].table), options, &arena, &baskets, NULL, &err));
    ck_assert_str_eq(spelt(&baskets), readings[_i].expected);
}

TEST(rows_that_name_no_basket_are_counted_and_leave_no_name)
{
    Error err;
    g_auto(Arena) arena = {0};
    BasketList baskets;
    const Table *table = table_from("id,item\n1,tea\n,jam\n2,oat\n");
    assert_ok(baskets_of(table, long_table("id", "item"), &arena, &baskets, NULL, &err));
    ck_assert_str_eq(spelt(&baskets), "tea|oat");
    ck_assert_uint_eq(baskets.names->count, 2);
    ck_assert_uint_eq(baskets.dropped_rows, 1);
}

TEST(unusable_requests_name_the_remedy)
{
    Error err;
    g_auto(Arena) arena = {0};
    BasketList out;
    const Table *table = table_from("id,item\n1,tea\n");
    assert_fails(baskets_of(table, long_table("id", NULL), &arena, &out, NULL, &err), ERR_INVALID,
                 "give item_column");
    assert_fails(baskets_of(table, long_table(NULL, "item"), &arena, &out, NULL, &err), ERR_INVALID,
                 "give basket_column");
    assert_fails(baskets_of(table, long_table("id", "iten"), &arena, &out, NULL, &err),
                 ERR_UNKNOWN_COLUMN, "item");
    assert_fails(baskets_of(table_from("{'baskets':[['a']]}"), long_table("a", "b"), &arena, &out,
                            NULL, &err),
                 ERR_INVALID, "in baskets already");
    assert_fails(
        baskets_of(table_from("a,b\n0,no\n"), long_table(NULL, NULL), &arena, &out, NULL, &err),
        ERR_INVALID, "every basket is empty");
}
