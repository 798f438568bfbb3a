#include "setting_kinds.h"

#include "fitd/base/log.h"
#include "fitd/base/number.h"
#include "fitd/math/isa.h"

#include <math.h>

enum { MAX_COUNT = 1000000000, MAX_SECONDS = 86400 };

const char *keep_string(Arena *arena, char *string)
{
    arena_adopt(arena, string, g_free);
    return string;
}

static bool read_string(const char *text, Arena *arena, void *value)
{
    *(const char **)value = keep_string(arena, g_strdup(text));
    return *text != '\0';
}

/* No shell expands the ~ in a file, or in --data-dir=~/models. */
static bool read_path(const char *text, Arena *arena, void *value)
{
    if (g_str_has_prefix(text, "~/"))
        text = keep_string(arena, g_build_filename(g_get_home_dir(), text + 1, NULL));
    return read_string(text, arena, value);
}

/* An empty name is refused, or an unset shell variable would turn off tokens or TLS. */
static bool read_file_name(const char *text, Arena *arena, void *value)
{
    *(const char **)value = NULL;
    return g_str_equal(text, "none") || read_path(text, arena, value);
}

/* A path may follow the host, for a proxy. A password is refused, since settings are not secret. */
static bool read_url(const char *text, Arena *arena, void *value)
{
    *(const char **)value = NULL;
    g_autoptr(GUri) url = g_uri_parse(text, G_URI_FLAGS_NONE, NULL);
    if (!url)
        return g_str_equal(text, "none");
    const char *scheme = g_uri_get_scheme(url), *host = g_uri_get_host(url);
    return (g_str_equal(scheme, "http") || g_str_equal(scheme, "https")) && host && *host &&
           !g_uri_get_userinfo(url) && !strpbrk(text, "?# ") && read_string(text, arena, value);
}

/* 0 is refused, since it could as well mean none. */
static bool read_all(const char *text, Arena *arena G_GNUC_UNUSED, void *value)
{
    *(size_t *)value = 0;
    return g_str_equal(text, "all");
}

static bool read_switch(const char *text, Arena *arena G_GNUC_UNUSED, void *value)
{
    static const char *const words[] = {"off", "on", "no", "yes", "false", "true", "0", "1"};
    g_autofree char *word = g_ascii_strdown(text, -1);
    size_t index = names_find((Names){words, G_N_ELEMENTS(words)}, word);
    if (index == NOT_FOUND)
        return false;
    *(bool *)value = index % 2 == 1;
    return true;
}

static bool read_size(const char *text, Arena *arena G_GNUC_UNUSED, void *value)
{
    static const char units[] = "KMGT";
    size_t digits = strspn(text, "0123456789.");
    double bytes;
    if (!number_parse(text, digits, &bytes))
        return false;
    const char *suffix = text + digits + strspn(text + digits, " ");
    const char *unit = *suffix ? strchr(units, g_ascii_toupper(*suffix)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        suffix += suffix[1] == 'i' ? 2 : 1;
    }
    if ((*suffix && g_ascii_strcasecmp(suffix, "B") != 0) || bytes < 1 ||
        bytes >= (double)(SIZE_MAX / 2))
        return false;
    *(size_t *)value = (size_t)bytes;
    return true;
}

static bool read_list(const char *text, Arena *arena, void *value)
{
    char **items = g_strsplit(text, ",", 0);
    size_t count = 0;
    for (char **item = items; *item; item++)
        if (*keep_string(arena, g_strstrip(*item)))
            items[count++] = *item;
    arena_adopt(arena, items, g_free);
    *(Names *)value = (Names){(const char *const *)items, count};
    return true;
}

static bool read_log_level(const char *text, Arena *arena G_GNUC_UNUSED, void *value)
{
    size_t level = names_find((Names){log_level_names, LOG_LEVELS}, text);
    *(LogLevel *)value = (LogLevel)level;
    return level != NOT_FOUND;
}

static bool read_simd(const char *text, Arena *arena G_GNUC_UNUSED, void *value)
{
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        bool named =
            g_str_equal(text, "auto") ? isa == isa_current() : g_str_equal(text, isa_name(isa));
        if (named && isa_supported(isa)) {
            *(Isa *)value = isa;
            return true;
        }
    }
    return false;
}

bool setting_read(const SettingKind *kind, const char *text, Arena *arena, void *value)
{
    guint64 count;
    if (kind->max == 0 || !g_ascii_string_to_unsigned(text, 10, 1, kind->max, &count, NULL))
        return kind->read && kind->read(text, arena, value);
    *(size_t *)value = count;
    return true;
}

const SettingKind KIND_ADDRESS = {"ADDRESS:PORT", "an address and a port", .read = read_string};
const SettingKind KIND_FOLDER = {"DIR", "a folder", .read = read_path};
const SettingKind KIND_FILE = {"FILE", "a file, or none", .read = read_file_name};
const SettingKind KIND_URL = {"URL", "http://HOST:PORT, https://HOST:PORT or none",
                              .read = read_url};
const SettingKind KIND_THREADS = {"N", "a whole number from 1 to 512", .max = MAX_THREADS};
const SettingKind KIND_COUNT = {"N", "a whole number from 1 to 1000000000", .max = MAX_COUNT};
const SettingKind KIND_SECONDS = {"SECONDS", "a whole number of seconds from 1 to 86400",
                                  .max = MAX_SECONDS};
const SettingKind KIND_COUNT_OR_ALL = {"N", "all, or a whole number from 1 to 1000000000", read_all,
                                       MAX_COUNT};
const SettingKind KIND_SWITCH = {"on|off", "on or off", .read = read_switch};
const SettingKind KIND_SIZE = {"SIZE", "a size such as 512M or 2G", .read = read_size};
const SettingKind KIND_LIST = {"A,B", "a list with commas", .read = read_list};
const SettingKind KIND_LEVEL = {"LEVEL", "error, warning, info or debug", .read = read_log_level};
const SettingKind KIND_SIMD = {"SET", "auto, portable, or avx2 or avx512 if the processor has it",
                               .read = read_simd};
