// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <linux/seccomp.h>

#include <climits>
#include <optional>

#include "uapi/bridge/caller.hpp"

namespace verbsim::uapi::bridge {

/// A system call that the filter has stopped. Its thread waits until we answer it, or let the host carry it out.
///
/// Most have nothing to do with the machine. The server's task sorts those out, and other tasks do the rest.
class Trap final : public Caller {
public:
    /// Gives the call's result, or one of the two values below. It runs in a task of its own, and may sleep.
    using Work = std::function<long()>;
    static constexpr long to_host = LONG_MIN;
    static constexpr long answered = LONG_MIN + 1;

    Trap(Server& server, int listener, const seccomp_notif& call) : Caller(server), listener_(listener), call_(call) {}

    /// False if the call has been left to the host. It never sleeps.
    bool needs_task();
    void run();
    [[nodiscard]] bool has_gone() const override;
    /// Its thread has died without an answer. From any thread.
    [[nodiscard]] bool is_abandoned() const { return has_gone() && !is_answered_; }

    [[nodiscard]] int number() const { return call_.data.nr; }
    [[nodiscard]] int thread() const { return static_cast<int>(call_.pid); }
    [[nodiscard]] std::uint64_t argument(std::size_t index) const { return call_.data.args[index]; }
    [[nodiscard]] int int_argument(std::size_t index) const { return static_cast<int>(argument(index)); }
    [[nodiscard]] Server& server() const { return server_; }

    /// These give the number of bytes done.
    std::size_t peek(std::uintptr_t address, void* into, std::size_t bytes);
    std::size_t poke(std::uintptr_t address, const void* from, std::size_t bytes);
    template <class T>
    bool peek(std::uintptr_t address, T& into) {
        return peek(address, &into, sizeof(T)) == sizeof(T);
    }
    /// 0 or -EFAULT.
    template <class T>
    long poke(std::uintptr_t address, const T& from) {
        return poke(address, &from, sizeof(T)) == sizeof(T) ? 0 : -EFAULT;
    }
    /// Whether the host has refused one of those.
    [[nodiscard]] bool is_out_of_reach() const { return refused_; }

    // The rest is for the work.

    /// From now on the task acts for the process. Null if that cannot be reached.
    Client* act_for_process();
    void answer(long result);
    /// Gives the process a copy of a descriptor of ours, at the lowest free number, as the call's result.
    long answer_with(int descriptor, bool closes_on_exec);

    /// The process gets it when the call ends, so that it can be taken back until then.
    int give(Descriptor file, bool closes_on_exec) override;
    void uninstall(int descriptor) override;
    std::shared_ptr<OpenFile> file_at(int descriptor) override;
    std::size_t fault_in(std::uintptr_t address, std::size_t count, bool for_writing) override;
    UserStack::Registers registers() override;

    [[nodiscard]] Descriptor borrow(int descriptor) const override;

    /// `bridge_inode` of one of the process's descriptors.
    [[nodiscard]] std::uint32_t inode_at(int descriptor) const;

private:
    struct Gift {
        Descriptor file;
        int number;
        bool closes_on_exec;
    };

    std::size_t transfer(std::uintptr_t address, void* own, std::size_t bytes, check::Access access);
    void hand_over_gifts();

    const int listener_;
    const seccomp_notif call_;
    Work work_;
    std::atomic<bool> is_answered_ = false;
    bool refused_ = false;
    std::vector<Gift> gifts_;
    /// As they were when the call first needed them.
    std::vector<HostMapping> mappings_;
};

// Each gives the work for its kind of call, or none if the call is the host's or of another kind.

Trap::Work file_call(Trap& trap);
Trap::Work path_call(Trap& trap);
Trap::Work address_call(Trap& trap);
Trap::Work interface_call(Trap& trap);
Trap::Work memory_call(Trap& trap);

/// For an `mmap` with MAP_FIXED that is about to be carried out.
void vacate(Trap& trap, Client& client, std::uintptr_t start, std::size_t bytes, const char* call);

}  // namespace verbsim::uapi::bridge
