// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/iwpmd/daemon.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "core/abi/kthread.h"
#include "core/abi/time.h"
#include "core/engine/engine.hpp"
#include "core/kernel/core.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/fs/socket.hpp"
#include "core/rdma/iwpm/iwpm.hpp"
#include "core/rdma/netlink.hpp"
#include "sim/workloads/iwpmd/message.hpp"

namespace verbsim::sim {
namespace {

constexpr u32 first_process_id = 4000;
constexpr unsigned slow_answer_ms = 2000;
constexpr unsigned late_answer_ms = 11'000;

/// What outlives one process.
struct Service {
    IwpmdMode mode = IwpmdMode::normal;
    task_struct* task = nullptr;
    completion ready{};
    u32 next_process_id = first_process_id;
    /// A port is not used twice, so a new mapping cannot collide with one that has yet to be replayed.
    u16 next_port = first_mapped_port;
    int crashes_left = 2;
    bool has_been_late = false;
};

u16& port_of(sockaddr_storage& address) {
    return reinterpret_cast<sockaddr_in&>(address).sin_port;
}

/// The attributes of one of the kernel's messages, which can be trusted.
class Fields {
public:
    explicit Fields(const nlmsghdr& message) {
        const std::array<kernel::AttributePolicy, count> any{};
        nla_parse(found_, kernel::nlmsg_payload(message), any, kernel::Validation::liberal);
    }

    /// Zero if it is absent.
    template <class T>
    [[nodiscard]] T get(std::size_t type) const {
        return found_[type] != nullptr ? kernel::nla_get<T>(*found_[type]) : T{};
    }
    [[nodiscard]] sockaddr_storage address(std::size_t type) const { return get<sockaddr_storage>(type); }

private:
    static constexpr std::size_t count = IWPM_NLA_QUERY_MAPPING_MAX;

    std::array<const nlattr*, count> found_{};
};

/// One life of the daemon.
class Process {
public:
    Process(Service& service, kernel::Socket& socket)
        : service_(service), id_(service.next_process_id++), socket_(socket) {
        socket_.kernel_bind(id_, 1U << (RDMA_NL_GROUP_IWPM - 1));
    }
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() { socket_.put(); }

    void run() {
        if (service_.mode != IwpmdMode::old_abi) {
            send(message(RDMA_NL_IWPM_HELLO).add(abi_version()));
        }
        send(message(RDMA_NL_IWPM_MAPINFO).add_text(rdma::iwpm_library_name.data()).add(abi_version()));
        // The kernel has answered both by now. A request that came between them waits for no more than this.
        while (alive_ && receive(false)) {
        }
        complete_all(&service_.ready);
        while (alive_ && receive(true)) {
        }
    }

private:
    struct Mapping {
        sockaddr_storage local;
        sockaddr_storage mapped;
        int users;
    };

    [[nodiscard]] u16 abi_version() const {
        return service_.mode == IwpmdMode::old_abi ? IWPM_UABI_VERSION_MIN : IWPM_UABI_VERSION;
    }

    IwpmMessage message(unsigned operation) { return {operation, ++sequence_, id_}; }

    void send(const IwpmMessage& message) { socket_.kernel_send(message.bytes()); }

    /// Handles one datagram, and says false if none came.
    bool receive(bool waits) {
        alignas(nlmsghdr) std::array<unsigned char, kernel::nlmsg_good_size> buffer;
        const int length = socket_.kernel_receive(buffer, waits);
        for (int offset = 0; offset < length;) {
            const auto& header = *reinterpret_cast<const nlmsghdr*>(buffer.data() + offset);
            if (header.nlmsg_type >= NLMSG_MIN_TYPE) {
                handle(header);
            }
            offset += static_cast<int>(NLMSG_ALIGN(header.nlmsg_len));
        }
        return length >= 0 || length == -ENOBUFS;
    }

    void handle(const nlmsghdr& header) {
        const Fields fields(header);
        switch (RDMA_NL_GET_OP(header.nlmsg_type)) {
            case RDMA_NL_IWPM_REG_PID:
                answer(message(RDMA_NL_IWPM_REG_PID)
                           .add(header.nlmsg_seq)
                           .add_text(fields.get<std::array<char, 32>>(IWPM_NLA_REG_IBDEV_NAME).data())
                           .add_text(rdma::iwpm_library_name.data())
                           .add(abi_version())
                           .add(u16{0}));
                break;
            case RDMA_NL_IWPM_ADD_MAPPING:
                add(header.nlmsg_seq, fields.address(IWPM_NLA_MANAGE_ADDR), fields.get<u32>(IWPM_NLA_MANAGE_FLAGS));
                break;
            case RDMA_NL_IWPM_QUERY_MAPPING:
                query(header.nlmsg_seq, fields.address(IWPM_NLA_QUERY_LOCAL_ADDR),
                      fields.address(IWPM_NLA_QUERY_REMOTE_ADDR), fields.get<u32>(IWPM_NLA_QUERY_FLAGS));
                break;
            case RDMA_NL_IWPM_REMOVE_MAPPING:
                remove(fields.address(IWPM_NLA_MANAGE_ADDR));
                break;
            case RDMA_NL_IWPM_MAPINFO:
                mappings_.push_back(
                    {fields.address(IWPM_NLA_MAPINFO_LOCAL_ADDR), fields.address(IWPM_NLA_MAPINFO_MAPPED_ADDR), 1});
                ++replayed_;
                break;
            case RDMA_NL_IWPM_MAPINFO_NUM:
                send(message(RDMA_NL_IWPM_MAPINFO_NUM)
                         .add(header.nlmsg_seq)
                         .add(fields.get<u32>(IWPM_NLA_MAPINFO_SEND_NUM))
                         .add(replayed_));
                break;
            default:
                break;
        }
    }

