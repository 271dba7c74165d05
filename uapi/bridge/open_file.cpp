// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/open_file.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/base/guard.hpp"
#include "core/engine/engine.hpp"
#include "uapi/bridge/channel.hpp"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

OpenFile::OpenFile(File& file, Descriptor socket, std::uint32_t inode, const bridge_node& node, std::string path)
    : file(file), inode(inode), node(node), socket_(std::move(socket)), path_(std::move(path)) {
    file.get();
    file.watch(on_readiness, this);
}

OpenFile::~OpenFile() {
    // After a run that has halted, the machine is dropped as it stands.
    if (engine::in_task()) {
        write_leftovers();
        file.watch(nullptr, nullptr);
        file.put();
    }
}

/// What stdio writes, as in a shell's `echo text > attribute`, passes no function that the library can replace.
void OpenFile::write_leftovers() {
    std::array<char, attribute_bytes> text{};
    const ssize_t bytes = S_ISREG(node.mode) ? recv(socket(), text.data(), text.size(), MSG_DONTWAIT) : 0;
    if (bytes > 0) {
        kernel::write_node(path_, {text.data(), static_cast<std::size_t>(bytes)});
    }
}

bool OpenFile::abandoned() const {
    pollfd state{socket(), 0, 0};
    return poll(&state, 1, 0) == 1;
}

void OpenFile::signal() {
    send(socket(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    signalled_ = true;
}

void OpenFile::on_readiness(void* context, Readiness readiness) {
    auto& self = *static_cast<OpenFile*>(context);
    const Guard guard(self.guard_);
    self.readable_ = readiness.readable || readiness.hung_up;
    if (self.readable_) {
        self.signal();
    } else if (Channel* channel = Channel::current(); channel != nullptr && self.signalled_) {
        channel->note_emptied(self.inode);
    }
}

void OpenFile::retract_readiness(const std::function<bool()>& drain) {
    Guard guard(guard_);
    if (readable_ || !signalled_) {
        return;
    }
    signalled_ = false;
    guard.unlock();
    const bool drained = drain();
    guard.lock();
    if (readable_) {
        // The byte that says so may have been drained with the rest.
        signal();
    }
    signalled_ = signalled_ || !drained;
}

}  // namespace verbsim::uapi::bridge
