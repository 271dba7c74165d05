// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/server.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <thread>

#include "core/base/text.hpp"
#include "core/engine/engine.hpp"
#include "uapi/bridge/channel.hpp"
#include "uapi/bridge/route_netlink.hpp"
#include "uapi/bridge/supervisor.hpp"

namespace verbsim::uapi::bridge {
namespace {

using namespace std::chrono_literals;

// What an event is about. A file's tag is its inode, and channels have those above `first_channel_tag`.
constexpr std::uint64_t listener_tag = std::uint64_t{1} << 32U;
constexpr std::uint64_t stop_tag = listener_tag + 1;
constexpr std::uint64_t filter_tag = listener_tag + 2;
constexpr std::uint64_t first_channel_tag = listener_tag + 3;

std::string make_private_folder() {
    constexpr std::string_view pattern = "/verbsim-XXXXXX";
    constexpr std::size_t room = sizeof(sockaddr_un::sun_path) - sizeof(BRIDGE_SOCKET) - pattern.size();
    const char* chosen = std::getenv("TMPDIR");
    const std::string parent = chosen != nullptr && chosen[0] == '/' && std::strlen(chosen) <= room ? chosen : "/tmp";
    std::string folder = parent + std::string(pattern);
    if (mkdtemp(folder.data()) == nullptr) {
        throw InputError("cannot make a folder in {}: {}; set TMPDIR to another", parent, std::strerror(errno));
    }
    // The host names an open folder without links.
    const std::string real = std::filesystem::canonical(folder);
    return real.size() + sizeof(BRIDGE_SOCKET) <= sizeof(sockaddr_un::sun_path) ? real : folder;
}

sockaddr_un socket_address(const std::string& folder) {
    sockaddr_un address{AF_UNIX, {}};
    (folder + BRIDGE_SOCKET).copy(address.sun_path, sizeof(address.sun_path) - 1);
    return address;
}

bool add_to(const Descriptor& set, int socket, std::uint32_t events, std::uint64_t tag) {
    epoll_event event{events, {.u64 = tag}};
    return epoll_ctl(set.get(), EPOLL_CTL_ADD, socket, &event) == 0;
}

void pass_switch_point() {
    engine::switch_point(engine::Action::pause, nullptr, {});
}

}  // namespace

Server::Server(std::vector<std::string> prefixes, unsigned interfaces)
    : folder_(make_private_folder()),
      mirror_(folder_, std::move(prefixes)),
      listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      stop_event_(eventfd(0, EFD_CLOEXEC)),
      events_(epoll_create1(EPOLL_CLOEXEC)),
      departures_(epoll_create1(EPOLL_CLOEXEC)) {
    folder_.copy(settings_.folder, sizeof(settings_.folder) - 1);
    settings_.pid = getpid();
    settings_.interfaces = interfaces;
    const sockaddr_un address = socket_address(folder_);
    if (departures_.get() < 0 ||
        bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
        listen(listener_.get(), SOMAXCONN) != 0 || !add_to(events_, listener_.get(), EPOLLIN, listener_tag) ||
        !add_to(events_, stop_event_.get(), EPOLLIN, stop_tag)) {
        const int error = errno;
        remove_folder();
        throw InputError("cannot listen on {}: {}", address.sun_path, std::strerror(error));
    }
}

Server::~Server() {
    remove_folder();
}

void Server::remove_folder() const {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

std::vector<std::string> Server::environment() const {
    return {fmt::format("{}={}", BRIDGE_FOLDER_VARIABLE, folder_),
            fmt::format("{}={},{}", BRIDGE_MACHINE_VARIABLE, settings_.pid, settings_.interfaces)};
}

void Server::supervise(Descriptor filter) {
    supervisor_ = std::make_unique<Supervisor>(*this, std::move(filter));
    if (!add_to(events_, supervisor_->listener(), EPOLLIN, filter_tag)) {
        throw InputError("cannot watch the seccomp filter: {}", std::strerror(errno));
    }
}

void Server::complain_once(const std::string& sentence) {
    if (!complained_.exchange(true)) {
        tell(sentence);
    }
}

void Server::complain_of_memory(int thread, int error) {
    const std::string name = read_proc(thread, "comm");
    complain_once(fmt::format(
        "the host forbids access to the memory of {} (pid {}), so it can use neither RDMA nor the network: {}; check "
        "kernel.yama.ptrace_scope, the container's seccomp profile, and whether the program is dumpable",
        name.substr(0, name.find('\n')), thread, std::strerror(error)));
}

void Server::complain_of_descriptors(int error) {
    complain_once(
        fmt::format("the host forbids pidfd_getfd ({}), so a program without the preloaded library can neither wait "
                    "for a simulated "
                    "file nor use a simulated address; in Docker, add --cap-add SYS_PTRACE",
                    std::strerror(error)));
}

void Server::spawn(const char* name, std::function<void()> body) {
    struct Job {
        Server& server;
        std::function<void()> body;
    };
    const auto run = [](void* argument) {
        auto* job = static_cast<Job*>(argument);
        Server& server = job->server;
        job->body();
        delete job;
        --server.tasks_;
    };
    ++tasks_;
    engine::get().spawn({name, run, new Job{*this, std::move(body)}});
}

void Server::serve() {
    constexpr auto sweep_period = 20ms;
    offer_route_netlink();
    auto next_sweep = std::chrono::steady_clock::now();
    for (bool stopping = false; !stopping;) {
        std::array<epoll_event, 64> events{};
        const int count = epoll_wait(events_.get(), events.data(), events.size(), sweep_period.count());
        pass_switch_point();
        for (const epoll_event& event : std::span(events.data(), static_cast<std::size_t>(std::max(count, 0)))) {
            if (event.data.u64 == stop_tag) {
                stopping = true;
            } else if (event.data.u64 == listener_tag) {
                accept_channel();
            } else if (event.data.u64 != filter_tag) {
                on_hang_up(event.data.u64);
            } else if ((event.events & EPOLLIN) != 0) {
                supervisor_->take_call();
            } else {
                epoll_ctl(events_.get(), EPOLL_CTL_DEL, supervisor_->listener(), nullptr);
            }
        }
        if (const auto now = std::chrono::steady_clock::now(); now >= next_sweep || stopping) {
            next_sweep = now + sweep_period;
            supervisor_->kill_abandoned_calls();
            sweep();
        }
    }
    std::map<std::uint32_t, std::shared_ptr<OpenFile>> left;
    with_mutex([&] {
        left.swap(files_);
        for (const auto& [tag, channel] : channels_) {
            channel->kill();
        }
    });
    for (auto& entry : left) {
        release([open = std::move(entry.second)]() mutable { open = nullptr; });
    }
}

void Server::disconnect() {
    supervisor_->stop();
    const std::lock_guard lock(mutex_);
    disconnected_ = true;
    for (const auto& [tag, channel] : channels_) {
        shutdown(channel->socket(), SHUT_RDWR);
    }
    eventfd_write(stop_event_.get(), 1);
}

/// After a failure the caller closes the socket, which takes it out of both sets.
bool Server::watch(int socket, std::uint64_t tag) {
    if (add_to(events_, socket, EPOLLONESHOT, tag) && add_to(departures_, socket, 0, tag)) {
        return true;
    }
    complain_once(
        fmt::format("the simulator cannot watch another file ({}), so a program's call fails; raise "
                    "fs.epoll.max_user_watches",
                    std::strerror(errno)));
    return false;
}

void Server::accept_channel() {
    Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (socket.get() < 0 && (errno == EMFILE || errno == ENFILE)) {
        complain_once("the simulator has no file descriptor left, so a program has to wait; raise `ulimit -Hn`");
        std::this_thread::sleep_for(10ms);
    }
    ucred peer{};
    socklen_t bytes = sizeof(peer);
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0 || peer.uid != geteuid()) {
        return;
    }
    std::unique_lock lock(mutex_);
    if (disconnected_) {
        return;
    }
    const std::uint64_t tag = first_channel_tag + last_channel_tag_++;
    if (!watch(socket.get(), tag)) {
        return;
    }
    Channel& channel = *(channels_[tag] = std::make_unique<Channel>(*this, std::move(socket), peer.pid));
    lock.unlock();
    spawn("client", [&channel] { channel.run(); });
}

void Server::forget(Channel& channel) {
    with_mutex([&] { std::erase_if(channels_, [&](const auto& entry) { return entry.second.get() == &channel; }); });
}

void Server::on_hang_up(std::uint64_t tag) {
    std::shared_ptr<OpenFile> open;
    with_mutex([&] {
        if (tag >= first_channel_tag) {
            if (const auto channel = channels_.find(tag); channel != channels_.end()) {
                channel->second->kill();
            }
        } else if (const auto found = files_.find(static_cast<std::uint32_t>(tag));
                   found != files_.end() && found->second->closers == 0) {
            open = std::move(files_.extract(found).mapped());
        }
    });
    if (open != nullptr) {
        release([open = std::move(open)]() mutable { open = nullptr; });
    }
}

void Server::release(std::function<void()> body) {
    ++releases_;
    spawn("exit", [this, body = std::move(body)] {
        Client departed(0, 0, nullptr);
        kernel::use_user_memory(&departed);
        body();
        departed.exit();
        kernel::use_user_memory(nullptr);
        --releases_;
    });
}

void Server::sweep() {
    std::vector<std::function<void()>> jobs;
    with_mutex([&] {
        std::erase_if(clients_, [&](const std::shared_ptr<Client>& client) {
            const bool ends = client->users == 0 && (disconnected_ || client->dismissed || !client->space.is_alive());
            if (ends) {
                jobs.emplace_back([client] { client->exit(); });
            }
            return ends;
        });
        for (auto entry = files_.lower_bound(BRIDGE_MEMFD_INODE); entry != files_.end();) {
            if (const auto one = entry++; one->second->closers == 0 && one->second->abandoned()) {
                jobs.emplace_back([open = std::move(files_.extract(one).mapped())]() mutable { open = nullptr; });
            }
        }
        // No `catch_up` may pass before they have been counted.
        releases_ += jobs.empty() ? 0 : 1;
    });
    for (auto& job : jobs) {
        release(std::move(job));
    }
    releases_ -= jobs.empty() ? 0 : 1;
}

std::shared_ptr<Client> Server::client_of(int thread) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(
        clients_, [thread](const auto& one) { return !one->dismissed && one->has_thread(thread); });
    return found != clients_.end() ? *found : nullptr;
}

