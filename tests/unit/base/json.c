#include "fitd/base/json.h"
#include "fitd/base/number.h"
#include "support/samples.h"

#include <float.h>
#include <stdlib.h>

static const char *const malformed[] = {
    "",
    "{",
    "[1,]",
    "[,1]",
    "{\"a\":1,}",
    "{\"a\" 1}",
    "{a:1}",
    "[1 2]",
    "[1}",
    "{\"a\":1]",
    "[1] x",
    "01",
    "1.",
    ".5",
    "-",
    "+1",
    "1e",
    "1e999",
    "NaN",
    "nul",
    "'a'",
    "\"a",
    "\"a\nb\"",
    "\"\\x\"",
    "\"\\",
    "\"\\u0000\"",
    "\"\\u12\"",
    "\"\\ud800\"",
    "\"\\udc00\"",
    "\"\xff\"",
    "\"\xc3\"",
    "\x01 1",
    "[[],[]",
    "{\"a\":1,\"a\":2}",
    "\"\\ud800\\u0041\"",
};

TEST_EACH(malformed_json_is_refused, G_N_ELEMENTS(malformed))
{
    cJSON *document;
    Error err;
    assert_fails(document_parse(text_of(malformed[_i]), &document, &err), ERR_MALFORMED, "JSON");
    ck_assert_uint_eq(err.line, 1);
}

TEST(an_error_gives_its_line)
{
    cJSON *document;
    Error err;
    assert_fails(document_parse(text_of("[\n1,\noops]"), &document, &err), ERR_MALFORMED, "oops");
    ck_assert_uint_eq(err.line, 3);
}

TEST(nesting_is_limited)
{
    g_autofree char *brackets = g_strnfill(100000, '[');
    cJSON *document;
    Error err;
    assert_fails(document_parse(text_of(brackets), &document, &err), ERR_TOO_LARGE, "32 levels");
}

TEST(a_document_is_limited_in_size)
{
    cJSON *document;
    Error err;
    Text zeros = text_of(repeated_text("[", "0,", 400000));
    assert_fails(document_parse(zeros, &document, &err), ERR_TOO_LARGE, "400000 values");
}

TEST(a_document_prints_as_it_was_read)
{
    const cJSON *document =
        test_json("\xEF\xBB\xBF { 'a' : [1.0, -0, 9007199254740993, true, null, {}, []],\r\n"
                  "'\\u00e9\\ud83d\\ude00' : 'x\\n\\t\\\\\\/牛' }");
    ck_assert_str_eq(printed_at(document, ""),
                     "{'a':[1.0,-0,9007199254740993,true,null,{},[]],'é😀':'x\\n\\u0009\\\\/牛'}");
}

TEST(a_number_keeps_its_value_and_its_spelling)
{
    static const char *const spellings[] = {"1", "1.0", "0.1", "1e3", "-0", "9007199254740993"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        char storage[NUMBER_TEXT_SIZE];
        g_autoptr(cJSON) copy = cJSON_Duplicate(test_json(spellings[i]), true);
        ck_assert(document_is_number(copy));
        assert_near(document_number(copy), strtod(spellings[i], NULL), 0);
        ck_assert_str_eq(document_spelling(copy, storage), spellings[i]);
    }
    ck_assert(!document_is_number(test_json("'1'")) && isnan(document_number(test_json("'1'"))));
}

TEST(one_member_can_stay_out_of_the_tree)
{
    g_autoptr(cJSON) document = NULL;
    Text data;
    Error err;
    const char *text = "{\"p\":{\"data\":1},\"data\": [[\"]\"]] ,\"z\":2}";
    assert_ok(document_parse_except(text_of(text), "data", &data, &document, &err));
    ck_assert(text_equal(data, text_of("[[\"]\"]]")));
    ck_assert_str_eq(printed_at(document, ""), "{'p':{'data':1},'z':2}");
}

static double scanned(const char *text)
{
    g_auto(JsonScanner) scanner = json_scanner(text_of(text));
    JsonValue value;
    Error err;
    assert_ok(json_value(&scanner, &value, &err) && json_finish(&scanner, &err));
    return value.number;
}

TEST(numbers_read_back_as_the_same_double)
{
    Rng rng = rng_stream(1, 0);
    for (int round = 0; round < 50000; round++) {
        uint64_t bits = rng_next(&rng);
        double value;
        memcpy(&value, &bits, sizeof value);
        char text[64];
        if (isfinite(value)) {
            number_format(value, text);
            assert_near(scanned(text), value, 0);
        }
        g_snprintf(text, sizeof text, "%.*f", round % 18, rng_normal(&rng) * pow(10, round % 7));
        assert_near(scanned(text), strtod(text, NULL), 0);
    }
}

TEST(a_run_of_numbers_stops_before_anything_else)
{
    double cells[4] = {0};
    double *columns[] = {cells, cells + 1, cells + 2, cells + 3, NULL};
    g_auto(JsonScanner) scanner = json_scanner(text_of("[-1.5, 123456789.25,null,2e3,01]"));
    JsonValue value;
    bool more;
    Error err;
    assert_ok(json_value(&scanner, &value, &err));
    ck_assert_uint_eq(json_take_numbers(&scanner, columns, 0), 2);
    assert_ok(json_next_item(&scanner, &more, &err) && json_value(&scanner, &value, &err));
    ck_assert_int_eq(value.type, JSON_NULL);
    ck_assert_uint_eq(json_take_numbers(&scanner, columns + 2, 0), 1);
    ck_assert(cells[0] == -1.5 && cells[1] == 123456789.25 && cells[2] == 2000);
    assert_ok(json_next_item(&scanner, &more, &err));
    assert_fails(json_value(&scanner, &value, &err), ERR_MALFORMED, "01");
}

