#include "tls.h"

/* GnuTLS would also accept TLS 1.0 and 1.1. */
static char priorities[] = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

static bool read_pem(const char *setting, const char *path, char **out, Error *err)
{
    if (!path)
        return fail(err, ERR_INVALID, setting, "TLS needs both tls-cert and tls-key; set %s too",
                    setting);
    g_autoptr(GError) cause = NULL;
    return g_file_get_contents(path, out, NULL, &cause) ||
           fail(err, ERR_INVALID, setting, "cannot read %s: %s", setting, cause->message);
}

bool tls_init(Tls *tls, const char *cert_path, const char *key_path, Error *err)
{
    if (!cert_path && !key_path)
        return true;
    TRY(read_pem("tls-cert", cert_path, &tls->cert, err));
    TRY(read_pem("tls-key", key_path, &tls->key, err));
    tls->flags = MHD_USE_TLS;
    tls->options[0] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_CERT, 0, tls->cert};
    tls->options[1] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_KEY, 0, tls->key};
    tls->options[2] = (struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0, priorities};
    return true;
}

void tls_clear(Tls *tls)
{
    g_free(tls->cert);
    g_free(tls->key);
}
