#include "settings.h"

#include "fitd/http/http.h"
#include "machine.h"
#include "setting_kinds.h"

#include <stdio.h>

enum { MAX_DEFAULT_HTTP_THREADS = 4, DEFAULT_MEMORY_PERCENT = 60 };

#define VARIABLE_PREFIX "FITD_"
#define CONFIG_VARIABLE VARIABLE_PREFIX "CONFIG"
#define CONFIG_GROUP "fitd"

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
    const SettingKind *kind;
    size_t offset;
    const char *initial;
    char *(*find_initial)(void); /* where the default is not a literal */
    const char *help;
} SettingSpec;

static const SettingSpec table[] = {
    {"listen", &KIND_ADDRESS, offsetof(DaemonSettings, listen), .initial = "127.0.0.1:8642",
     .help = "Address to serve; loopback only without tokens"},
    {"data-dir", &KIND_FOLDER, offsetof(DaemonSettings, data_dir), .find_initial = default_data_dir,
     .help = "Folder of the models and data sets"},
    {"threads", &KIND_THREADS, offsetof(DaemonSettings, threads), .find_initial = default_threads,
     .help = "Compute threads, shared by all jobs"},
    {"http-threads", &KIND_THREADS, offsetof(DaemonSettings, http_threads),
     .find_initial = default_http_threads, .help = "Threads that serve connections"},
    {"memory-limit", &KIND_SIZE, offsetof(DaemonSettings, memory_limit),
     .find_initial = default_memory_limit, .help = "Budget for uploads, jobs and loaded models"},
    {"max-body", &KIND_SIZE, offsetof(DaemonSettings, max_body), .initial = "2G",
     .help = "Largest request body, after decompression"},
    {"max-connections", &KIND_COUNT, offsetof(DaemonSettings, max_connections),
     .initial = G_STRINGIFY(HTTP_DEFAULT_MAX_CONNECTIONS),
     .help = "Connections that may be open at once"},
    {"client-timeout", &KIND_SECONDS, offsetof(DaemonSettings, client_timeout),
     .initial = G_STRINGIFY(HTTP_DEFAULT_CLIENT_TIMEOUT),
     .help = "Time that a client may stall for"},
    {"max-queued-jobs", &KIND_COUNT, offsetof(DaemonSettings, max_queued_jobs), .initial = "1024",
     .help = "Unfinished jobs that each caller may have"},
    {"keep-versions", &KIND_COUNT_OR_ALL, offsetof(DaemonSettings, keep_versions), .initial = "all",
     .help = "Versions to keep of each model"},
    {"keep-jobs", &KIND_COUNT_OR_ALL, offsetof(DaemonSettings, keep_jobs), .initial = "all",
     .help = "Finished jobs to keep"},
    {"token-file", &KIND_FILE, offsetof(DaemonSettings, token_file), .initial = "none",
     .help = "File of SCOPE TOKEN lines, read again on SIGHUP"},
    {"tls-cert", &KIND_FILE, offsetof(DaemonSettings, tls_cert), .initial = "none",
     .help = "PEM certificate chain, to serve HTTPS"},
    {"tls-key", &KIND_FILE, offsetof(DaemonSettings, tls_key), .initial = "none",
     .help = "PEM private key of the certificate"},
    {"cors-origins", &KIND_LIST, offsetof(DaemonSettings, cors_origins), .initial = "",
     .help = "Web origins whose pages may call the API"},
    {"allowed-hosts", &KIND_LIST, offsetof(DaemonSettings, allowed_hosts), .initial = "",
     .help = "Host names to answer to, besides localhost"},
    {"replica", &KIND_SWITCH, offsetof(DaemonSettings, replica), .initial = "off",
     .help = "Serve a followed copy of models.db, read-only"},
    {"primary-url", &KIND_URL, offsetof(DaemonSettings, primary_url), .initial = "none",
     .help = "Where a replica sends its log and drift counts"},
    {"primary-token-file", &KIND_FILE, offsetof(DaemonSettings, primary_token_file),
     .initial = "none", .help = "File of a replica's train token for the primary"},
    {"spool-limit", &KIND_SIZE, offsetof(DaemonSettings, spool_limit), .initial = "1G",
     .help = "Most that a replica keeps while it cannot send"},
    {"access-log", &KIND_SWITCH, offsetof(DaemonSettings, access_log), .initial = "off",
     .help = "Log a line for each call"},
    {"log-level", &KIND_LEVEL, offsetof(DaemonSettings, log_level), .initial = "info",
     .help = "One of error, warning, info, debug"},
    {"simd", &KIND_SIMD, offsetof(DaemonSettings, simd), .initial = "auto",
     .help = "Vector code: auto, portable, avx2 or avx512"},
};