    /// Where the modes differ.
    void answer(const IwpmMessage& reply) {
        constexpr u32 crash_before = 1;
        constexpr u32 crash_after = 2;
        constexpr u32 only_damaged = 2;
        bool sends = service_.mode != IwpmdMode::silent;
        if (service_.mode == IwpmdMode::slow) {
            sends = msleep_interruptible(slow_answer_ms) == 0;
        } else if (service_.mode == IwpmdMode::late && !std::exchange(service_.has_been_late, true)) {
            sends = msleep_interruptible(late_answer_ms) == 0;
        } else if (service_.mode == IwpmdMode::restart && service_.crashes_left > 0) {
            // Most choices go on living, so that later requests get their turn.
            const u32 choice = engine::get().choose(8);
            alive_ = choice != crash_before && choice != crash_after;
            service_.crashes_left -= alive_ ? 0 : 1;
            sends = choice != crash_before;
        } else if (service_.mode == IwpmdMode::malformed) {
            const u32 damage = engine::get().choose(IwpmMessage::kinds_of_damage);
            send(reply.damaged(static_cast<IwpmMessage::Damage>(damage)));
            sends = engine::get().choose(3) != only_damaged;
        }
        if (sends && !kthread_should_stop()) {
            send(reply);
        }
    }

    auto find(const sockaddr_storage& local) {
        return std::find_if(mappings_.begin(), mappings_.end(),
                            [&](const Mapping& mapping) { return rdma::same_endpoint(mapping.local, local); });
    }

    /// The mapping of that address, or else that of a wildcard with its port.
    auto find_listener(sockaddr_storage address) {
        sockaddr_storage wildcard{};
        wildcard.ss_family = address.ss_family;
        port_of(wildcard) = port_of(address);
        const auto exact = find(address);
        return exact != mappings_.end() ? exact : find(wildcard);
    }

    sockaddr_storage map(const sockaddr_storage& local, u32 flags) {
        if (const auto known = find(local); known != mappings_.end()) {
            ++known->users;
            return known->mapped;
        }
        sockaddr_storage mapped = local;
        if ((flags & IWPM_FLAGS_NO_PORT_MAP) == 0) {
            port_of(mapped) = htons(service_.next_port);
            service_.next_port = std::max(static_cast<u16>(service_.next_port + 1), first_mapped_port);
        }
        mappings_.push_back({local, mapped, 1});
        return mapped;
    }

    void remove(const sockaddr_storage& local) {
        if (const auto known = find(local); known != mappings_.end() && --known->users == 0) {
            mappings_.erase(known);
        }
    }

    void add(u32 request, const sockaddr_storage& local, u32 flags) {
        answer(message(RDMA_NL_IWPM_ADD_MAPPING).add(request).add(local).add(map(local, flags)).add(u16{0}));
    }

    /// The listener's side hears of the peer before the asker hears the answer.
    void query(u32 request, const sockaddr_storage& local, const sockaddr_storage& remote, u32 flags) {
        const sockaddr_storage mapped = map(local, flags);
        const auto listener = find_listener(remote);
        const bool known = listener != mappings_.end();
        const sockaddr_storage mapped_remote = known ? listener->mapped : remote;
        if (known && service_.mode != IwpmdMode::silent) {
            send(message(RDMA_NL_IWPM_REMOTE_INFO)
                     .add(u32{0})
                     .add(listener->local)
                     .add(local)
                     .add(mapped_remote)
                     .add(mapped)
                     .add(u16{0}));
        }
        answer(message(RDMA_NL_IWPM_QUERY_MAPPING)
                   .add(request)
                   .add(local)
                   .add(remote)
                   .add(mapped)
                   .add(mapped_remote)
                   .add(known ? u16{0} : u16{rdma::IWPM_REMOTE_QUERY_REJECT}));
    }

    Service& service_;
    u32 id_;
    kernel::Socket& socket_;
    u32 sequence_ = 0;
    u32 replayed_ = 0;
    bool alive_ = true;
    arena::Vector<Mapping> mappings_;
};

[[gnu::noinline]] int iwpmd(void* service) {
    do {
        if (kernel::Socket* socket = kernel::open_netlink(NETLINK_RDMA, SOCK_RAW); !IS_ERR(socket)) {
            Process(*static_cast<Service*>(service), *socket).run();
        }
    } while (!kthread_should_stop());
    return 0;
}

}  // namespace

void start_iwpmd(IwpmdMode mode) {
    Service& service = arena::part<Service>();
    kernel::core().load_module("iw_cm");
    service.mode = mode;
    init_completion(&service.ready);
    service.task = kthread_run(iwpmd, &service, "iwpmd");
    wait_for_completion(&service.ready);
}

void stop_iwpmd() {
    if (task_struct* task = std::exchange(arena::part<Service>().task, nullptr)) {
        kthread_stop(task);
    }
}

void restart_iwpmd() {
    stop_iwpmd();
    start_iwpmd(arena::part<Service>().mode);
}

bool iwpmd_is_running() {
    return arena::part<Service>().task != nullptr;
}

}  // namespace verbsim::sim
