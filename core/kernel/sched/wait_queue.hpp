// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/wait.h"
#include "core/base/call.hpp"

/// Wait queues for primitives that wait or wake on behalf of their caller.
namespace verbsim::kernel {

void init_queue(wait_queue_head& queue, const char* name, const lock_class_key* key, Call call);
void init_entry(wait_queue_entry& entry, unsigned flags, wait_queue_func_t function);
bool has_waiters(wait_queue_head& queue, Call call);

/// Queues the entry unless it is queued, and sets the task's state. Says whether it went into an empty queue.
bool prepare(wait_queue_head& queue, wait_queue_entry& entry, unsigned state, Call call);
void finish(wait_queue_head& queue, wait_queue_entry& entry, Call call);

/// Stops after `exclusive` exclusive waiters, or never for 0, and returns how many of those it woke.
int wake_queue(wait_queue_head& queue, unsigned states, int exclusive, void* key, Call call);

}  // namespace verbsim::kernel
