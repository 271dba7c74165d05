// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/call.hpp"
#include "core/base/kind.hpp"

namespace verbsim {

/// One thing that a task did, as a cell of the report's CPU columns.
struct Moment {
    Origin origin;
    /// Its column. Moments are listed in the order in which they happen.
    unsigned cpu = 0;
    /// A lock's class name. Left empty, the report names `object` by its symbol.
    std::string object_name = {};
    const void* object = nullptr;
    /// Position, in the same list, of the moment that this one waits for.
    std::optional<std::size_t> waits_for = {};
    /// It waits only because that moment is ahead of it in the queue.
    bool behind = false;
    std::string remark = {};
};

/// A sentence and the place that it speaks of.
struct Evidence {
    std::string text;
    Origin origin;
    /// The whole stack matters, not only the line.
    bool with_stack = true;
    /// Named in the report, by its symbol, where `text` has "{}".
    const void* object = nullptr;
};

/// What a checker found. It is host memory: build it and report it without reaching a switch point.
struct Finding {
    Kind kind;
    /// One plain sentence or two that say what is wrong.
    std::string summary;
    /// Class names, as the kernel prints them.
    std::vector<std::string> locks = {};
    /// The operation at fault.
    Origin origin = {};
    /// The return addresses beyond `origin`, innermost first, if that is the call in progress when it is reported,
    /// or what made a leak.
    std::vector<Site> callers = {};
    /// The return addresses of all other calls in progress then, and of those that queued the work in progress.
    std::vector<Site> concurrent_calls = {};
    std::vector<Evidence> evidence = {};
    std::vector<Moment> moments = {};
    std::string advice = {};
    /// Further sites that set this finding apart from others of its kind, locks and origin.
    std::vector<Site> other_sites = {};
    /// Sets apart the different warnings that one call can give.
    unsigned variant = 0;
    /// Sets apart the ways to one call, which a report shows as one, and a suppression may not.
    std::uint64_t path = 0;
    /// The memory concerned, for picking the steps that matter.
    const void* object = nullptr;
    std::size_t object_bytes = 0;
    /// An earlier finding of the same run from which this one follows.
    std::optional<int> cause = {};
    /// For a warning that predicts a hang: where the locks of the cycle are taken first, and where second.
    std::vector<Site> hold_sites = {};
    std::vector<Site> want_sites = {};
    /// For a hang: those of `locks` that a stuck task waits for.
    std::vector<std::string> awaited_locks = {};
};

}  // namespace verbsim
