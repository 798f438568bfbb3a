#pragma once

#include "call.h"

/* Queues the call's reply, or the error form if it failed. The call must outlive the sending. */
enum MHD_Result reply_send(Call *call);
