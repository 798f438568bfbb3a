#include "settings.h"

#include "fitd/base/number.h"
#include "machine.h"

#include <math.h>

enum { MAX_THREADS = 1024, MAX_DEFAULT_HTTP_THREADS = 4, DEFAULT_MEMORY_PERCENT = 60 };

#define VARIABLE_PREFIX "FITD_"
#define CONFIG_VARIABLE VARIABLE_PREFIX "CONFIG"
#define CONFIG_GROUP "fitd"

/* A reader stores a value, or returns false if the text does not spell one. */
typedef struct {
    const char *placeholder;
    const char *expected;
    bool (*read)(const char *text, Arena *arena, void *value);
} Kind;

static const char *keep(Arena *arena, char *string)
{
    arena_adopt(arena, string, g_free);
    return string;
}

static bool read_string(const char *text, Arena *arena, void *value)
{
    *(const char **)value = keep(arena, g_strdup(text));
    return *text != '\0';
}

/* No shell expands the ~ in a file, or in --data-dir=~/models. */
static bool read_path(const char *text, Arena *arena, void *value)
{
    if (g_str_has_prefix(text, "~/"))
        text = keep(arena, g_build_filename(g_get_home_dir(), text + 1, NULL));
    return read_string(text, arena, value);
}

static bool read_threads(const char *text, Arena *arena G_GNUC_UNUSED, void *value)
{
    guint64 count;
    TRY(g_ascii_string_to_unsigned(text, 10, 1, MAX_THREADS, &count, NULL));
    *(size_t *)value = count;
    return true;
}

static bool read_size(const char *text, Arena *arena G_GNUC_UNUSED, void *value)
{
    static const char units[] = "KMGT";
    size_t digits = strspn(text, "0123456789.");
    double bytes;
    TRY(number_parse(text, digits, &bytes));
    const char *suffix = text + digits + strspn(text + digits, " ");
    const char *unit = *suffix ? strchr(units, g_ascii_toupper(*suffix)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        suffix += suffix[1] == 'i' ? 2 : 1;
    }
    TRY(!*suffix || g_ascii_strcasecmp(suffix, "B") == 0);
    TRY(bytes >= 1 && bytes < (double)(SIZE_MAX / 2));
    *(size_t *)value = (size_t)bytes;
    return true;
}

static bool read_list(const char *text, Arena *arena, void *value)
{
    char **items = g_strsplit(text, ",", 0);
    size_t count = 0;
    for (char **item = items; *item; item++)
        if (*keep(arena, g_strstrip(*item)))
            items[count++] = *item;
    arena_adopt(arena, items, g_free);
    *(Names *)value = (Names){(const char *const *)items, count};
    return true;
}

