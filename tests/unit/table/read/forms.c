/* One table, saved in many ways. */
#include "unit/table/reading.h"

static const char clean[] = "n:number city:category [[1.5,'Zürich'],[-2,'Oslo'],[null,null]]";

static const struct {
    const char *body, *options;
} forms[] = {
    {"n,city\n1.5,Zürich\n-2,Oslo\nNA,\n", NULL},
    {"n,city\r\n1.5,Zürich\r-2,Oslo\n#DIV/0!,", NULL},
    {"n,city\r\r\n1.5,Zürich\r\r\n-2,Oslo\r\r\nnan,\r\r\n", NULL},
    {"\uFEFF\"n\";\"city\"\n\"1.5\";\"Zürich\"\n-2;Oslo\n?;\"\"\n", NULL},
    {"n\tcity\n15e-1\tZu\u0308rich\n\u22122\tOslo\nnull\t\n", NULL},
    {"n|city\n1.5|Zürich\n(2)|Oslo\nN/A|\n", NULL},
    {"sep=:\nn:city\n1.5:Zürich\n2-:Oslo\nNA:\n", NULL},
    {"n;city\n1,5;Zürich\n-2;Oslo\nNA;\n", NULL},
    {"\n n , city \n 1.5 , Zürich\u00A0\n\n  \n,\n-2, \"Oslo\" \nNA,\n,\n,\n\n", NULL},
    {"n,city,\n1.5,Zürich,\n-2,Oslo\nNA,,\n", NULL},
    {"n,city\n1.5,Zürich,\n-2,Oslo,\nNA,,\n", NULL},
    {"n,,city\n$1.50,,Zürich\n-$2,,Oslo\nNA,,\n", NULL},
    {"n,city\n1.5,Z\xFCrich\n-2,Oslo\nNA,\n", "{'charset':'latin1'}"},
    {"n city\n1.5 Zürich\n-2 Oslo\n-200.0 NONE\n", "{'delimiter':'space','missing':'-200,NONE'}"},
    {"   n city\n 1.5 Zürich \n  -2  \"Oslo\"\n\n  NA   -\n",
     "{'delimiter':'space','missing':'-'}"},
    {"Title\n\nn,city\nkg,\n1.5,Zürich\n-2,Oslo\nNA,\n\nTotal,\nSource: us\n,\n",
     "{'skip_rows':2,'skip_after_header':1,'skip_footer':2}"},
    {"[{\"n\":1.5,\"city\":\"Zürich\"},{\"city\":\" Oslo\",\"n\":\"-2\"},{}]", NULL},
    {"{\"n\":1.5,\"city\":\"Z\\u00fcrich\"}\n{\"n\":-2,\"city\":\"Oslo\"}\n{\"n\":null}\n", NULL},
    {"{\"columns\":[\"n\",\"city\"],\"rows\":[[1.5,\"Zürich\"],[-2,\"Oslo\"],[null,\"\"]]}", NULL},
    {"{\"data\":[[1.5,\"Zürich\"],[-2,\"Oslo\"],[null,null]],\"index\":[0,1,2],"
     "\"columns\":[\"n\",\"city\"]}",
     NULL},
};

TEST_EACH(every_form_gives_the_same_table, G_N_ELEMENTS(forms))
{
    ck_assert_str_eq(table_text(must_read(forms[_i].body, forms[_i].options)), clean);
}