std::shared_ptr<Client> Server::join(int thread) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find_if(
        clients_, [thread](const auto& one) { return !one->dismissed && one->has_thread(thread); });
    auto client = found != clients_.end() ? *found : std::make_shared<Client>(process_of(thread), thread, tell);
    if (found == clients_.end() && !client->space.is_alive()) {
        lock.unlock();
        if (client->pid != 0 && client->space.is_forbidden()) {
            complain_of_memory(thread, EACCES);
        }
        return nullptr;
    }
    if (found == clients_.end()) {
        clients_.push_back(client);
    }
    ++client->users;
    return client;
}

void Server::leave(Client& client) {
    bool ends = false;
    with_mutex([&] { ends = --client.users == 0 && (disconnected_ || !client.space.is_alive()); });
    if (ends) {
        sweep();
    }
}

void Server::dismiss_if_idle(Client& client) {
    const std::lock_guard lock(mutex_);
    client.dismissed = !client.has_areas();
}

bool Server::add(const std::shared_ptr<OpenFile>& open) {
    const std::lock_guard lock(mutex_);
    if (disconnected_ || (!open->is_memfd() && !watch(open->descriptor(), open->inode))) {
        return false;
    }
    files_[open->inode] = open;
    return true;
}

std::shared_ptr<OpenFile> Server::file(std::uint32_t inode) {
    const std::lock_guard lock(mutex_);
    const auto found = files_.find(inode);
    return found != files_.end() ? found->second : nullptr;
}

