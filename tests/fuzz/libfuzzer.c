/* libFuzzer's entry points. FUZZ_TARGET names the target, and FUZZ_CORPUS a folder for the seeds
 * that it generates. */
#include "fuzz.h"

#include "fitd/math/blas.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t count, size_t room);

static const FuzzTarget *chosen;

static void save_seeds(const char *folder)
{
    g_autoptr(GPtrArray) seeds = fuzz_seeds(chosen);
    for (size_t i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%zu", folder, i);
        size_t size;
        const char *bytes = g_bytes_get_data(seeds->pdata[i], &size);
        require(g_file_set_contents(path, bytes, (gssize)size, NULL));
    }
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    Error err;
    require_ok(blas_init(&err));
    for (size_t i = 0; i < FUZZ_TARGETS; i++)
        if (g_strcmp0(fuzz_targets[i]->name, g_getenv("FUZZ_TARGET")) == 0)
            chosen = fuzz_targets[i];
    if (!chosen)
        g_error("FUZZ_TARGET must name a target");
    if (g_getenv("FUZZ_CORPUS"))
        save_seeds(g_getenv("FUZZ_CORPUS"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    fuzz_run(chosen, (Text){(const char *)bytes, count});
    return 0;
}

/* Even a target with a mutator of its own gets some blind changes, to test the framing. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t room, unsigned seed)
{
    enum { BLIND_ONE_IN = 8 };
    if (!chosen->mutate || seed % BLIND_ONE_IN == 0)
        return LLVMFuzzerMutate(bytes, count, room);
    return chosen->mutate(bytes, count, room, seed / BLIND_ONE_IN, LLVMFuzzerMutate);
}
