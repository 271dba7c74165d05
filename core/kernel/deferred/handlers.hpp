// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/arena_containers.hpp"
#include "core/kernel/deferred/watchers.hpp"

namespace verbsim::kernel {

/// What sets timers, hrtimers, tasklets and irq_work apart from each other.
struct HandlerKind {
    const char* task_name;
    /// The kernel function that would call the handler.
    const char* dispatcher;
    /// For `check::activate`: "a pending timer". Null if an object around this one is activated instead.
    const char* description;
    engine::Context context;
    /// Calls the module's function, with no Guard held.
    void (*run)(void* object);
    /// Whether the handler must wait for `Handlers::resume`. May be null.
    bool (*disabled)(const void* object) = nullptr;
    /// The handler may run on two CPUs at once.
    bool reentrant = false;
    /// The kernel writes to the object after the handler returns, so the handler may not free it.
    bool touched_afterwards = false;
    /// Its switch points are on the `Handlers` part, as those of workqueues are, instead of on the object.
    bool shared = false;
};

/// Which of the modules' objects have an interrupt handler pending or running. The record is kept here, by address,
/// so that freeing or overwriting a pending object harms nothing but that object.
///
/// Call the members under a Guard on `guard`, after a switch point on the object.
class Handlers {
public:
    /// Makes the object pending, or moves its deadline. `cpu` is a number, `engine::any_cpu` or `engine::this_cpu`.
    void arm(const HandlerKind& kind, void* object, const void* function, engine::Nanoseconds deadline, int cpu,
             Call call);
    /// Makes the object pending and due at once. False if it was pending already.
    bool raise(const HandlerKind& kind, void* object, const void* function, int cpu, Call call);
    /// Whether it was pending.
    bool cancel(const void* object);
    /// After `HandlerKind::disabled` may have turned false.
    void resume(const void* object);

    [[nodiscard]] bool pending(const void* object) const;
    [[nodiscard]] bool running(const void* object) const;

    /// Each drops `held` while it waits. Busy is pending or running.
    void wait_while_running(Guard& held, const void* object, const engine::Wait& wait);
    void wait_while_busy(Guard& held, const void* object, const engine::Wait& wait);

    /// Lets a pending handler run, then waits for it while refusing to raise it again. It takes the Guard itself.
    void kill(const void* object, const engine::Wait& wait);

    /// Reports and cancels an object that is initialised while it is pending. It takes the Guard itself.
    void expect_idle(const void* object, Call call);

    /// Workqueues use it too, since a delayed work item is a timer and a work item at once.
    unsigned guard = 0;

private:
    enum class State : std::uint8_t { idle, armed, due, postponed };

    struct Record {
        const HandlerKind* kind = nullptr;
        void* object = nullptr;
        const void* function = nullptr;
        State state = State::idle;
        engine::Party party = engine::Party::core;
        int cpu = engine::any_cpu;
        /// A task in `kill` waits for the present run to be the last.
        bool killed = false;
        engine::AlarmId alarm;
        Blockers runners;
    };
    struct Dispatch;

    Record& make_pending(const HandlerKind& kind, void* object, const void* function, int cpu, Call call);
    void clear_alarm(Record& record);
    void clear_pending(Record& record);
    void forget_if_unused(Record& record);
    void list_runners(const void* object, Blockers& tasks) const;
    bool begin(const Dispatch& dispatch);
    void end(const Dispatch& dispatch);

    static void spawn(Record& record);
    static void ring(void* handlers);
    static void handle(void* dispatch);

    arena::HashMap<const void*, Record> records_;
    arena::Map<engine::AlarmId, Record*> armed_;
    Watchers watchers_;
};

inline Handlers& handlers() {
    return arena::part<Handlers>();
}

}  // namespace verbsim::kernel
