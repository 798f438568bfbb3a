#include "fitd/service/backup.h"

#include "fitd/store/backup.h"

bool backup_create(const char *data_dir, const char *destination, Error *err)
{
    g_autofree char *absolute = g_canonicalize_filename(destination, NULL);
    return store_backup(data_dir, absolute, err);
}
