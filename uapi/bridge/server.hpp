// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/descriptor.hpp"
#include "uapi/bridge/mirror.hpp"
#include "uapi/bridge/open_file.hpp"

/// Real processes on a simulated machine. It is for the threaded engine alone, and its state is the host's.
namespace verbsim::uapi::bridge {

class Caller;
class Channel;
class Client;
class Supervisor;

/// Serves the processes under the filter, accepts the channels of those that have the preloaded library, and cleans up
/// after each that ends.
class Server {
public:
    /// Makes a folder that only this user can enter, and listens there. The core's paths are those that start with one
    /// of `prefixes`. Throws InputError.
    Server(std::vector<std::string> prefixes, unsigned interfaces);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    /// NAME=VALUE for each variable that the library needs.
    [[nodiscard]] std::vector<std::string> environment() const;
    /// Takes what `receive_filter` gave. It comes before `serve`.
    void supervise(Descriptor filter);
    void remove_folder() const;

    /// In a task, while the core offers its files. Returns after `disconnect`, when the last files may still be
    /// closing.
    void serve();
    /// From any thread.
    void disconnect();
    /// Whether any call or release is under way.
    [[nodiscard]] bool busy() const { return tasks_ != 0; }

    /// Carries out the words of a BRIDGE_CONTROL in a task, and gives an error's message or nothing.
    std::function<std::string(const std::vector<std::string>& words)> control;
    /// Is given what the user should know: a note, or what keeps a process from using the machine.
    std::function<void(const std::string& sentence)> tell;
    /// Follows each call on a file, in its task. `operation` is a `bridge_operation`, and `path` is the node's, if any.
    std::function<void(const std::string& path, std::uint32_t operation, const std::uint64_t* arguments, long result)>
        after_call;

    // The rest is for this folder.

    /// Only the first complaint is told.
    void complain_once(const std::string& sentence);
    void complain_of_memory(int thread, int error);
    void complain_of_descriptors(int error);
    [[nodiscard]] const bridge_machine& settings() const { return settings_; }
    ReadableFiles readable_files;
    Mirror& mirror() { return mirror_; }
    /// Starts a task that `busy` counts.
    void spawn(const char* name, std::function<void()> body);

    /// `action` reaches no switch point.
    template <class Action>
    void with_mutex(Action action) {
        const std::lock_guard lock(mutex_);
        action();
    }

    /// Null unless the thread's process is a client already.
    std::shared_ptr<Client> client_of(int thread);
    /// Makes it one if need be, and keeps it one until `leave`. Null, after a complaint, if the host keeps us out.
    std::shared_ptr<Client> join(int thread);
    void leave(Client& client);
    /// For a process that is about to run another program, and may only have borrowed its memory.
    void dismiss_if_idle(Client& client);
    /// The last thing that a channel's task does.
    void forget(Channel& channel);

    /// The file is released when it has been abandoned. False if that could not be noticed.
    [[nodiscard]] bool add(const std::shared_ptr<OpenFile>& open);
    /// Null for an unknown inode.
    std::shared_ptr<OpenFile> file(std::uint32_t inode);
    bool has_file(std::uint32_t inode);
    /// Takes one from its `closers`. If it has been abandoned, the caller is left to release it.
    void end_close(OpenFile& open);

    /// Linux has closed a process's files by the time it can be waited for. This gives that effect: it waits, for at
    /// most a few seconds, until what has been left behind is released.
    void catch_up(const Caller& caller);

private:
    void accept_channel();
    void on_hang_up(std::uint64_t tag);
    [[nodiscard]] bool watch(int socket, std::uint64_t tag);
    /// Ends the clients and releases the memfds that have been abandoned, of which the host tells nothing.
    void sweep();
    /// Carries that out in a task of its own, since one may wait for another.
    void release(std::function<void()> body);

    const std::string folder_;
    bridge_machine settings_{};
    Mirror mirror_;
    const Descriptor listener_;
    const Descriptor stop_event_;
    /// Epoll sets. The first tells of each hang-up once; the second, for as long as that socket is still open.
    const Descriptor events_;
    const Descriptor departures_;
    std::unique_ptr<Supervisor> supervisor_;
    std::atomic<int> tasks_ = 0;
    std::atomic<int> releases_ = 0;
    std::atomic<bool> complained_ = false;

    /// Guards what follows. It is never held over a switch point.
    std::mutex mutex_;
    bool disconnected_ = false;
    std::uint64_t last_channel_tag_ = 0;
    std::map<std::uint64_t, std::unique_ptr<Channel>> channels_;
    std::vector<std::shared_ptr<Client>> clients_;
    std::map<std::uint32_t, std::shared_ptr<OpenFile>> files_;
};

/// Sends words to the `control` of the server whose folder this is, and gives its answer. Throws InputError.
std::string ask_server(const std::string& folder, const std::vector<std::string>& words);

}  // namespace verbsim::uapi::bridge
