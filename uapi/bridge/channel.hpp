// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "uapi/bridge/mailbox.hpp"
#include "uapi/bridge/open_file.hpp"

namespace verbsim::kernel {
struct Thread;
}

namespace verbsim::uapi::bridge {

class Client;
class Server;

/// One connection, and the task that carries out its calls. The task reads the socket itself, so a call costs one
/// switch of threads each way. It counts as running while it waits there.
class Channel {
public:
    Channel(Server& server, Descriptor socket, int peer_pid);

    /// The task's body. The argument is the channel, which the server frees at the end.
    static void run(void* channel);
    /// Null in any other task.
    static Channel* current();

    [[nodiscard]] int socket() const { return socket_.get(); }
    /// Ends the task's interruptible and killable sleeps. Call it under the server's mutex.
    void kill();

    // The rest is for the call under way.

    /// Has the library do something, and gives its answer, or -ECONNRESET if the process has gone.
    long errand(bridge_message what, std::array<long, 5> values, int attached = -1, Descriptor* received = nullptr);
    /// `Process::install`, with O_CLOEXEC and O_NONBLOCK as in `flags`.
    int install(File& file, int flags, const bridge_node& node, std::string_view path);
    /// The file that the process has as `descriptor`; null if that is none of ours.
    std::shared_ptr<OpenFile> shown(int descriptor);
    /// If that was the file's last descriptor, it has been released when this returns.
    void close(int descriptor, std::shared_ptr<OpenFile> open);
    /// The call has left that file unreadable.
    void note_emptied(std::uint32_t inode) { emptied_.push_back(inode); }

    /// A write brings a copy of its buffer along. False unless that holds the range.
    bool read_inline(std::uintptr_t address, std::span<std::byte> into);
    /// Its reply can take a few bytes back to the caller's stack. False if these must be written now.
    bool write_inline(std::uintptr_t address, std::span<const std::byte> from);

private:
    // channel.cpp
    void serve();
    bool receive();
    void answer_control();
    bool greet();
    bool answer();
    void flush_store();
    void retract_readiness(OpenFile& open);
    // calls.cpp
    long carry_out();
    long carry_out_on(OpenFile& open);
    long open_path();
    long map(OpenFile& open);

    [[nodiscard]] std::string_view data() const { return {incoming_.data.data(), data_bytes_}; }

    Server& server_;
    const Descriptor socket_;
    const int peer_pid_;
    Client* client_ = nullptr;
    /// Under the server's mutex. Null once the task has noticed the end.
    kernel::Thread* thread_ = nullptr;

    struct {
        bridge_request request;
        std::array<char, BRIDGE_DATA_BYTES> data;
    } incoming_{};
    std::size_t data_bytes_ = 0;
    bridge_reply reply_{};
    Mailbox mailbox_;
    std::vector<std::uint32_t> emptied_;
};

}  // namespace verbsim::uapi::bridge
