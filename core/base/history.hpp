// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/base/call.hpp"
#include "core/base/machine.hpp"

namespace verbsim {

/// What a recorded run keeps for its reports: the steps, the stacks and the tasks' names. It is host memory, and
/// simulated code never reads it, so a run goes the same way with and without it.
class History {
public:
    enum class Scope : std::uint8_t {
        /// A run in the deterministic engine, of which everything is kept.
        schedule,
        /// What comes before the snapshot. It has only stacks and names.
        boot,
        /// A run on real threads. It has only names, and the stacks that are worth their time.
        threads,
    };

    /// The stacks and names of `boot`, which must not change any more, are this history's too.
    explicit History(Scope scope = Scope::schedule, std::shared_ptr<const History> boot = nullptr);
    [[nodiscard]] Scope scope() const { return scope_; }

    struct Event {
        Origin origin;
        const void* object;
    };

    /// A change in what a task holds or waits for. Only pictures need these.
    struct Mark {
        enum class Type : std::uint8_t {
            /// It asks for a lock, and holds it from now on unless `waits_to_take` follows.
            asks,
            /// As `asks`, but it orders nothing.
            tries,
            waits_to_take,
            takes_after_wait,
            releases,
            /// Any other wait. It lasts until the task's next step.
            waits,
        };

        Type type;
        Origin origin;
        /// A `lockdep_map`, or for `waits` the wait's object.
        const void* object;
        /// The lock's class, or for `waits` what is waited for, which is empty for an idle task.
        std::string name = {};
        bool shared = false;
    };

    /// Keeps the latest `most_events`.
    void add_mark(Mark&& mark);
    [[nodiscard]] const std::deque<Mark>& marks() const { return marks_; }

    /// Keeps the latest `most_events`.
    void add(const Event& event);
    [[nodiscard]] const std::deque<Event>& events() const { return events_; }

    /// One of a driver module's ops or interrupt handlers, which has returned.
    struct DriverCall {
        /// Completes "the driver's ...".
        const char* role;
        /// The first line of its function, and the step in which it was called.
        Origin entry;
        std::uint64_t last_step;
        std::optional<int> result;
    };

    /// Keeps the latest `most_events`.
    void add_driver_call(const DriverCall& call);
    [[nodiscard]] const std::deque<DriverCall>& driver_calls() const { return driver_calls_; }

    /// Equal stacks share a number. 0 is the empty stack.
    std::uint32_t intern(std::span<const Site> stack);
    /// The same, for a caller that can hash a stack sooner than `list` it. A search asks at each allocation.
    template <class Lister>
    std::uint32_t intern(std::uint64_t hash, Lister list) {
        auto& [recent_hash, number] = recent_numbers_[(hash >> 32U) % recent_numbers_.size()];
        if (std::exchange(recent_hash, hash) != hash) [[unlikely]] {
            number = intern(list().sites());
        }
        return number;
    }
    [[nodiscard]] std::span<const Site> stack(std::uint32_t number) const;

    /// Keeps the names of the first and the latest 30,000.
    void name_task(std::uint32_t task, std::string name);
    [[nodiscard]] std::string task_name(std::uint32_t task) const;
    /// One task may have another name from `step` on.
    void rename_task(std::uint32_t task, std::uint64_t step, std::string name) {
        renamed_ = {task, step, std::move(name)};
    }
    [[nodiscard]] std::string task_name(const Origin& origin) const {
        return origin.task == renamed_.task && origin.step >= renamed_.step ? renamed_.name : task_name(origin.task);
    }

    void name_object(const void* object, std::string name) { object_names_[object] = std::move(name); }
    /// Empty if it has none.
    [[nodiscard]] std::string object_name(const void* object) const;

    static constexpr std::size_t most_events = 100'000;

    /// Real threads hold a Guard on this around every call. It is no part of a copy, which is made under it.
    static inline unsigned guard = 0;

private:
    Scope scope_;
    std::shared_ptr<const History> boot_;
    /// How many of the stacks' numbers are the boot's.
    std::uint32_t boot_stacks_;
    std::deque<Event> events_;
    std::deque<Mark> marks_;
    std::deque<DriverCall> driver_calls_;
    std::unordered_map<std::uint64_t, std::uint32_t> stack_numbers_by_hash_;
    std::array<std::pair<std::uint64_t, std::uint32_t>, 2048> recent_numbers_{};
    std::vector<std::vector<Site>> stacks_;
    std::map<std::uint32_t, std::string> task_names_;
    struct {
        std::uint32_t task = 0;
        std::uint64_t step = UINT64_MAX;
        std::string name;
    } renamed_;
    std::map<const void*, std::string> object_names_;
};

/// The run's history if it keeps steps, marks and driver calls, and otherwise null.
inline History* schedule_history() {
    History* history = machine().history;
    return history != nullptr && history->scope() == History::Scope::schedule ? history : nullptr;
}

}  // namespace verbsim