/* Every text of up to five of these pieces. The fast paths must take a prefix just as the scanner
 * does, or leave it. */
TEST(the_fast_paths_read_numbers_as_the_scanner_does)
{
    static const char *const pieces[] = {"", "-", "0", "7", ".", "e", "/", "9870123", " ", "\xb0"};
    for (size_t code = 0; code < 100000; code += 3) {
        char text[128], *end = stpcpy(text, "{\"k\":");
        const char *number = end;
        for (size_t rest = code; rest > 0; rest /= 10)
            end = stpcpy(end, pieces[rest % 10]);
        end = stpcpy(end, ",\"padding\":\"so that words may be read\"}");
        Error err;
        JsonValue value;
        double fast = NAN;
        g_auto(JsonScanner) plain = json_scanner(text_of(number));
        bool is_number = json_value(&plain, &value, &err) && value.type == JSON_NUMBER;
        g_auto(JsonScanner) scanner = json_scanner((Text){text, (size_t)(end - text)});
        bool taken = json_value(&scanner, &(JsonValue){0}, &err) &&
                     json_take_number_member(&scanner, text_of("k"), &fast);
        if (taken ? !is_number || scanner.at != plain.at || fast != value.number ||
                        !signbit(fast) != !signbit(value.number)
                  : scanner.at != text + 1 || (is_number && !g_str_has_prefix(number, "  ")))
            ck_abort_msg("%s was read as %g", text, fast);
    }
}

TEST(a_member_is_taken_only_under_its_own_key)
{
    g_auto(JsonScanner) scanner =
        json_scanner(text_of("{\"ab\":1, \"c\": -2.5,\"d\\n\":3,\"e\":4}"));
    double number = 0;
    Error err;
    assert_ok(json_value(&scanner, &(JsonValue){0}, &err));
    ck_assert(!json_take_number_member(&scanner, text_of("a"), &number));
    ck_assert(json_take_number_member(&scanner, text_of("ab"), &number) && number == 1);
    ck_assert(json_take_number_member(&scanner, text_of("c"), &number) && number == -2.5);
    ck_assert(!json_take_number_member(&scanner, text_of("d\\n"), &number));
}

/* printf rounds exactly, so the first precision that reads back gives the shortest, nearest text.
 */
TEST(fractions_have_their_shortest_spelling)
{
    Rng rng = rng_stream(2, 0);
    for (int round = 0; round < 10000; round++) {
        int bits = round % 2 ? 52 : 1 + round % 51;
        double value = ldexp(1 + ldexp((double)(rng_next(&rng) >> (64 - bits) | 1), -bits),
                             (int)rng_below(&rng, 61) - 9);
        if (round % 5 == 0)
            value = (double)(1 + rng_below(&rng, 100000)) / -1000;
        char text[NUMBER_TEXT_SIZE], expected[64];
        number_format(value, text);
        int places = strchr(text, '.') ? (int)strlen(strchr(text, '.') + 1) : 0;
        g_snprintf(expected, sizeof expected, "%.*f", MAX(places - 1, 0), value);
        bool is_shortest = places == 0 || strtod(expected, NULL) != value;
        g_snprintf(expected, sizeof expected, "%.*f", places, value);
        if (!is_shortest || strcmp(text, expected) != 0 || strtod(text, NULL) != value)
            ck_abort_msg("%a was spelt %s", value, text);
    }
}

TEST(numbers_are_spelt_plainly)
{
    g_auto(Writer) out = {0};
    Error err;
    const double values[] = {0.1 + 0.2, 1e15, 0x1p53 - 1, -0.0, 1e-7, DBL_MAX, NAN, INFINITY};
    write_numbers(&out, NULL, values, G_N_ELEMENTS(values));
    assert_ok(writer_finish(&out, &err));
    ck_assert_str_eq(out.buffer.bytes, "[0.30000000000000004,1000000000000000,9007199254740991,-0,"
                                       "1e-07,1.7976931348623157e+308,null,null]");
}

TEST(number_parse_takes_only_finite_decimals)
{
    static const char *const refused[] = {"",      "+",    "+-1", "inf", "nan",
                                          "1e999", "0x10", "1 ",  "1,5"};
    double value;
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        ck_assert_msg(!number_parse(refused[i], strlen(refused[i]), &value), "%s", refused[i]);
    ck_assert(number_parse("+.5e1", 5, &value) && value == 5);
    ck_assert(number_parse("1e-999", 6, &value) && value == 0);
}

TEST(the_writer_repairs_bytes_that_are_not_utf8)
{
    g_auto(Writer) out = {0};
    Error err;
    write_string(&out, NULL, "a\xff\"\xe7\x89");
    assert_ok(writer_finish(&out, &err));
    ck_assert_str_eq(out.buffer.bytes, "\"a\\ufffd\\\"\\ufffd\\ufffd\"");
}