enum { SETTING_COUNT = G_N_ELEMENTS(table) };

typedef struct {
    Arena *arena;
    DaemonSettings settings;
    const char *config_path;
    gboolean show_version;
    const char *initials[SETTING_COUNT];
    const char *flags[SETTING_COUNT];
    bool given[SETTING_COUNT];
} SettingsLoader;

static bool find_setting(const char *name, const char *source, size_t *out, Error *err)
{
    const char *items[SETTING_COUNT];
    for (size_t i = 0; i < SETTING_COUNT; i++)
        items[i] = table[i].name;
    Names names = {items, SETTING_COUNT};
    size_t index = names_find(names, name);
    if (index == NOT_FOUND) {
        g_autofree char *hint = names_hint(names, name);
        return fail(err, ERR_UNKNOWN_PARAMETER, name, "%s is not a setting that --help lists; %s",
                    source, hint);
    }
    *out = index;
    return true;
}

/* Sources are read in order of precedence, so the first value stays. */
static bool set(SettingsLoader *loader, const char *name, const char *text, const char *source,
                Error *err)
{
    size_t index;
    TRY(find_setting(name, source, &index, err));
    const SettingSpec *setting = &table[index];
    if (loader->given[index])
        return true;
    loader->given[index] = true;
    if (!setting_read(setting->kind, text, loader->arena,
                      (char *)&loader->settings + setting->offset))
        return fail(err, ERR_INVALID, name, "%s must be %s, not \"%s\"", source,
                    setting->kind->expected, text);
    return true;
}

/* Only a switch may come without a value. */
static gboolean note_flag(const char *flag, const char *text, void *context,
                          GError **error G_GNUC_UNUSED)
{
    SettingsLoader *loader = context;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (g_str_equal(table[i].name, flag + strlen("--")))
            loader->flags[i] = text ? keep_string(loader->arena, g_strdup(text)) : "on";
    return true;
}

/* GLib would print the help in the C locale's ASCII, with a ? for any other character. */
static void print_unconverted(const char *text)
{
    (void)fputs(text, stdout);
}

/* GLib would keep the last of two values, and a token would silently lack the first. */
static gboolean note_token_flag(const char *flag, const char *text, void *context, GError **error)
{
    SettingsLoader *loader = context;
    DaemonSettings *settings = &loader->settings;
    const char **option = g_str_equal(flag, "--name")     ? &settings->token_name
                          : g_str_equal(flag, "--models") ? &settings->token_patterns.models
                                                          : &settings->token_patterns.datasets;
    if (*option) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "%s is given twice", flag);
        return false;
    }
    *option = keep_string(loader->arena, g_strdup(text));
    return true;
}

#define TOKEN_FLAG(name, placeholder, help)                                                        \
    {                                                                                              \
        name, .flags = G_OPTION_FLAG_FILENAME, .arg = G_OPTION_ARG_CALLBACK,                       \
              .arg_data = note_token_flag, .description = (help), .arg_description = (placeholder) \
    }

