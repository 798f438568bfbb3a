#include "machine.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

/* The number in this place among a file's words. No limit (no file, "max" or -1) is infinity. */
static double read_limit(const char *folder, const char *name, unsigned place)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return INFINITY;
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    double limit = place < g_strv_length(words) ? g_ascii_strtod(words[place], NULL) : 0;
    return limit > 0 ? limit : INFINITY;
}

/* Each reads the files of both cgroup v2 and v1. fmin passes over the NaN of an absent pair. */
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

/* Lowers `least` to the limits of the process's groups and of all their ancestors. */
static double within_groups(double least, double (*limit_in)(const char *folder))
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
        return least;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* ID:CONTROLLERS:PATH */
        if (g_strv_length(fields) < 3)
            continue;
        for (char *end = strchr(fields[2], '\0'); end; end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_autofree char *folder = g_strconcat("/sys/fs/cgroup/", fields[1], fields[2], NULL);
            least = fmin(least, limit_in(folder));
        }
    }
    return least;
}

size_t machine_cores(void)
{
    cpu_set_t allowed;
    double cores = g_get_num_processors();
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
    return (size_t)ceil(within_groups(cores, core_limit_in));
}

size_t machine_memory(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)within_groups(physical, memory_limit_in);
}
