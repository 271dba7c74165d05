// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/check/memory.hpp"
#include "core/engine/task.hpp"

/// The data-race detector: vector clocks over the order that switch points, wakes and spawns give.
///
/// Every step on an object is ordered after the earlier steps on it, which is more order than the kernel promises,
/// so a race may take a few schedules to show but is never invented. It runs only while `Checkers::trace_order`.
namespace verbsim::check {

enum class Marking : std::uint8_t {
    plain,
    /// READ_ONCE, WRITE_ONCE or an atomic operation. Two of these do not race.
    marked,
    /// The freeing of the memory. Racing with it makes a switch point, which then shows the use after free.
    release,
};

struct TracedAccess {
    const void* address;
    std::size_t bytes;
    Access access;
    Marking marking;
    Call call;
};

/// Before each run. The detector's records are host memory, so that a run goes the same way with it and without.
void restart_races(bool detects);

/// These two do nothing unless the detector is running.
void trace_access(const TracedAccess& access);
void forget_accesses(const void* start, std::size_t bytes);
/// The task is ending.
void forget_task(const engine::Task& task);

/// A device's access, which `cause` has led to. It is marked, and orders like a step on the device and on
/// each word of a short entry.
void trace_dma(const void* address, std::size_t bytes, Access access, Call cause);

/// The run has reached new code, which the detector should see even if it was resting.
void note_news();

void order_step(engine::Task& task);
void order_handover(const engine::Task* from, engine::Task& to);

}  // namespace verbsim::check
