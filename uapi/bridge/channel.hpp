// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <string_view>

#include "uapi/bridge/caller.hpp"
#include "uapi/bridge/mailbox.hpp"

namespace verbsim::uapi::bridge {

/// One connection from the preloaded library, and the task that carries out its calls. The task reads the socket
/// itself, so a call costs one switch of threads each way. It counts as running while it waits there.
class Channel final : public Caller {
public:
    Channel(Server& server, Descriptor socket, int peer_pid);

    /// The task's body. The server frees the channel at its end.
    void run();

    [[nodiscard]] int socket() const { return socket_.get(); }
    [[nodiscard]] bool has_gone() const override;

    void uninstall(int descriptor) override;
    std::shared_ptr<OpenFile> file_at(int descriptor) override;
    /// A write brings a copy of its buffer along.
    bool read_inline(std::uintptr_t address, std::span<std::byte> into) override;
    /// Its reply can take a few bytes back to the caller's stack.
    bool write_inline(std::uintptr_t address, std::span<const std::byte> from) override;
    std::size_t fault_in(std::uintptr_t address, std::size_t count, bool for_writing) override;

private:
    int give(Descriptor file, bool closes_on_exec) override;
    bool drain(OpenFile& open) override;
    UserStack::Registers registers() override;

    void serve();
    bool receive();
    void answer_control();
    bool greet();
    long carry_out();
    long map(OpenFile& open);
    /// If that was the file's last descriptor, it has been released when this returns.
    void close(int descriptor, std::shared_ptr<OpenFile> open);
    bool answer();
    void flush_store();
    /// Has the library do something, and gives its answer, or -ECONNRESET if the process has gone.
    long upcall(bridge_message what, std::array<long, 5> values, int attached = -1, Descriptor* received = nullptr);

    [[nodiscard]] std::string_view data() const { return {incoming_.data.data(), data_bytes_}; }

    const Descriptor socket_;
    const int peer_pid_;

    struct {
        bridge_request request;
        std::array<char, BRIDGE_DATA_BYTES> data;
    } incoming_{};
    std::size_t data_bytes_ = 0;
    bridge_reply reply_{};
    Mailbox mailbox_;
};

}  // namespace verbsim::uapi::bridge