static const struct {
    const char *body, *options, *table, *warnings;
} readings[] = {
    {"code\n007\n07\n7\n", NULL, "code:category [['007'],['07'],['7']]", "codes_kept "},
    {"region,n\nNA,1\nEU,NA\nNA,3\n,4\n", NULL,
     "region:category n:number [['NA',1],['EU',null],['NA',3],[null,4]]", "gap_marker_kept "},
    {"region,n\nNA,1\nEU,?\n", NULL, "region:category n:number [['NA',1],['EU',null]]", ""},
    {"a b c\n1  3\n4 5 6\n", "{'delimiter':'space'}",
     "a:number b:number c:number [[1,null,3],[4,5,6]]", ""},
    {"phone\n020 7946 0958\n", NULL, "phone:category [['020 7946 0958']]", ""},
    {"sold on\n31 Jan 2024\n", NULL, "sold on:date [['2024-01-31']]", ""},
    {"the review\nit came in 2 days\n5 stars for 3 of them\n", NULL,
     "the review:text [['it came in 2 days'],['5 stars for 3 of them']]", ""},
    {"tea jam oat\njam egg\ntea oat\n", NULL, "tea jam oat:category [['jam egg'],['tea oat']]",
     "one_column_assumed "},
    {"m\n2011-12\n2012-01\n", NULL, "m:category [['2011-12'],['2012-01']]", "months_kept "},
    {"m\n2011-12\n2012-01\nNA\n", "{'types':'m:date'}",
     "m:date [['2011-12-01'],['2012-01-01'],[null]]", ""},
    {"m\n2011-12-05\n2012-01\n2012-02-09\n", NULL,
     "m:date [['2011-12-05'],['2012-01-01'],['2012-02-09']]", "months_as_dates "},
    {"1  3\n4 5 \n7  9\n", "{'delimiter':'space','header':false}",
     "x0:number x1:number x2:number [[1,null,3],[4,5,null],[7,null,9]]", ""},
    {"m\n2010-11\n2011-12\n", NULL, "m:category [['2010-11'],['2011-12']]", ""},
    {"m\n2024-01\n2024-02\n2024-13\n", NULL, "m:category [['2024-01'],['2024-02'],['2024-13']]",
     ""},
    {"m\n4711-01\n4711-02\n", NULL, "m:category [['4711-01'],['4711-02']]", ""},
    {"k,2024-01,2024-02\na,1,2\n", NULL, "k:category 2024-01:number 2024-02:number [['a',1,2]]",
     ""},
    {"k,n\na,1\na,4\na Total,5\nb,2\n", NULL,
     "k:category n:number [['a',1],['a',4],['a Total',5],['b',2]]", "subtotals_kept "},
    {"k,n\na,1\nb,4\nSubtotal,5\nc,2\n", NULL,
     "k:category n:number [['a',1],['b',4],['Subtotal',5],['c',2]]", "subtotals_kept "},
    {"k,n\na,1\nb,4\nTotal,5\nc,\n", NULL,
     "k:category n:number [['a',1],['b',4],['Total',5],['c',null]]", "subtotals_kept "},
    {"k,n\na,1\nb,4\nTotal,5\nc,2\nTotal,2\n", NULL,
     "k:category n:number [['a',1],['b',4],['Total',5],['c',2],['Total',2]]", "subtotals_kept "},
    {"k,n,c\na,1,x\nb,4,x\nTotal,5,\nc,2,average\n", NULL,
     "k:category n:number c:category [['a',1,'x'],['b',4,'x'],['Total',5,null],['c',2,'average']]",
     "subtotals_kept "},
    {"n,k\n1,Hanoi", "{'charset':'windows-1258'}", "n:number k:category [[1,'Hanoi']]", ""},
    {"n,k\n1,\xF9\xEC\xE5\xED", "{'charset':'windows-1255'}",
     "n:number k:category [[1,'\u05E9\u05DC\u05D5\u05DD']]", ""},
    {"k,n\nUp,1\nJaws,4\nTotal Recall,7\nBig,2\n", NULL,
     "k:category n:number [['Up',1],['Jaws',4],['Total Recall',7],['Big',2]]", ""},
    {"[{\"a\":1,\"A\":2}]", NULL, "a:number A:number [[1,2]]", "names_differ_in_case "},
    {"a:b\n1:2\n", "{'delimiter':':'}", "a:number b:number [[1,2]]", ""},
    {"items\ntea,jam\n", "{'format':'baskets','header':true}", "items:basket [[['tea','jam']]]",
     ""},
    {"x\r\r\n1\r\r\n\r\r\n3\r\r\r\n4", NULL, "x:number [[1],[null],[3],[null],[4]]",
     "blank_lines_kept "},
    {"x\n1\n\n3\n\n", NULL, "x:number [[1],[null],[3]]", "blank_lines_kept "},
    {"id\n9007199254740993\n1\n", NULL, "id:category [['9007199254740993'],['1']]", "codes_kept "},
    {"[{\"id\":9007199254740993}]", NULL, "id:category [['9007199254740993']]", "codes_kept "},
    {"x\n10000000000000000\n1\n", NULL, "x:number [[1e+16],[1]]", ""},
    {"[{\"ok\":true},{\"ok\":false}]", NULL, "ok:category [[true],[false]]", ""},
    {"ok\nTrue\nFALSE\ntrue\n", NULL, "ok:category [['True'],['False'],['True']]", ""},
    {"[[1,\"a\"],[2,\"b\"]]", NULL, "x0:number x1:category [[1,'a'],[2,'b']]", ""},
    {"1.5,a,\n2,b,\n", "{'header':false}", "x0:number x1:category [[1.5,'a'],[2,'b']]", ""},
    {"a,\nu,v\n\nw,x\nNA,y\n", NULL, "a:category x1:category [['u','v'],['w','x'],['NA','y']]",
     "column_named "},
    {",x0\n1,5\n2,6\n", NULL, "x0_:number x0:number [[1,5],[2,6]]", ""},
    {"a,b\n\"x, \"\"y\"\"\nz\",5\" pipe\n", NULL,
     "a:category b:category [['x, \\'y\\'\\nz','5\\' pipe']]", ""},
    {"a\n\"x\" y\n", "{'quotes':false}", "a:category [['\\'x\\' y']]", ""},
    {"note\nab\nc;d\ne\n", NULL, "note:category [['ab'],['c;d'],['e']]", ""},
    {"name,2023,2024\nann,1,2\n", NULL, "name:category 2023:number 2024:number [['ann',1,2]]", ""},
    {"0,1,2\n5,4,7\n", NULL, "0:number 1:number 2:number [[5,4,7]]", "header_assumed "},
    {"a,b\n1,2\n2,3\n3,5\n", NULL, "a:number b:number [[1,2],[2,3],[3,5]]", ""},
    {"k,n\na,1\nb,2\nTotal,3\n", "{'skip_footer':0}",
     "k:category n:number [['a',1],['b',2],['Total',3]]", ""},
    {"k,n\na,1\nb,2\nTotal,9\n", NULL, "k:category n:number [['a',1],['b',2],['Total',9]]",
     "footer_kept "},
    {"n\n1\n2\na\nb\n", NULL, "n:category [['1'],['2'],['a'],['b']]", "mixed_column "},
    {"c\nRed\nred\n", NULL, "c:category [['Red'],['Red']]", "categories_differ_in_case "},
    {"c\nred\nRed\nTan\nRED\nRed\nTAN\n", NULL,
     "c:category [['Red'],['Red'],['Tan'],['Red'],['Red'],['Tan']]", "categories_differ_in_case "},
    {"c\nred\nRed\nRed\n", "{'types':'c:category'}", "c:category [['red'],['Red'],['Red']]", ""},
    {"g\nAa\nAA\naa\n", NULL, "g:category [['Aa'],['AA'],['aa']]", "categories_differ_in_case "},
    {"g\nAaBb\nAABB\n", NULL, "g:category [['AaBb'],['AABB']]", "categories_differ_in_case "},
    {"c\na\u3000b\n\u200Ba\u202Fb\u2009\n", NULL, "c:category [['a b'],['a b']]", ""},
    {"a，b\nx，y\n", "{'delimiter':'tab'}", "a，b:category [['x，y']]", ""},
    {"a\tb\n1\t\"x\ny\"\n", NULL, "a:number b:category [[1,'x\\ny']]", ""},
    {"a\tb\n1\t\"x\n2\ty\"\n", "{'quotes':true}", "a:number b:category [[1,'x\\n2\\u0009y']]", ""},
    {"k,1,2,3\na,5,4,7\n", NULL, "k:category 1:number 2:number 3:number [['a',5,4,7]]",
     "header_assumed "},
    {"a,b\n1,1\n1,1\n2,2\n4,4\n8,8\n16,16\n", NULL,
     "a:number b:number [[1,1],[1,1],[2,2],[4,4],[8,8],[16,16]]", ""},
    {"k,n\na,1\nb,2\nc,\n", NULL, "k:category n:number [['a',1],['b',2],['c',null]]", ""},
    {"\"a\"\t\"b\"\n\"1\"\t2\t3\n\"2\"\t4\t5\n", NULL,
     "x0:number a:number b:number [[1,2,3],[2,4,5]]", ""},
    {"\"a\",\"b\"\n\"1\",2,\n\"2\",4,\n", NULL, "a:number b:number [[1,2],[2,4]]", ""},
    {"w\n1 kg\n2 kg\n3.5 kg\n", NULL, "w:number [[1],[2],[3.5]]", "unit_dropped "},
    {"t\nwin a prize now\nsee you later\n", NULL, "t:text [['win a prize now'],['see you later']]",
     ""},
    {"zip,t\n10001,a\n007,b\n", "{'types':'ZIP:number,t:text'}",
     "zip:number t:text [[10001,'a'],[7,'b']]", ""},
    {"a,b\n\"1,200\",0.5\n7,1\n", NULL, "a:number b:number [[1200,0.5],[7,1]]",
     "thousands_separators "},
    {"a;b\n1.200;0,5\n7;8,125\n", NULL, "a:number b:number [[1200,0.5],[7,8.125]]",
     "decimal_comma "},
    {"a;b\n1.200;1\n", "{'decimal':','}", "a:number b:number [[1200,1]]", ""},
    {"a,b\n1.200,1\n", NULL, "a:number b:number [[1.2,1]]", ""},
    {"p\n12%\n0\n", NULL, "p:number [[12],[0]]", "unit_sign_dropped "},
    {"d\n02/03/2024\n12/31/2024\nNA\n", NULL, "d:date [['2024-02-03'],['2024-12-31'],[null]]", ""},
    {"d\n02/03/2024\n31/12/2024\n", NULL, "d:date [['2024-03-02'],['2024-12-31']]", ""},
    {"d\n02/03/2024\n", "{'date_order':'mdy'}", "d:date [['2024-02-03']]", ""},
    {"d\n02.03.2024\n", NULL, "d:date [['2024-03-02']]", "date_order_assumed "},
    {"date\n45306\n", NULL, "date:number [[45306]]", "serial_dates "},
    {"tea,jam,tea\n\n,\noat milk\n", "{'format':'baskets'}",
     "items:basket [[['tea','jam']],[['oat milk']]]", ""},
    {"1 2  3 \n2\n", "{'format':'baskets'}", "items:basket [[['1','2','3']],[['2']]]", ""},
    {"milk 1,5%;tea\ntea;jam\n", "{'format':'baskets'}",
     "items:basket [[['milk 1,5%','tea']],[['tea','jam']]]", ""},
    {"{\"baskets\":[[\"tea\",7,\"tea\"],[],[\"7\"]]}", NULL,
     "items:basket [[['tea','7']],[[]],[['7']]]", ""},
};

