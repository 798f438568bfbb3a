/* Names are matched as words in lower case, so "CustomerID", "customer_id" and "Customer Id" are
 * all "customer id". */
#include "name_hints.h"

#include <glib.h>
#include <pthread.h>

#define WORD(words) "(^| )(" words ")( |$)"
#define LAST_WORD(words) "(^| )(" words ")( \\d+)?$"
#define WHOLE(words) "^(" words ")$"

/* Words for what rows commonly describe. The THING words often name quantities, so they count only
 * with a suffix such as "id". */
#define PERSON                                                                                     \
    "user|customer|cust|client|passenger|patient|subject|participant|respondent|person|student|"   \
    "employee|speaker"
#define PLACE "store|shop|site|school|hospital|clinic|merchant|vendor|supplier|company|machine"
#define THING                                                                                      \
    "member|account|household|session|device|sensor|order|invoice|transaction|policy|loan|record|" \
    "row|product|item|batch|lot|group"

/* clang-format off */
static const char *const patterns[HINTS] = {
    [HINT_ROW_LABEL] =
        WHOLE("index|idx|key|pk|#|n °|row ?(names?|num)?|serial|unnamed \\d+|编号|序号")
        "|" LAST_WORD("no|nr|number"),
    [HINT_IDENTIFIER] =
        LAST_WORD("id|uuid|guid|identifier|e ?mail|username") "|^id |编号$"
        "|" WHOLE(PERSON)
        "|" LAST_WORD("(" PERSON ") ?(name|code)")
        "|" LAST_WORD("(" PERSON "|" PLACE "|" THING ") ?(id|no|nr|num|number|#|key|ref)"),
    [HINT_PLACE] = WHOLE("(" PLACE ") ?(name|code)?"),
    [HINT_PLACE_ID] = LAST_WORD("(" PLACE "|product|item) ?(id|no|nr|num|number|#|key|ref)"),
    [HINT_CODE] =
        LAST_WORD("zip|(zip|post|postal) ?code|plz|code|cd|sku|fips|naics|sic|mcc|region|district|"
                  "county|state|province|city|country|branch|department|dept|category|type")
        "|" WHOLE("product|item") "|邮编",
    [HINT_QUANTITY] =
        WORD("counts?|cnt|qty|quantity|units|sold|sales|demand|total|amount|price|cost|income|"
             "salary|age|years?|months|weeks|days|hours|visits|claims|orders|calls|clicks|"
             "purchases|goals|defects|errors|accidents|children|rooms|bedrooms|items|tickets")
        "|^(n|num|nb|number|no of) ",
    [HINT_CLASS] =
        LAST_WORD("class|label|category|type|kind|species|digit|cluster|segment|group|status|code|"
                  "id"),
    [HINT_TIME] = WHOLE("t|(time|step|date|day|week|month|period) ?(stamp|step|index|no)?"),
    [HINT_CALENDAR] = LAST_WORD("date|timestamp") "|" WHOLE("(day|week|month|period) ?(index|no)?"),
    [HINT_BIRTH] = "birth|" WORD("born|dob|built|founded|manufactured|released?"),
    [HINT_BASKET] = WHOLE("(order|basket|cart|transaction|invoice|receipt|bill) ?(id|no|number)?"),
    [HINT_ITEM] = "item|product|article|sku|description",
};
/* clang-format on */

static GRegex *regexes[HINTS];

static void compile_patterns(void)
{
    for (NameHint hint = 0; hint < HINTS; hint++)
        regexes[hint] = g_regex_new(patterns[hint], 0, 0, NULL);
}

/* As in "subject#" and "n°". */
static bool is_number_sign(gunichar c)
{
    return c == '#' || c == U'°';
}

static bool starts_word(gunichar before, gunichar c)
{
    return !g_unichar_isalnum(before) || is_number_sign(c) ||
           (g_unichar_islower(before) && g_unichar_isupper(c)) ||
           g_unichar_isdigit(before) != g_unichar_isdigit(c);
}

bool name_suggests(const char *name, NameHint hint)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_patterns);

    g_autoptr(GString) words = g_string_new(NULL);
    gunichar before = ' ';
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (g_unichar_isalnum(c) || is_number_sign(c)) {
            if (words->len > 0 && starts_word(before, c))
                g_string_append_c(words, ' ');
            g_string_append_unichar(words, g_unichar_tolower(c));
        }
        before = c;
    }
    return g_regex_match(regexes[hint], words->str, 0, NULL);
}