bool Server::has_file(std::uint32_t inode) {
    const std::lock_guard lock(mutex_);
    return files_.contains(inode);
}

void Server::end_close(OpenFile& open) {
    const std::lock_guard lock(mutex_);
    --open.closers;
    if (open.abandoned()) {
        files_.erase(open.inode);
    }
}

void Server::catch_up(const Caller& caller) {
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    sweep();
    // A caller that has gone itself may be among the departures.
    for (epoll_event event{}; (epoll_wait(departures_.get(), &event, 1, 0) == 1 || releases_ != 0) &&
                              !caller.has_gone() && std::chrono::steady_clock::now() < deadline;) {
        pass_switch_point();
        std::this_thread::sleep_for(100us);
    }
}

std::string ask_server(const std::string& folder, const std::vector<std::string>& words) {
    const bridge_request request{.operation = BRIDGE_CONTROL};
    std::string message(reinterpret_cast<const char*>(&request), sizeof(request));
    for (const std::string& word : words) {
        message += word + '\0';
    }
    if (message.size() > sizeof(request) + BRIDGE_DATA_BYTES) {
        throw InputError("the arguments are longer than {} bytes", int{BRIDGE_DATA_BYTES});
    }
    const Descriptor connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    const sockaddr_un address = socket_address(folder);
    std::array<char, 4 * BRIDGE_DATA_BYTES> answer{};
    errno = ECONNRESET;
    if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
        send(connection.get(), message.data(), message.size(), MSG_NOSIGNAL) < 0 ||
        recv(connection.get(), answer.data(), answer.size() - 1, 0) <= 0) {
        throw InputError("cannot reach the simulator at {}: {}", address.sun_path, std::strerror(errno));
    }
    return answer.data();
}

}  // namespace verbsim::uapi::bridge
