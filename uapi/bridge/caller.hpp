// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "uapi/bridge/client.hpp"
#include "uapi/bridge/open_file.hpp"

namespace verbsim::kernel {
struct Thread;
}

namespace verbsim::uapi::bridge {

class Server;

/// A task that carries out the calls of a real thread. They come over a channel from the preloaded library, or from the
/// filter.
class Caller {
public:
    using Arguments = std::span<const std::uint64_t, 5>;

    explicit Caller(Server& server) : server_(server) {}
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;
    virtual ~Caller() = default;

    /// Null in any other task.
    static Caller* current();

    /// Whether nobody waits for the answer any more.
    [[nodiscard]] virtual bool has_gone() const = 0;
    /// Ends the task's interruptible and killable sleeps. Call it under the server's mutex.
    void kill();

    // The rest is for the call under way.

    /// `Process::install`, with O_CLOEXEC and O_NONBLOCK as in `flags`.
    int install(File& file, int flags, const kernel::NodeStatus& node, std::string_view path);
    virtual void uninstall(int descriptor) = 0;
    /// The file that the process has as `descriptor`; null if that is none of ours.
    virtual std::shared_ptr<OpenFile> file_at(int descriptor) = 0;
    /// A copy of any of the process's descriptors. Some containers forbid that, with EPERM.
    [[nodiscard]] virtual Descriptor borrow(int descriptor) const;
    /// The call has left that file unreadable.
    void note_emptied(std::uint32_t inode) { emptied_.push_back(inode); }

    struct Outcome {
        long result = 0;
        /// On a blocking file the call would have slept until the file is readable.
        bool would_wait = false;
    };

    /// `operation` is a `bridge_operation` from BRIDGE_READ on, but not BRIDGE_MMAP. It never waits for the file.
    Outcome call_file(OpenFile& open, std::uint32_t operation, Arguments given);

    /// These say false if the process's memory itself has to be used.
    virtual bool read_inline(std::uintptr_t /*address*/, std::span<std::byte> /*into*/) { return false; }
    virtual bool write_inline(std::uintptr_t /*address*/, std::span<const std::byte> /*from*/) { return false; }
    /// `UserMemory::fault_in`.
    virtual std::size_t fault_in(std::uintptr_t address, std::size_t count, bool for_writing) = 0;
    const std::shared_ptr<const UserStack>& stack();

protected:
    /// The task acts for a client that `Server::join` gave, until `leave`.
    void enter(std::shared_ptr<Client> client);
    void leave();
    void begin_call(int thread);
    void end_call();

    /// Makes it a descriptor of the process's, and gives its number or a negative errno.
    virtual int give(Descriptor file, bool closes_on_exec) = 0;
    /// Empties the socket that stands for the file, and says whether the process had it.
    virtual bool drain(OpenFile& open);
    virtual UserStack::Registers registers() = 0;

    Server& server_;
    std::shared_ptr<Client> client_;

private:
    void retract_readiness(OpenFile& open);

    /// Under the server's mutex.
    kernel::Thread* thread_ = nullptr;
    std::vector<std::uint32_t> emptied_;
    std::shared_ptr<const UserStack> stack_;
};

}  // namespace verbsim::uapi::bridge
