// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A netlink socket's options.
#include <sys/time.h>

#include <algorithm>
#include <climits>

#include "core/kernel/fs/process.hpp"
#include "core/kernel/fs/user_copy.hpp"
#include "core/kernel/net/netlink_file.hpp"

namespace verbsim::kernel {
namespace {

constexpr long microseconds_per_tick = 1'000'000 / ticks_per_second;
constexpr unsigned netlink_group_count = 32;

/// Linux doubles what is asked for, to allow for its own records.
unsigned buffer_bytes(int asked, bool forced, unsigned least) {
    constexpr unsigned system_limit = 212'992;
    const unsigned allowed =
        forced ? static_cast<unsigned>(std::max(asked, 0)) : std::min(static_cast<unsigned>(asked), system_limit);
    return std::max(std::min(allowed, unsigned{INT_MAX / 2}) * 2, least);
}

int fetch_timeout(std::atomic<long>& ticks, UserAddress value, int bytes) {
    timeval time{};
    if (const int error = static_cast<std::size_t>(bytes) < sizeof(time) ? -EINVAL : fetch(time, value)) {
        return error;
    }
    if (time.tv_usec < 0 || time.tv_usec >= 1'000'000) {
        return -EDOM;
    }
    if (time.tv_sec < 0) {
        ticks = 0;
    } else if ((time.tv_sec == 0 && time.tv_usec == 0) || time.tv_sec > INT_MAX) {
        ticks = no_timeout;
    } else {
        ticks = (time.tv_sec * 1'000'000 + time.tv_usec + microseconds_per_tick - 1) / microseconds_per_tick;
    }
    return 0;
}

timeval time_of(long ticks) {
    if (ticks == no_timeout) {
        return {};
    }
    return {ticks / ticks_per_second, ticks % ticks_per_second * microseconds_per_tick};
}

bool is_netlink_switch(int option) {
    return option == NETLINK_PKTINFO || option == NETLINK_BROADCAST_ERROR || option == NETLINK_NO_ENOBUFS ||
           option == NETLINK_LISTEN_ALL_NSID || option == NETLINK_CAP_ACK || option == NETLINK_EXT_ACK ||
           option == NETLINK_GET_STRICT_CHK;
}

template <class T>
int deliver_option(const T& result, UserAddress value, UserAddress bytes, int room) {
    const int length = std::min(room, int{sizeof(result)});
    const int error = deliver(value, &result, static_cast<std::size_t>(length));
    return error != 0 ? error : deliver(bytes, length);
}

}  // namespace

int NetlinkFile::set_socket_option(int option, UserAddress value, int bytes) {
    constexpr unsigned least_send_buffer = 4608;
    constexpr unsigned least_receive_buffer = 2304;
    int number = 0;
    if (const int error = static_cast<std::size_t>(bytes) < sizeof(number) ? -EINVAL : fetch(number, value)) {
        return error;
    }
    const bool forced = option == SO_SNDBUFFORCE || option == SO_RCVBUFFORCE;
    if (forced && !is_privileged()) {
        return -EPERM;
    }
    switch (option) {
        case SO_SNDBUF:
        case SO_SNDBUFFORCE:
            send_buffer_bytes_ = buffer_bytes(number, forced, least_send_buffer);
            return 0;
        case SO_RCVBUF:
        case SO_RCVBUFFORCE: {
            NetlinkOptions options = netlink_options(socket_);
            options.receive_buffer_bytes = buffer_bytes(number, forced, least_receive_buffer);
            netlink_set_options(socket_, options);
            return 0;
        }
        case SO_SNDTIMEO:
            return fetch_timeout(send_timeout_, value, bytes);
        case SO_RCVTIMEO:
            return fetch_timeout(receive_timeout_, value, bytes);
        case SO_REUSEADDR:
        case SO_BROADCAST:
        case SO_KEEPALIVE:
        case SO_DONTROUTE: {
            const unsigned bit = 1U << static_cast<unsigned>(option);
            number != 0 ? idle_switches_ |= bit : idle_switches_ &= ~bit;
            return 0;
        }
        default:
            return -ENOPROTOOPT;
    }
}

int NetlinkFile::set_netlink_option(int option, unsigned value) {
    if (option == NETLINK_ADD_MEMBERSHIP || option == NETLINK_DROP_MEMBERSHIP) {
        if (value == 0 || value > netlink_group_count) {
            return -EINVAL;
        }
        const u32 bit = 1U << (value - 1);
        const u32 others = netlink_groups(socket_) & ~bit;
        netlink_set_groups(socket_, option == NETLINK_ADD_MEMBERSHIP ? others | bit : others);
        return 0;
    }
    if (!is_netlink_switch(option)) {
        return -ENOPROTOOPT;
    }
    if (option == NETLINK_LISTEN_ALL_NSID && !is_privileged()) {
        return -EPERM;
    }
    const unsigned bit = 1U << static_cast<unsigned>(option);
    value != 0 ? flags_ |= bit : flags_ &= ~bit;
    netlink_set_options(socket_, {netlink_options(socket_).receive_buffer_bytes, has_flag(NETLINK_CAP_ACK),
                                  has_flag(NETLINK_NO_ENOBUFS)});
    return 0;
}

int NetlinkFile::setsockopt(int level, int option, UserAddress value, int bytes) {
    if (bytes < 0) {
        return -EINVAL;
    }
    if (level != SOL_NETLINK) {
        return level == SOL_SOCKET ? set_socket_option(option, value, bytes) : -ENOPROTOOPT;
    }
    unsigned number = 0;
    const int error = static_cast<std::size_t>(bytes) >= sizeof(number) ? fetch(number, value) : 0;
    return error != 0 ? error : set_netlink_option(option, number);
}

int NetlinkFile::get_socket_option(int option, UserAddress value, UserAddress bytes, int room) {
    const auto give = [&](auto result) { return deliver_option(result, value, bytes, room); };
    switch (option) {
        case SO_TYPE:
            return give(type_);
        case SO_DOMAIN:
            return give(int{AF_NETLINK});
        case SO_PROTOCOL:
            return give(protocol_);
        case SO_ERROR:
            return give(netlink_take_error(socket_));
        case SO_SNDBUF:
            return give(send_buffer_bytes_.load());
        case SO_RCVBUF:
            return give(netlink_options(socket_).receive_buffer_bytes);
        case SO_SNDTIMEO:
            return give(time_of(send_timeout_));
        case SO_RCVTIMEO:
            return give(time_of(receive_timeout_));
        case SO_REUSEADDR:
        case SO_BROADCAST:
        case SO_KEEPALIVE:
        case SO_DONTROUTE:
            return give(idle_switches_ >> static_cast<unsigned>(option) & 1U);
        default:
            return -ENOPROTOOPT;
    }
}

int NetlinkFile::getsockopt(int level, int option, UserAddress value, UserAddress bytes) {
    if (level != SOL_SOCKET && level != SOL_NETLINK) {
        return -ENOPROTOOPT;
    }
    int room = 0;
    if (const int error = fetch(room, bytes)) {
        return error;
    }
    if (room < 0) {
        return -EINVAL;
    }
    if (level == SOL_SOCKET) {
        return get_socket_option(option, value, bytes, room);
    }
    const bool fits = static_cast<std::size_t>(room) >= sizeof(int);
    if (option == NETLINK_LIST_MEMBERSHIPS) {
        const int error = fits ? deliver(value, netlink_groups(socket_)) : 0;
        return error != 0 ? error : deliver(bytes, int{sizeof(u32)});
    }
    if (!is_netlink_switch(option)) {
        return -ENOPROTOOPT;
    }
    return fits ? deliver_option(int{has_flag(option) ? 1 : 0}, value, bytes, room) : -EINVAL;
}

}  // namespace verbsim::kernel