static bool read_log_level(const char *text, Arena *arena G_GNUC_UNUSED, void *value)
{
    static const char *const levels[] = {[LOG_ERROR] = "error",
                                         [LOG_WARNING] = "warning",
                                         [LOG_INFO] = "info",
                                         [LOG_DEBUG] = "debug"};
    size_t level = names_find((Names){levels, G_N_ELEMENTS(levels)}, text);
    TRY(level != NOT_FOUND);
    *(LogLevel *)value = (LogLevel)level;
    return true;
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

static const Kind ADDRESS = {"ADDRESS:PORT", "an address and a port", read_string};
static const Kind FOLDER = {"DIR", "a folder", read_path};
static const Kind THREADS = {"N", "a whole number from 1 to 1024", read_threads};
static const Kind SIZE = {"SIZE", "a size such as 512M or 2G", read_size};
static const Kind LIST = {"A,B", "a list with commas", read_list};
static const Kind LEVEL = {"LEVEL", "error, warning, info or debug", read_log_level};
static const Kind SIMD = {"SET", "auto, portable, or avx2 or avx512 if the processor has it",
                          read_simd};

static char *default_data_dir(void)
{
    const char *state = g_getenv("STATE_DIRECTORY");
    if (state && *state)
        return g_strndup(state, strcspn(state, ":"));
    return g_build_filename(g_get_user_data_dir(), "fitd", NULL);
}

static char *default_threads(void)
{
    size_t cores = machine_cores();
    return g_strdup_printf("%zu", MIN(cores, MAX_THREADS));
}

static char *default_http_threads(void)
{
    size_t cores = machine_cores();
    return g_strdup_printf("%zu", MIN(cores, MAX_DEFAULT_HTTP_THREADS));
}

static char *default_memory_limit(void)
{
    return g_strdup_printf("%zuM", machine_memory() / 100 * DEFAULT_MEMORY_PERCENT >> 20);
}

typedef struct {
    const char *name;
    const Kind *kind;
    size_t offset;
    const char *initial;
    char *(*find_initial)(void); /* where the default depends on the machine */
    const char *help;
} Setting;

static const Setting table[] = {
    {"listen", &ADDRESS, offsetof(Settings, listen), .initial = "127.0.0.1:8642",
     .help = "Loopback address to serve; port 0 picks a free one"},
    {"data-dir", &FOLDER, offsetof(Settings, data_dir), .find_initial = default_data_dir,
     .help = "Folder of the models and data sets"},
    {"threads", &THREADS, offsetof(Settings, threads), .find_initial = default_threads,
     .help = "Compute threads, shared by all jobs"},
    {"http-threads", &THREADS, offsetof(Settings, http_threads),
     .find_initial = default_http_threads, .help = "Threads that serve connections"},
    {"memory-limit", &SIZE, offsetof(Settings, memory_limit), .find_initial = default_memory_limit,
     .help = "Budget for uploads, jobs and loaded models"},
    {"max-body", &SIZE, offsetof(Settings, max_body), .initial = "2G",
     .help = "Largest request body, after decompression"},
    {"cors-origins", &LIST, offsetof(Settings, cors_origins), .initial = "",
     .help = "Web origins whose pages may call the API"},
    {"allowed-hosts", &LIST, offsetof(Settings, allowed_hosts), .initial = "",
     .help = "Host names to answer to, besides localhost"},
    {"log-level", &LEVEL, offsetof(Settings, log_level), .initial = "info",
     .help = "One of error, warning, info, debug"},
    {"simd", &SIMD, offsetof(Settings, simd), .initial = "auto",
     .help = "Vector code: auto, portable, avx2 or avx512"},
};

enum { SETTING_COUNT = G_N_ELEMENTS(table) };

typedef struct {
    Arena *arena;
    Settings settings;
    const char *config_path;
    gboolean show_version;
    const char *initials[SETTING_COUNT];
    bool given[SETTING_COUNT];
} Loader;

static bool find_setting(const char *name, const char *source, size_t *out, Error *err)
{
    const char *items[SETTING_COUNT];
    for (size_t i = 0; i < SETTING_COUNT; i++)
        items[i] = table[i].name;
    Names names = {items, SETTING_COUNT};
    size_t index = names_find(names, name);
    if (index == NOT_FOUND)
        return fail(err, ERR_UNKNOWN_PARAMETER, name,
                    "%s is not a setting; the nearest is %s, and --help lists them all", source,
                    names_nearest(names, name));
    *out = index;
    return true;
}

/* Sources are read in order of precedence, so the first value stays. */
static bool set(Loader *loader, const char *name, const char *text, const char *source, Error *err)
{
    size_t index;
    TRY(find_setting(name, source, &index, err));
    const Setting *setting = &table[index];
    if (loader->given[index])
        return true;
    loader->given[index] = true;
    if (!setting->kind->read(text, loader->arena, (char *)&loader->settings + setting->offset))
        return fail(err, ERR_INVALID, name, "%s must be %s, not \"%s\"", source,
                    setting->kind->expected, text);
    return true;
}

static GOptionContext *describe_flags(Loader *loader, char *values[SETTING_COUNT], char **config)
{
    /* Values are taken as file names, which GLib leaves as they are whatever the locale. */
    GOptionEntry entries[SETTING_COUNT + 3] = {
        [SETTING_COUNT] = {"config", .arg = G_OPTION_ARG_FILENAME, .arg_data = config,
                           .description = "File of NAME = VALUE lines", .arg_description = "FILE"},
        {"version", .arg_data = &loader->show_version, .description = "Print the version"},
    };
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *initial = loader->initials[i];
        char *help = g_strdup_printf("%s (%s)", table[i].help, *initial ? initial : "none");
        entries[i] =
            (GOptionEntry){table[i].name, .arg = G_OPTION_ARG_FILENAME, .arg_data = &values[i],
                           .description = keep(loader->arena, help),
                           .arg_description = table[i].kind->placeholder};
    }
    GOptionContext *context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Trains and serves machine-learning models over HTTP.");
    g_option_context_set_description(
        context, "Each setting can also be a variable, such as FITD_DATA_DIR, or a line in the\n"
                 "--config file. A flag overrides a variable, which overrides the file.");
    g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

static bool read_flags(Loader *loader, char **arguments, Error *err)
{
    char *values[SETTING_COUNT] = {0}, *config = NULL;
    g_autoptr(GOptionContext) context = describe_flags(loader, values, &config);
    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &rest, &error))
        return fail(err, ERR_MALFORMED, NULL, "%s; --help lists the settings", error->message);
    if (config)
        loader->config_path = keep(loader->arena, config);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        arena_adopt(loader->arena, values[i], g_free);
    if (rest[0] && rest[1])
        return fail(err, ERR_MALFORMED, NULL, "\"%s\" is not a flag; --help lists the settings",
                    rest[1]);

    for (size_t i = 0; i < SETTING_COUNT; i++) {
        g_autofree char *flag = g_strconcat("--", table[i].name, NULL);
        if (values[i])
            TRY(set(loader, table[i].name, values[i], flag, err));
    }
    return true;
}

