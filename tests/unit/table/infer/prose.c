#include "support/fitting.h"

static const struct {
    const char *cells; /* between bars */
    int repeats;
    ColumnType type;
} columns[] = {
    {"win cash|call me|hello|free prize now|lunch today?|ok thanks", 1, COLUMN_TEXT},
    {"免费领奖|明天开会|点击中奖|晚上吃饭吗|好的|低息贷款", 1, COLUMN_TEXT},
    {"win cash now|see you soon|claim your prize|lunch at noon|free entry here|call me later", 40,
     COLUMN_TEXT},
    {"win a free prize|see you at lunch|claim your cash now|call me when home", 100, COLUMN_TEXT},
    {"免费领取大奖|明天上午开会|点击链接中奖|晚上一起吃饭|低息贷款秒批|记得带上文件", 30,
     COLUMN_TEXT},
    {"Выиграй приз сейчас|Позвони мне позже|Забери свой подарок|Обед в полдень|Жми на ссылку|"
     "Увидимся завтра утром",
     9, COLUMN_TEXT},
    {"いますぐクリック|あしたあいましょう|むりょうでプレゼント|おひるにいきます|あとででんわして|"
     "ありがとうございます",
     1, COLUMN_TEXT},
    {"Ann Lee|Bo Chan|Cy Diaz|Di Egan|Ed Fox|Flo Gray|Gus Hall", 1, COLUMN_CATEGORY},
    {"张伟|王芳|李小龙|刘德华|陈静|杨丽萍|赵敏", 1, COLUMN_CATEGORY},
    {"user 1|user 2|user 3|user 4|user 5|user 6|user 7", 1, COLUMN_CATEGORY},
    {"very high|very low|quite high|quite low", 1, COLUMN_CATEGORY},
    {"strongly agree|agree|neither agree nor disagree|disagree|strongly disagree|no answer", 20,
     COLUMN_CATEGORY},
    {"非常满意|比较满意|一般|不太满意|很不满意|没有意见", 20, COLUMN_CATEGORY},
    {"New York City|Salt Lake City|San Luis Obispo|Palm Beach Gardens|Santa Fe Springs|"
     "North Las Vegas",
     20, COLUMN_CATEGORY},
    {"paid back in full|not paid back at all", 20, COLUMN_CATEGORY},
};

TEST_EACH(messages_are_text_and_names_are_categories, G_N_ELEMENTS(columns))
{
    g_autoptr(GString) csv = g_string_new("c\n");
    for (int i = 0; i < columns[_i].repeats; i++)
        g_string_append_printf(csv, "%s\n", columns[_i].cells);
    const Table *table = table_from(g_strdelimit(csv->str, "|", '\n'));
    ck_assert_str_eq(column_type_names[table->columns[0].type],
                     column_type_names[columns[_i].type]);
}