static GOptionContext *describe_flags(SettingsLoader *loader, char **config)
{
    /* Values are taken as file names, which GLib leaves as they are whatever the locale. */
    GOptionEntry entries[SETTING_COUNT + 6] = {
        [SETTING_COUNT] = {"config", .arg = G_OPTION_ARG_FILENAME, .arg_data = config,
                           .description = "File of NAME = VALUE lines", .arg_description = "FILE"},
        {"version", .arg_data = &loader->show_version, .description = "Print the version"},
        TOKEN_FLAG("name", "NAME", "With token: the caller's name, for logs and history"),
        TOKEN_FLAG("models", "GLOBS", "With token: the models that it may see"),
        TOKEN_FLAG("datasets", "GLOBS", "With token: the data sets that it may see"),
    };
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *initial = loader->initials[i];
        char *help = g_strdup_printf("%s (%s)", table[i].help, *initial ? initial : "none");
        int optional = table[i].kind == &KIND_SWITCH ? G_OPTION_FLAG_OPTIONAL_ARG : 0;
        entries[i] = (GOptionEntry){table[i].name,
                                    .flags = G_OPTION_FLAG_FILENAME | optional,
                                    .arg = G_OPTION_ARG_CALLBACK,
                                    .arg_data = note_flag,
                                    .description = keep_string(loader->arena, help),
                                    .arg_description = table[i].kind->placeholder};
    }
    GOptionContext *context = g_option_context_new("[COMMAND]");
    g_option_context_set_summary(
        context, "Trains and serves machine-learning models over HTTP.\n\n"
                 "Commands:\n"
                 "  token SCOPE   Print a line for the token file: predict, read, train or admin\n"
                 "  backup DIR    Copy the data folder to DIR, even while a daemon uses it\n"
                 "  check DIR     Look for damage in a data folder or a backup, changing nothing");
    g_option_context_set_description(
        context, "Each setting can also be a variable, such as FITD_DATA_DIR, or a line in the\n"
                 "--config file. A flag overrides a variable, which overrides the file.");
    g_option_context_set_main_group(context, g_option_group_new(NULL, NULL, NULL, loader, NULL));
    g_option_context_add_main_entries(context, entries, NULL);
    return context;
}

static bool read_command(SettingsLoader *loader, char **words, Error *err)
{
    static const struct {
        const char *name, *operand;
        Command command;
    } commands[] = {
        {"token", "SCOPE", COMMAND_TOKEN},
        {"backup", "DIR", COMMAND_BACKUP},
        {"check", "DIR", COMMAND_CHECK},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!g_str_equal(words[0], commands[i].name))
            continue;
        if (g_strv_length(words) != 2 || !*words[1])
            return fail(err, ERR_MALFORMED, NULL, "write the command as: fitd %s %s",
                        commands[i].name, commands[i].operand);
        loader->settings.command = commands[i].command;
        loader->settings.operand = keep_string(loader->arena, g_strdup(words[1]));
        return true;
    }
    return fail(err, ERR_MALFORMED, NULL, "\"%s\" is not a flag or a command; --help lists them",
                words[0]);
}

static bool read_flags(SettingsLoader *loader, char **arguments, Error *err)
{
    char *config = NULL;
    g_autoptr(GOptionContext) context = describe_flags(loader, &config);
    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    g_set_print_handler(print_unconverted);
    if (!g_option_context_parse_strv(context, &rest, &error))
        return fail(err, ERR_MALFORMED, NULL, "%s; --help lists the settings", error->message);
    if (config)
        loader->config_path = keep_string(loader->arena, config);
    if (rest[0] && rest[1])
        TRY(read_command(loader, rest + 1, err));
    const DaemonSettings *settings = &loader->settings;
    if (settings->command != COMMAND_TOKEN &&
        (settings->token_name || !patterns_allow_all(settings->token_patterns)))
        return fail(err, ERR_MALFORMED, NULL,
                    "--name, --models and --datasets belong to the command: fitd token SCOPE");
    if (loader->show_version)
        loader->settings.command = COMMAND_VERSION;

    for (size_t i = 0; i < SETTING_COUNT; i++) {
        g_autofree char *flag = g_strconcat("--", table[i].name, NULL);
        if (loader->flags[i])
            TRY(set(loader, table[i].name, loader->flags[i], flag, err));
    }
    return true;
}

