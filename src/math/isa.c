#include "fitd/math/isa.h"

static Isa current;

const char *isa_name(Isa isa)
{
    static const char *const names[ISA_COUNT] = {"portable", "avx2", "avx512"};
    return names[isa];
}

/* These are the features that the Makefile compiles each set with. */
bool isa_supported(Isa isa)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    if (isa == ISA_AVX2)
        return avx2;
    if (isa == ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
    return isa == ISA_PORTABLE;
}

__attribute__((constructor)) static void select_best(void)
{
    for (Isa isa = ISA_PORTABLE; isa < ISA_COUNT; isa++)
        if (isa_supported(isa))
            current = isa;
}

Isa isa_current(void)
{
    return current;
}

void isa_select(Isa isa)
{
    current = isa;
}
