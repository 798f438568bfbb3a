/* Who made a change, and why, as a model's history records it. */
#pragma once

/* Either member may be NULL. */
typedef struct {
    const char *caller, *reason;
} Attribution;
