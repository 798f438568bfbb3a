#include "fitd/base/json.h"

#include "fitd/base/number.h"

enum { END = -1, SHOWN_BYTES = 24 };

JsonScanner json_scanner(Text text)
{
    text = text.length > 0 ? text_without_bom(text) : text_of("");
    return (JsonScanner){.start = text.bytes, .at = text.bytes, .end = text.bytes + text.length};
}

size_t json_line(const JsonScanner *scanner)
{
    return scanner->lines_before + 1 +
           count_byte((Text){scanner->start, (size_t)(scanner->at - scanner->start)}, '\n');
}

void json_resume(JsonScanner *scanner, const char *at, unsigned depth)
{
    scanner->at = at;
    scanner->lines_before = json_line(scanner) - 1;
    scanner->start = at;
    scanner->depth = depth;
    scanner->just_opened = false;
}

static void report_expected(const JsonScanner *scanner, const char *what, Error *err)
{
    size_t line = json_line(scanner);
    int shown = (int)MIN(SHOWN_BYTES, scanner->end - scanner->at);
    if (shown == 0)
        error_set(err, ERR_MALFORMED, NULL, line, NULL,
                  "the JSON is malformed: it ends on line %zu where it needs %s", line, what);
    else
        error_set(err, ERR_MALFORMED, NULL, line, NULL,
                  "the JSON is malformed on line %zu: expected %s at `%.*s`", line, what, shown,
                  scanner->at);
}

/* A macro, like `fail`, so that compilers and analysers can see that it is false. */
#define expected(scanner, what, err) (report_expected(scanner, what, err), false)

/* Passes over white space, and returns the next byte without taking it. */
static inline int peek(JsonScanner *scanner)
{
    for (; scanner->at < scanner->end; scanner->at++) {
        unsigned char c = (unsigned char)*scanner->at;
        if (c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t'))
            return c;
    }
    return END;
}

static bool take(JsonScanner *scanner, Text literal)
{
    if ((size_t)(scanner->end - scanner->at) < literal.length ||
        memcmp(scanner->at, literal.bytes, literal.length) != 0)
        return false;
    scanner->at += literal.length;
    return true;
}

/* Reads the XXXX of \uXXXX. */
static bool take_hex(JsonScanner *scanner, gunichar *out)
{
    gunichar unit = 0;
    for (int i = 0; i < 4; i++) {
        if (scanner->at == scanner->end || !g_ascii_isxdigit(*scanner->at))
            return false;
        unit = unit << 4 | (gunichar)g_ascii_xdigit_value(*scanner->at++);
    }
    *out = unit;
    return true;
}

static bool take_code_point(JsonScanner *scanner, gunichar *out)
{
    gunichar high, low;
    if (!take(scanner, text_of("\\u")) || !take_hex(scanner, &high))
        return false;
    if (high < 0xD800 || high > 0xDFFF) {
        *out = high;
        return high != 0;
    }
    if (high >= 0xDC00 || !take(scanner, text_of("\\u")) || !take_hex(scanner, &low))
        return false;
    *out = 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
    return low >= 0xDC00 && low <= 0xDFFF;
}

static bool unescape(JsonScanner *scanner, Buffer *into, Error *err)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *backslash = scanner->at;
    const char *letter =
        backslash + 1 < scanner->end ? memchr(letters, backslash[1], sizeof letters - 1) : NULL;
    if (letter) {
        scanner->at += 2;
        return buffer_append(into, &meanings[letter - letters], 1, err);
    }
    gunichar character;
    if (!take_code_point(scanner, &character)) {
        scanner->at = backslash;
        return expected(scanner, "a valid escape (not \\u0000 or half a surrogate pair)", err);
    }
    char utf8[6];
    return buffer_append(into, utf8, (size_t)g_unichar_to_utf8(character, utf8), err);
}

/* Takes the bytes up to the next quote, backslash or control character. */
static inline bool take_run(JsonScanner *scanner, Text *run, Error *err)
{
    const char *start = scanner->at, *at = start;
    unsigned char seen = 0;
    for (; at < scanner->end; at++) {
        unsigned char c = (unsigned char)*at;
        if (c == '"' || c == '\\' || c < ' ')
            break;
        seen |= c;
    }
    *run = (Text){start, (size_t)(at - start)};
    if (seen >= 0x80 && !g_utf8_validate_len(start, run->length, &scanner->at))
        return expected(scanner, "text in UTF-8", err);
    scanner->at = at;
    return true;
}