TEST_EACH(cells_are_read_as_they_were_meant, G_N_ELEMENTS(readings))
{
    const char *body = readings[_i].body, *options = readings[_i].options;
    ck_assert_str_eq(table_text(must_read(body, options)), readings[_i].table);
    ck_assert_str_eq(warning_codes(body, options), readings[_i].warnings);
}

#define BANK                                                                                       \
    "\"Source\",\"WDI\",\n\n\"Updated\",\"2024-06-28\",\n\nName,Code,1960,1961,1962,\nAruba,ABW,"  \
    "5,,7,\nChad,TCD,1,2,4,\nPeru,PER,3,1,1,\n"
#define ANSWERS "31,Yes,No,Dog\n32,No,No,\n35,Yes,Yes,Dog\n"
#define YES_NO "Yes,No,No\nNo,Yes,Yes\n"

static const struct {
    const char *body, *options;
    ErrorKind kind;
    size_t line;
    const char *column, *words;
} refusals[] = {
    {"", NULL, ERR_MALFORMED, 0, "", "empty"},
    {"a,b\n", NULL, ERR_INVALID, 0, "", "no rows"},
    {"[]", NULL, ERR_INVALID, 0, "", "no rows"},
    {"a,b1,23,4", NULL, ERR_INVALID, 1, "", "--data-binary"},
    {"a,b\n2,\"x\ny\"\n3\n4,z\n", NULL, ERR_MALFORMED, 4, "", "has 1 cell, but the header has 2"},
    {"tea,jam\noat\ntea\n", NULL, ERR_MALFORMED, 2, "", "format=baskets"},
    {"a,b\r1,2\r3,4,5\r", NULL, ERR_MALFORMED, 3, "", "has 3 cells"},
    {"a,b\n1,2\nSource: us\n", NULL, ERR_MALFORMED, 3, "", "skip_footer=1"},
    {"a,b\n1,\"x\n2,y\n", NULL, ERR_MALFORMED, 2, "", "never closed"},
    {"a,b\n1,\"x\" y\n2,\"z\"\n", NULL, ERR_MALFORMED, 2, "", "quotes=false"},
    {"a,b\n1,x\n2,Z\xFCrich\n", NULL, ERR_INVALID, 3, "", "charset=latin1"},
    {"[{\"a\":\"\xFC\"}]", NULL, ERR_INVALID, 1, "", "charset=latin1"},
    {"a\n1\n", "{'charset':'klingon'}", ERR_INVALID, 0, "", "unknown"},
    {"PK\x03\x04", NULL, ERR_MALFORMED, 0, "", "xlsx"},
    {"a,b,a\n1,2,3\n", NULL, ERR_INVALID, 1, "a", "duplicate"},
    {"Sales\n\na,b\n1,2\n", NULL, ERR_AMBIGUOUS, 3, "", "skip_rows=2"},
    {"Sales\r\r\na,b\r\r\n1,2\r\r\n", NULL, ERR_AMBIGUOUS, 2, "", "skip_rows=1"},
    {"0 1 2 3\n30 31 \n38 39 47\n", NULL, ERR_AMBIGUOUS, 1, "", "format=baskets"},
    {"39\n30 31\n38 39 47\n", NULL, ERR_AMBIGUOUS, 1, "", "format=baskets"},
    {"\"a\" \"b\"\n\"1\" 2.5 3\n", NULL, ERR_AMBIGUOUS, 1, "", "delimiter=space"},
    {"2024-01,5\n2024-02,7\n", NULL, ERR_AMBIGUOUS, 1, "", "header=false"},
    {"[{\"a\":1,\" a\":2}]", NULL, ERR_INVALID, 0, "a", "duplicate"},
    {"Sales,,\n,,\nk,2023,2024\nx,1,2\n", NULL, ERR_AMBIGUOUS, 3, "", "skip_rows=2"},
    {"By,Ann\nOn,Monday\n\nx,y\n1,2\n", NULL, ERR_AMBIGUOUS, 4, "", "skip_rows=3"},
    {"Sales; by town\nx,y,z\n1,2,3\n4,5,6\n", NULL, ERR_AMBIGUOUS, 2, "", "skip_rows=1"},
    {"5.1,3.5,setosa\n4.9,3,setosa\n", NULL, ERR_AMBIGUOUS, 1, "", "header=false"},
    {"a,b\nkg,m\n1,2\n3,4\n", NULL, ERR_INVALID, 2, "a", "skip_after_header=1"},
    {"k,n\na,1\nb,2\nTotal,3\n", NULL, ERR_AMBIGUOUS, 4, "", "skip_footer=1"},
    {"k,n\na,1\nb,2\nc,3\nd,4\ne,5\n,15\n", NULL, ERR_AMBIGUOUS, 7, "", "skip_footer=1"},
    {"k,n\na,1\nb,2\nTotal,3\nSource: us,\n", "{'skip_footer':1}", ERR_AMBIGUOUS, 4, "",
     "skip_footer=2"},
    {"k,n\na,1\nb,2\nNotes,\nSource: us,\n", NULL, ERR_AMBIGUOUS, 5, "", "skip_footer=2"},
    {"n,k\n1,a\n2,b\n3,c\nSource: us,\n", NULL, ERR_INVALID, 5, "n", "skip_footer"},
    {"k,c,n\na,x,1\nb,y,2\nTotal,,1.5\n", NULL, ERR_AMBIGUOUS, 4, "", "skip_footer=1"},
    {"a,b\n1,2\n2,2\n3,2\n4,2\n5,3\n15,11\n", NULL, ERR_AMBIGUOUS, 7, "", "totals"},
    {"1,2\n2,4\n3,6\n", NULL, ERR_AMBIGUOUS, 1, "", "header=false"},
    {"1,ann\n2,bob\n", NULL, ERR_AMBIGUOUS, 1, "", "header=false"},
    {"2019,ann\n2020,bob\n", NULL, ERR_AMBIGUOUS, 1, "", "header=false"},
    {"ham,see you at the gate\nspam,win a prize now\nham,call me when home\n", NULL, ERR_AMBIGUOUS,
     1, "", "header=false"},
    {"城市，人口\n北京，2189\n", NULL, ERR_AMBIGUOUS, 1, "", "full-width"},
    {"城市,人口\n北京，2189\n上海,2487\n", NULL, ERR_MALFORMED, 2, "", "full-width"},
    {"a\tb\n1\t\"x\n2\ty\n3\t5\"\n", NULL, ERR_AMBIGUOUS, 2, "", "quotes=false"},
    {"k,n,m\na,1,1\nb,2,1\nTotal,3,2\nCount:,2,2\nDraft,,\n", NULL, ERR_AMBIGUOUS, 6, "",
     "skip_footer=3"},
    {"k,n\na,1\nb,2\nc,6\nTotal,9\nAverage,3\n", NULL, ERR_AMBIGUOUS, 6, "", "skip_footer=2"},
    {"n\n1\n2\noops\n4\n", NULL, ERR_INVALID, 4, "n", "missing=n:oops"},
    {BANK, NULL, ERR_AMBIGUOUS, 5, "", "skip_rows=4"},
    {BANK, "{'skip_rows':0}", ERR_MALFORMED, 5, "", "skip_rows=4"},
    {"id,Smoke?,Pets?,\n,Response,Response,Dog\n" ANSWERS, NULL, ERR_AMBIGUOUS, 2, "",
     "skip_after_header=1"},
    {"Q1,Q2,Q3\nSmoke?,Pets?,Cars?\n{1},{2},{3}\n" YES_NO YES_NO YES_NO YES_NO, NULL, ERR_AMBIGUOUS,
     2, "", "skip_after_header=2"},
    {"id,Q1,Q2,Q3\nId,Smoke?,Pets?,Dog?\n{0},{1},{2},{3}\n" ANSWERS ANSWERS, NULL, ERR_INVALID, 2,
     "id", "skip_after_header=2"},
    {"1,2\n", NULL, ERR_INVALID, 0, "", "no rows"},
    {"[mm],b\n1,2\n", NULL, ERR_MALFORMED, 1, "", "malformed"},
    {"[[\"tea\",\"jam\"],[\"tea\"]]", NULL, ERR_INVALID, 1, "", "not 2"},
    {"a\n1\n", "{'skip_rows':5}", ERR_INVALID, 0, "", "no line holds a cell"},
    {"n\n1\ninf\n-inf\n", NULL, ERR_INVALID, 3, "n", "finite"},
    {"n\n1\n2\n1e999\n", NULL, ERR_INVALID, 4, "n", "finite"},
    {"a;b\n7;1\n1.200;2\n", NULL, ERR_AMBIGUOUS, 3, "a", "decimal=,"},
    {"a,b\n\"1,200\",1\n", NULL, ERR_AMBIGUOUS, 2, "a", "decimal=,"},
    {"a;b\n1.5;1\n2,5;2\n", NULL, ERR_AMBIGUOUS, 3, "a", "one mark"},
    {"p\n12%\n0.5\n", NULL, ERR_INVALID, 3, "p", "one unit"},
    {"p\n$1\n€2\n", NULL, ERR_INVALID, 3, "p", "one unit"},
    {"d\n01/01/2024\n01/02/2024\n", NULL, ERR_AMBIGUOUS, 3, "d", "date_order=dmy"},
    {"d\n31/01/2024\n01/31/2024\n", NULL, ERR_AMBIGUOUS, 3, "d", "month first"},
    {"d\n2024-02-28\n2024-02-29\n2024-02-30\n", NULL, ERR_INVALID, 4, "d", "not a date"},
    {"a\n1\n", "{'types':'b:text'}", ERR_UNKNOWN_COLUMN, 0, "b", "use one of a"},
    {"a\n1\n", "{'types':'a:float'}", ERR_INVALID, 0, "", "COLUMN:TYPE"},
    {"a\n1\n", "{'delimiter':'ab'}", ERR_INVALID, 0, "", "one ASCII character"},
    {"[{\"a\":1},\n{\"a\":1,\"a\":2}]", NULL, ERR_INVALID, 2, "a", "duplicate"},
    {"[{\"a\":[1]}]", NULL, ERR_INVALID, 1, "a", "a list or an object"},
    {"[[1,2],[3]]", NULL, ERR_INVALID, 1, "", "row 2 has 1 value, not 2"},
    {"[[1],{\"a\":1}]", NULL, ERR_INVALID, 1, "", "all objects or all arrays"},
    {"[1,2]", NULL, ERR_INVALID, 1, "", "not a table"},
    {"[{\"a\":1}] x", NULL, ERR_MALFORMED, 1, "", "malformed"},
    {"{\"a\":1", NULL, ERR_MALFORMED, 1, "", "malformed"},
    {"{\"rows\":[[1]],\"rows\":[[2]]}", NULL, ERR_INVALID, 1, "", "duplicate"},
    {"{\"baskets\":[[]]}", NULL, ERR_INVALID, 0, "", "no basket"},
};

