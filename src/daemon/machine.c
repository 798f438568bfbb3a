#include "machine.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

/* Reads the number at this index among a file's words. No limit (no file, "max" or -1) gives
 * infinity. */
static double read_limit(const char *folder, const char *name, unsigned index)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INFINITY;
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    double limit = index < g_strv_length(words) ? g_ascii_strtod(words[index], NULL) : 0;
    return limit > 0 ? limit : INFINITY;
}

/* These two read the files of both cgroup v2 and v1. Absent files give a ratio of NaN, which
 * fmin ignores. */
static double memory_limit_in(const char *folder)
{
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

static double core_limit_in(const char *folder)
{
    return fmin(read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1),
                read_limit(folder, "cpu.cfs_quota_us", 0) /
                    read_limit(folder, "cpu.cfs_period_us", 0));
}

/* Lowers `limit` to the limits of the process's groups and of all their ancestors. */
static double apply_cgroup_limits(double limit, double (*limit_in)(const char *folder))
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
        return limit;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* ID:CONTROLLERS:PATH */
        if (g_strv_length(fields) < 3)
            continue;
        for (char *end = strchr(fields[2], '\0'); end; end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_autofree char *folder = g_strconcat("/sys/fs/cgroup/", fields[1], fields[2], NULL);
            limit = fmin(limit, limit_in(folder));
        }
    }
    return limit;
}

size_t machine_cores(void)
{
    cpu_set_t allowed;
    double cores = g_get_num_processors();
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
    return (size_t)ceil(apply_cgroup_limits(cores, core_limit_in));
}

size_t machine_memory(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)apply_cgroup_limits(physical, memory_limit_in);
}