/* Kubernetes tells every pod where each service is, in variables that start with the service's
 * name, such as fitd or fitd-replica. Someone's own FITD_PORT=9000 is not one of them. */
static bool is_service_link(const char *entry)
{
    return g_regex_match_simple("^\\w+_(SERVICE_HOST=|SERVICE_PORT(_\\w+)?=|PORT=(tcp|udp|sctp)://|"
                                "PORT_\\d+_(TCP|UDP|SCTP)(_ADDR|_PORT|_PROTO)?=)",
                                entry, G_REGEX_RAW, 0);
}

static bool read_variables(SettingsLoader *loader, char **environment, Error *err)
{
    if (!loader->config_path)
        loader->config_path = g_environ_getenv(environment, CONFIG_VARIABLE);
    for (char **entry = environment; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || !g_str_has_prefix(*entry, VARIABLE_PREFIX) || is_service_link(*entry))
            continue;
        g_autofree char *variable = g_strndup(*entry, (size_t)(equals - *entry));
        g_autofree char *name = g_ascii_strdown(variable + strlen(VARIABLE_PREFIX), -1);
        if (!g_str_equal(variable, CONFIG_VARIABLE))
            TRY(set(loader, g_strdelimit(name, "_", '-'), equals + 1, variable, err));
    }
    return true;
}

/* GLib wants the [fitd] heading and no byte order mark, but people's files come either way. */
static bool load_key_file(GKeyFile *file, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    TRY(g_file_get_contents(path, &text, &size, error));
    if (strlen(text) != size) {
        g_set_error_literal(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_UNKNOWN_ENCODING,
                            "it is not plain text; save it as UTF-8");
        return false;
    }
    g_autofree char *headed =
        g_strconcat("[" CONFIG_GROUP "]\n", text_without_bom(text_of(text)).bytes, NULL);
    /* Without the flag, GLib would silently drop NAME[x] = VALUE as a translation. */
    return g_key_file_load_from_data(file, headed, strlen(headed), G_KEY_FILE_KEEP_TRANSLATIONS,
                                     error);
}

/* GLib keeps quotes and trailing comments as part of a value. In data-dir they would name a new,
 * empty folder, and the models would seem lost. */
static bool has_quotes_or_comment(const char *value)
{
    for (const char *at = value; *at; at++)
        if ((*at == '#' || *at == ';') && (at == value || g_ascii_isspace(at[-1])))
            return true;
    return *value == '"' || *value == '\'';
}

static bool read_file(SettingsLoader *loader, const char *path, Error *err)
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
        if (has_quotes_or_comment(text))
            return fail(err, ERR_MALFORMED, *key,
                        "%s has quotes or a comment; write the value alone, and comments on lines "
                        "of their own",
                        source);
        TRY(set(loader, *key, g_strchomp(text), source, err));
    }
    return true;
}

bool settings_load(char **arguments, char **environment, Arena *arena, DaemonSettings *out,
                   Error *err)
{
    SettingsLoader loader = {.arena = arena};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        loader.initials[i] =
            table[i].initial ? table[i].initial : keep_string(arena, table[i].find_initial());
    TRY(read_flags(&loader, arguments, err));
    Command command = loader.settings.command;
    if (command == COMMAND_VERSION || command == COMMAND_TOKEN) {
        *out = (DaemonSettings){.command = command,
                                .operand = loader.settings.operand,
                                .token_name = loader.settings.token_name,
                                .token_patterns = loader.settings.token_patterns};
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