TEST_EACH(a_refusal_names_the_place_and_the_remedy, G_N_ELEMENTS(refusals))
{
    Error err;
    const Table *table;
    assert_fails(try_read(refusals[_i].body, refusals[_i].options, &table, &err), refusals[_i].kind,
                 refusals[_i].words);
    ck_assert_uint_eq(err.line, refusals[_i].line);
    ck_assert_str_eq(err.column, refusals[_i].column);
}

static const char *with_remedy(const char *sent, const cJSON *remedy)
{
    cJSON *options = test_keep(cJSON_Duplicate(test_json(sent ? sent : "{}"), true),
                               (GDestroyNotify)cJSON_Delete);
    const cJSON *option;
    cJSON_ArrayForEach (option, json_at(remedy, "options")) {
        cJSON_DeleteItemFromObjectCaseSensitive(options, option->string);
        cJSON_AddItemToObject(options, option->string, cJSON_Duplicate(option, true));
    }
    return test_keep(cJSON_PrintUnformatted(options), cJSON_free);
}

/* One of a range of options that makes the body readable, or NULL. */
static const char *settling_option(const char *body, const char *sent)
{
    static const char *const tries[] = {
        "'format':'csv'",     "'format':'json'",       "'charset':'latin1'",   "'quotes':false",
        "'quotes':true",      "'header':true",         "'short_lines':'fill'", "'skip_rows':0",
        "'skip_footer':0",    "'skip_after_header':0", "'decimal':'.'",        "'decimal':','",
        "'date_order':'dmy'", "'date_order':'mdy'",    "'orient':'index'"};
    for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
        const char *options =
            with_remedy(sent, test_json(test_format("{'options':{%s}}", tries[i])));
        Error err;
        const Table *table;
        if (try_read(body, options, &table, &err))
            return tries[i];
    }
    return NULL;
}

