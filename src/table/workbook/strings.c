/* The text of cells. Most workbooks list each distinct string once, in a part that their sheets
 * share. */
#include "parts.h"

void string_element_start(StringRuns *runs, XmlReader *reader, const char *name)
{
    if (g_str_equal(name, "rPh"))
        runs->in_phonetic_run = true;
    else if (g_str_equal(name, "t") && !runs->in_phonetic_run)
        reader->text = &runs->text;
}

void string_element_end(StringRuns *runs, const char *name)
{
    if (runs->in_phonetic_run && g_str_equal(name, "rPh"))
        runs->in_phonetic_run = false;
}

/* Takes an escape such as _x000D_, which stands for one unit of UTF-16. */
static bool take_escape(Text *text, gunichar *unit)
{
    Text rest = *text;
    TRY(take_prefix(&rest, "_x") && rest.length > 4 && rest.bytes[4] == '_');
    *unit = 0;
    for (size_t i = 0; i < 4; i++) {
        TRY(g_ascii_isxdigit(rest.bytes[i]));
        *unit = *unit << 4 | (gunichar)g_ascii_xdigit_value(rest.bytes[i]);
    }
    *text = (Text){rest.bytes + 5, rest.length - 5};
    return true;
}

/* A NUL or half of a surrogate pair cannot be in a table, so its escape is left as it is. */
static bool take_escaped_character(Text *text, gunichar *character)
{
    Text rest = *text;
    gunichar low;
    TRY(take_escape(&rest, character));
    if (*character >> 10 == 0xD800 >> 10 && take_escape(&rest, &low) && low >> 10 == 0xDC00 >> 10)
        *character = 0x10000 + ((*character & 0x3FF) << 10 | (low & 0x3FF));
    TRY(*character != 0 && g_unichar_validate(*character));
    *text = rest;
    return true;
}

bool string_add(Workbook *book, Buffer *text, uint32_t *code, Error *err)
{
    Text rest = buffer_text(text);
    text->length = 0;
    while (rest.length > 0) {
        gunichar character;
        if (rest.bytes[0] == '_' && take_escaped_character(&rest, &character)) {
            text->length += (size_t)g_unichar_to_utf8(character, text->bytes + text->length);
        } else {
            text->bytes[text->length++] = *rest.bytes++;
            rest.length--;
        }
    }
    return dictionary_add(book->strings, buffer_text(text), code, err);
}

typedef struct {
    Workbook *book;
    StringRuns runs;
} SharedStrings;

static bool start_element(XmlReader *reader, const char *name,
                          const char **attributes G_GNUC_UNUSED, Error *err G_GNUC_UNUSED)
{
    SharedStrings *in = reader->context;
    string_element_start(&in->runs, reader, name);
    return true;
}

static bool end_element(XmlReader *reader, const char *name, Error *err)
{
    SharedStrings *in = reader->context;
    string_element_end(&in->runs, name);
    if (!g_str_equal(name, "si"))
        return true;
    uint32_t code;
    TRY(string_add(in->book, &in->runs.text, &code, err));
    in->runs.text.length = 0;
    return buffer_append(&in->book->shared_strings, &code, sizeof code, err);
}

bool shared_strings_read(Workbook *book, const char *part, Error *err)
{
    SharedStrings in = {.book = book};
    XmlReader reader = {.context = &in, .start = start_element, .end = end_element};
    bool read = package_parse(&book->package, part, reader, err);
    buffer_clear(&in.runs.text);
    return read;
}
