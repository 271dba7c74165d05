// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <string>

#include "core/base/descriptor.hpp"
#include "uapi/bridge/protocol.h"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

/// A file that real processes have open: our end of the socket that stands for it. Destroying it may sleep.
class OpenFile {
public:
    /// Takes a reference of its own. `inode` is that of the other end; `path` is empty unless the file is a node.
    OpenFile(File& file, Descriptor socket, std::uint32_t inode, const bridge_node& node, std::string path);
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile();

    [[nodiscard]] int socket() const { return socket_.get(); }
    /// Whether the last descriptor for the other end has been closed.
    [[nodiscard]] bool abandoned() const;
    /// Whether -EAGAIN from a write means that the call would block, as when an event is asked for.
    [[nodiscard]] bool waits_in_write() const {
        return file.as_socket() == nullptr && !file.can_be_mapped() && !S_ISREG(node.mode);
    }

    /// Only a process can take the byte out of its end. If the file has stopped being readable, this calls `drain`,
    /// which says whether that was done.
    void retract_readiness(const std::function<bool()>& drain);

    File& file;
    const std::uint32_t inode;
    const bridge_node node;
    /// Calls of `close` under way, which will release the file themselves. Under the server's mutex.
    int closers = 0;

private:
    static void on_readiness(void* context, Readiness readiness);
    void signal();
    void write_leftovers();

    const Descriptor socket_;
    const std::string path_;
    unsigned guard_ = 0;
    bool readable_ = false;
    /// The other end may hold a byte.
    bool signalled_ = false;
};

}  // namespace verbsim::uapi::bridge
