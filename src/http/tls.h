/* The certificate and key, as libmicrohttpd takes them. */
#pragma once

#include "fitd/base/error.h"

#include <microhttpd.h>

typedef struct {
    char *cert, *key; /* PEM text; NULL without TLS */
    unsigned flags;
    struct MHD_OptionItem options[4]; /* up to MHD_OPTION_END, which is zero */
} Tls;

/* Start from {0}, and clear it even after a failure. Two NULL paths mean no TLS. */
bool tls_init(Tls *tls, const char *cert_path, const char *key_path, Error *err);
void tls_clear(Tls *tls);