TEST_EACH(the_first_remedy_of_a_refusal_loads_the_file, G_N_ELEMENTS(refusals))
{
    Error err;
    const Table *table;
    const char *body = refusals[_i].body, *options = refusals[_i].options;
    ck_assert(!try_read(body, options, &table, &err));
    if (*err.remedies) {
        options = with_remedy(options, json_at(test_json(err.remedies), "0"));
        ck_assert_msg(try_read(body, options, &table, &err), "%s with %s: %s", body, options,
                      err.message);
        return;
    }
    /* As CSV, broken JSON would load as nonsense. A faulty option needs no remedy. */
    const char *settles = strchr("[{", *body) || *err.field ? NULL : settling_option(body, options);
    ck_assert_msg(!settles && !strchr(err.message, '='), "%s has no remedy, but %s: %s", body,
                  settles, err.message);
}

TEST(the_content_type_gives_the_form_and_the_charset)
{
    Error err;
    Table *table;
    Upload upload = {.body = {"\xFF\xFE[\0,\0b\0\n\0x\0,\0\xE9\0", 16},
                     .content_type = "Text/CSV; charset=\"UTF-16\""};
    assert_ok(table_read(&upload, (ColumnUse){0}, &table, NULL, &err));
    ck_assert_str_eq(table_text(keep_table(table)), "[:category b:category [['x','é']]");

    upload.body = (Text){"\xFE\xFF\0k\0\n\0\xE9", 8};
    assert_ok(table_read(&upload, (ColumnUse){0}, &table, NULL, &err));
    ck_assert_str_eq(table_text(keep_table(table)), "k:category [['é']]");

    upload.body = (Text){"\0k\0\n\0\xE9", 6};
    upload.content_type = "text/csv; charset=utf-16be";
    assert_ok(table_read(&upload, (ColumnUse){0}, &table, NULL, &err));
    ck_assert_str_eq(table_text(keep_table(table)), "k:category [['é']]");

    upload.content_type = "text/csv";
    assert_fails(table_read(&upload, (ColumnUse){0}, &table, NULL, &err), ERR_INVALID, "utf-16");
    upload.content_type = "multipart/form-data; boundary=x";
    assert_fails(table_read(&upload, (ColumnUse){0}, &table, NULL, &err), ERR_MEDIA_TYPE,
                 "--data-binary");
}

TEST_EACH(an_unused_column_spoils_nothing, 2)
{
    Error err;
    Table *table;
    Upload upload = upload_of("[{\"x\":1,\"n\":1,\"d\":\"01/02/2024\",\"o\":{\"k\":1}},"
                              "{\"x\":2,\"n\":2},{\"x\":3,\"n\":\"oops\"}]",
                              NULL);
    ColumnUse uses[] = {{.only = {(const char *[]){"X", "nowhere"}, 2}},
                        {.except = {(const char *[]){"n", " D", "o"}, 3}}};
    assert_ok(table_read(&upload, uses[_i], &table, NULL, &err));
    ck_assert_str_eq(table_text(keep_table(table)),
                     "x:number n:category d:category o:category "
                     "[[1,'1','01/02/2024','{\\'k\\':1}'],[2,'2',null,null],[3,'oops',null,null]]");
}