static bool read_variables(Loader *loader, char **environment, Error *err)
{
    if (!loader->config_path)
        loader->config_path = g_environ_getenv(environment, CONFIG_VARIABLE);
    for (char **entry = environment; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || !g_str_has_prefix(*entry, VARIABLE_PREFIX))
            continue;
        g_autofree char *variable = g_strndup(*entry, (size_t)(equals - *entry));
        g_autofree char *name = g_ascii_strdown(variable + strlen(VARIABLE_PREFIX), -1);
        if (!g_str_equal(variable, CONFIG_VARIABLE))
            TRY(set(loader, g_strdelimit(name, "_", '-'), equals + 1, variable, err));
    }
    return true;
}

/* The [fitd] heading and a byte order mark are optional, though GLib wants one and not the other.
 */
static bool load_key_file(GKeyFile *file, const char *path, GError **error)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    g_autofree char *text = NULL;
    TRY(g_file_get_contents(path, &text, NULL, error));
    size_t skipped = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    g_autofree char *headed = g_strconcat("[" CONFIG_GROUP "]\n", text + skipped, NULL);
    return g_key_file_load_from_data(file, headed, strlen(headed), G_KEY_FILE_NONE, error);
}

static bool read_file(Loader *loader, const char *path, Error *err)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (!load_key_file(file, path, &error))
        return fail(err, ERR_MALFORMED, "config", "cannot read the settings in %s: %s", path,
                    error->message);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    if (groups[1])
        return fail(err, ERR_MALFORMED, "config",
                    "%s has a section [%s]; the only one is [" CONFIG_GROUP "]", path, groups[1]);

    g_auto(GStrv) keys = g_key_file_get_keys(file, CONFIG_GROUP, NULL, NULL);
    for (char **key = keys; *key; key++) {
        g_autofree char *source = g_strdup_printf("%s in %s", *key, path);
        g_autofree char *text = g_key_file_get_value(file, CONFIG_GROUP, *key, NULL);
        /* Either would become part of a folder's name, and the models would seem to be lost. */
        if (text[0] == '"' || text[0] == '\'' || strstr(text, " #"))
            return fail(err, ERR_MALFORMED, *key,
                        "%s has quotes or a comment; write the value alone, and comments on lines "
                        "of their own",
                        source);
        TRY(set(loader, *key, g_strchomp(text), source, err));
    }
    return true;
}

bool settings_load(char **arguments, char **environment, Arena *arena, Settings *out, Error *err)
{
    Loader loader = {.arena = arena};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        loader.initials[i] =
            table[i].initial ? table[i].initial : keep(arena, table[i].find_initial());
    TRY(read_flags(&loader, arguments, err));
    if (loader.show_version) {
        *out = (Settings){.show_version = true};
        return true;
    }
    TRY(read_variables(&loader, environment, err));
    if (loader.config_path)
        TRY(read_file(&loader, loader.config_path, err));
    for (size_t i = 0; i < SETTING_COUNT; i++)
        TRY(set(&loader, table[i].name, loader.initials[i], table[i].name, err));
    *out = loader.settings;
    return true;
}
