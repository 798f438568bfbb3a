#include "exposition.h"

#include "fitd/base/number.h"

#include <math.h>

void expose_family(Exposition *out, const char *name, const char *type, const char *help)
{
    out->family = name;
    out->failed |=
        !buffer_printf(out->text, out->err, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void append_label(GString *line, const char *name, const char *value)
{
    g_string_append_printf(line, "%s=\"", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            g_string_append_c(line, '\\');
        g_string_append_c(line, *value == '\n' ? 'n' : *value);
    }
    g_string_append_c(line, '"');
}

static bool is_visible(NamePatterns patterns, const char *const *labels)
{
    bool has_name = false;
    for (size_t i = 0; labels && labels[i]; i += 2) {
        bool is_model = g_str_equal(labels[i], "model");
        if (!is_model && !g_str_equal(labels[i], "dataset"))
            continue;
        if (!(is_model ? patterns_allow_model : patterns_allow_dataset)(patterns, labels[i + 1]))
            return false;
        has_name = true;
    }
    return has_name || patterns_allow_all(patterns);
}

void expose_sample(Exposition *out, const char *suffix, const char *const *labels, double value)
{
    if (!isfinite(value) || !is_visible(out->patterns, labels))
        return;
    g_autoptr(GString) braces = g_string_new(NULL);
    for (size_t i = 0; labels && labels[i]; i += 2) {
        g_string_append_c(braces, i == 0 ? '{' : ',');
        append_label(braces, labels[i], labels[i + 1]);
    }
    char number[NUMBER_TEXT_SIZE];
    number_format(value, number);
    out->failed |= !buffer_printf(out->text, out->err, "%s%s%s%s %s\n", out->family, suffix,
                                  braces->str, labels ? "}" : "", number);
}

void expose_gauge(Exposition *out, const char *name, const char *help, double value)
{
    expose_family(out, name, "gauge", help);
    expose_sample(out, "", NULL, value);
}