/* A string without escapes is returned where it lies. */
static inline bool read_string(JsonScanner *scanner, Buffer *unescaped, Text *out, Error *err)
{
    scanner->at++;
    Text run;
    TRY(take_run(scanner, &run, err));
    if (scanner->at < scanner->end && *scanner->at == '\\') {
        unescaped->length = 0;
        TRY(buffer_append(unescaped, run.bytes, run.length, err));
        while (scanner->at < scanner->end && *scanner->at == '\\') {
            TRY(unescape(scanner, unescaped, err) && take_run(scanner, &run, err));
            TRY(buffer_append(unescaped, run.bytes, run.length, err));
        }
        run = buffer_text(unescaped);
    }
    if (scanner->at == scanner->end || *scanner->at != '"')
        return expected(scanner, "a closing quote (write a line break as \\n)", err);
    scanner->at++;
    *out = run;
    return true;
}

/* A whole number of this many digits is an exact double, as is each of these. */
enum { EXACT_DIGITS = 15 };
static const uint64_t powers_of_ten[EXACT_DIGITS + 1] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The number that eight digits spell, the first in the lowest byte: pairs, then fours, then all. */
static inline uint64_t join_digits(uint64_t bytes)
{
    bytes = (bytes * 10 + (bytes >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    bytes = (bytes * 100 + (bytes >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (bytes * 10000 + (bytes >> 32)) & UINT32_MAX;
}

/* Appends one or more digits to `digits`, which may overflow, and returns their end, or NULL. Eight
 * bytes are examined together, since a loop would mispredict where each number ends. */
__attribute__((always_inline)) static inline const char *
take_digits(const char *at, const char *end, uint64_t *digits)
{
    const char *start = at;
    for (size_t count = 8; count == 8; at += count) {
        uint64_t bytes = 0;
        if (G_LIKELY(end - at >= 8))
            memcpy(&bytes, at, 8);
        else
            memcpy(&bytes, at, (size_t)(end - at));
        /* Digits become 0 to 9, and adding 0x76 sets the top bit of any byte above that. */
        bytes ^= EACH_BYTE('0');
        uint64_t above_nine = (bytes | (bytes + EACH_BYTE(0x76))) & EACH_BYTE(0x80);
        count = above_nine ? (size_t)__builtin_ctzll(above_nine) / 8 : 8;
        if (count > 0)
            *digits = *digits * powers_of_ten[count] + join_digits(bytes << (64 - 8 * count));
    }
    return at > start ? at : NULL;
}

/* Parses a finite number that starts before `end`, and returns its end, or NULL. Short numbers are
 * most of a table, so they are converted in the pass that checks their syntax. */
__attribute__((always_inline)) static inline const char *take_number(const char *start,
                                                                     const char *end, double *out)
{
    const char *first = start + (*start == '-');
    uint64_t digits = 0;
    const char *point = first; /* the whole part is short, and its length easy to predict */
    for (; point < end && (unsigned)(*point - '0') <= 9; point++)
        digits = digits * 10 + (uint64_t)(*point - '0');
    const char *at = point;
    if (point == first || (point > first + 1 && *first == '0'))
        return NULL;
    if (at < end && *at == '.')
        at = take_digits(at + 1, end, &digits);

    bool is_short = at && at - first <= EXACT_DIGITS;
    if (at && at < end && (*at | 0x20) == 'e') {
        bool is_signed = at + 1 < end && (at[1] == '+' || at[1] == '-');
        at = take_digits(at + 1 + is_signed, end, &digits);
        is_short = false;
    }
    if (!is_short)
        return at && number_parse(start, (size_t)(at - start), out) ? at : NULL;

    /* Both operands are exact, so one division rounds rightly (Clinger, 1990). */
    static const double signs[] = {1, -1};
    int64_t divisor = (int64_t)powers_of_ten[at > point ? at - point - 1 : 0];
    *out = signs[first - start] * (double)(int64_t)digits / (double)divisor;
    return at;
}

/* take_plain_number may read this many bytes. */
enum { PLAIN_NUMBER_REACH = 32 };

static inline uint64_t word_at(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Sets the top bit of the first ASCII byte that is outside - . / and the digits. */
static inline uint64_t bytes_past_number(uint64_t word)
{
    return ~((word + EACH_BYTE(0x80 - '-')) ^ (word + EACH_BYTE(0x7f - '9'))) & EACH_BYTE(0x80);
}

/* Like take_number, but gives up on a number with an exponent, over 14 bytes or over eight
 * decimals. It finds the end first. The next number's start then waits for little else, and the
 * processor works on several numbers at once. */
__attribute__((always_inline)) static inline const char *take_plain_number(const char *start,
                                                                           double *out)
{
    static const double divisors[2][9] = {{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                          {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    uint64_t low = bytes_past_number(word_at(start));
    uint64_t high = bytes_past_number(word_at(start + 8)) | UINT64_C(1) << 63;
    uint64_t is_long = -(uint64_t)(low == 0);
    size_t length = (size_t)__builtin_ctzll(low | (high & is_long)) / 8 + (8 & is_long);
    const char *after = start + length;

    size_t negative = *start == '-';
    const char *first = start + negative, *point = first + 1;
    uint64_t digits = (uint64_t)(*first - '0');
    if (G_UNLIKELY(digits > 9 || length == 15 || (*after | 0x20) == 'e'))
        return NULL;
    for (; (unsigned)(*point - '0') <= 9 && digits > 0; point++)
        digits = digits * 10 + (uint64_t)(*point - '0');
    size_t decimals = 0;
    if (point != after) {
        decimals = (size_t)(after - point) - 1;
        if (G_UNLIKELY(*point != '.' || decimals - 1 >= 8))
            return NULL;
        uint64_t bytes = (word_at(point + 1) ^ EACH_BYTE('0')) << (64 - 8 * decimals);
        if (G_UNLIKELY((bytes | (bytes + EACH_BYTE(0x76))) & EACH_BYTE(0x80)))
            return NULL;
        digits = digits * powers_of_ten[decimals] + join_digits(bytes);
    }
    *out = (double)(int64_t)digits / divisors[negative][decimals];
    return after;
}

G_NO_INLINE static const char *take_any_number(const char *start, const char *end, double *out)
{
    return take_number(start, end, out);
}

/* Parses the number that is at `start`, or after one space there. Two bytes must be left. */
__attribute__((always_inline)) static inline const char *
take_spaced_number(const char *start, const char *end, double *out)
{
    const char *after = NULL;
    if (G_LIKELY(end - start > PLAIN_NUMBER_REACH))
        after = *start == ' ' ? take_plain_number(start + 1, out) : take_plain_number(start, out);
    return G_LIKELY(after) ? after : take_any_number(start + (*start == ' '), end, out);
}

static bool read_number(JsonScanner *scanner, JsonValue *out, Error *err)
{
    const char *after = take_number(scanner->at, scanner->end, &out->number);
    if (!after)
        return expected(scanner, "a number, such as -0.5, and below 1.8e308", err);
    out->type = JSON_NUMBER;
    out->text = (Text){scanner->at, (size_t)(after - scanner->at)};
    scanner->at = after;
    return true;
}

size_t json_take_numbers(JsonScanner *scanner, double *const *columns, size_t row)
{
    const char *at = scanner->at, *end = scanner->end;
    size_t count = 0;
    for (bool is_first = scanner->just_opened; columns[count] && end - at > 2; is_first = false) {
        if (!is_first && *at != ',')
            break;
        const char *after = take_spaced_number(at + !is_first, end, &columns[count][row]);
        if (!after)
            break;
        at = after;
        count++;
    }
    scanner->at = at;
    scanner->just_opened &= count == 0;
    return count;
}

bool json_take_number_member(JsonScanner *scanner, Text key, double *out)
{
    const char *at = scanner->at, *end = scanner->end;
    if ((size_t)(end - at) < key.length + strlen(", \"\":0}") ||
        (!scanner->just_opened && *at++ != ','))
        return false;
    if (*at != '"' && (*at++ != ' ' || *at != '"'))
        return false;
    at++;
    for (size_t i = 0; i < key.length; i++) {
        unsigned char c = (unsigned char)at[i];
        if (c != (unsigned char)key.bytes[i] || c < ' ' || c >= 0x80 || c == '"' || c == '\\')
            return false;
    }
    at += key.length;
    const char *after = at[0] == '"' && at[1] == ':' ? take_spaced_number(at + 2, end, out) : NULL;
    if (!after)
        return false;
    scanner->at = after;
    scanner->just_opened = false;
    return true;
}

static bool read_word(JsonScanner *scanner, const char *word, JsonType type, JsonValue *out,
                      Error *err)
{
    *out = (JsonValue){type, text_of(word), 0};
    return take(scanner, out->text) || expected(scanner, "a value", err);
}

static bool open_bracket(JsonScanner *scanner, JsonType type, JsonValue *out, Error *err)
{
    if (scanner->depth == JSON_MAX_DEPTH)
        return fail_at(err, ERR_TOO_LARGE, json_line(scanner), NULL,
                       "the JSON nests deeper than %d levels; flatten it", JSON_MAX_DEPTH);
    *out = (JsonValue){type, {scanner->at++, 1}, 0};
    scanner->depth++;
    scanner->just_opened = true;
    return true;
}

bool json_value(JsonScanner *scanner, JsonValue *out, Error *err)
{
    int first = peek(scanner);
    if ((unsigned)(first - '-') <= '9' - '-') /* one test for either sign, which is unpredictable */
        return read_number(scanner, out, err);
    switch (first) {
    case '"':
        *out = (JsonValue){.type = JSON_STRING};
        return read_string(scanner, &scanner->string, &out->text, err);
    case '[':
        return open_bracket(scanner, JSON_ARRAY, out, err);
    case '{':
        return open_bracket(scanner, JSON_OBJECT, out, err);
    case 'n':
        return read_word(scanner, "null", JSON_NULL, out, err);
    case 't':
        return read_word(scanner, "true", JSON_TRUE, out, err);
    case 'f':
        return read_word(scanner, "false", JSON_FALSE, out, err);
    default:
        return expected(scanner, "a value", err);
    }
}

static inline bool next_entry(JsonScanner *scanner, char closer, bool *more, Error *err)
{
    int c = peek(scanner);
    bool is_first = scanner->just_opened;
    scanner->just_opened = false;
    *more = c != closer;
    if (c == closer)
        scanner->depth--;
    else if (is_first)
        return true;
    else if (c != ',')
        return expected(scanner, closer == ']' ? "a comma or ]" : "a comma or }", err);
    scanner->at++;
    return true;
}

bool json_next_item(JsonScanner *scanner, bool *more, Error *err)
{
    return next_entry(scanner, ']', more, err);
}

bool json_next_member(JsonScanner *scanner, bool *more, Text *key, Error *err)
{
    TRY(next_entry(scanner, '}', more, err));
    if (!*more)
        return true;
    if (peek(scanner) != '"')
        return expected(scanner, "a key in double quotes", err);
    TRY(read_string(scanner, &scanner->key, key, err));
    if (peek(scanner) != ':')
        return expected(scanner, "a colon", err);
    scanner->at++;
    return true;
}

/* It recurses no deeper than JSON_MAX_DEPTH. */
bool json_skip(JsonScanner *scanner, JsonType type, Error *err)
{
    while (type == JSON_ARRAY || type == JSON_OBJECT) {
        bool more;
        Text key;
        JsonValue value;
        TRY(type == JSON_ARRAY ? json_next_item(scanner, &more, err)
                               : json_next_member(scanner, &more, &key, err));
        if (!more)
            break;
        TRY(json_value(scanner, &value, err) && json_skip(scanner, value.type, err));
    }
    return true;
}

bool json_at_end(JsonScanner *scanner)
{
    return peek(scanner) == END;
}

bool json_finish(JsonScanner *scanner, Error *err)
{
    return json_at_end(scanner) || expected(scanner, "nothing more", err);
}

void json_scanner_clear(JsonScanner *scanner)
{
    buffer_clear(&scanner->key);
    buffer_clear(&scanner->string);
}

bool json_check_object(Text text, Error *err)
{
    g_auto(JsonScanner) scanner = json_scanner(text);
    JsonValue value;
    TRY(json_value(&scanner, &value, err) && json_skip(&scanner, value.type, err));
    bool opens_well = text.bytes[0] == '{' && (text.bytes[1] == '"' || text.bytes[1] == '}');
    return (opens_well && scanner.at == scanner.end) ||
           fail(err, ERR_MALFORMED, NULL, "the text is not one JSON object");
}
