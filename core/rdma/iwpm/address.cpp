// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Comparing and hashing socket addresses.
#include <algorithm>
#include <bit>

#include "core/rdma/iwpm/internal.hpp"

namespace verbsim::rdma {
namespace {

/// Both families have it in the same place.
u16 port_of(const sockaddr_storage& address) {
    return reinterpret_cast<const sockaddr_in&>(address).sin_port;
}

std::span<const u32> host_of(const sockaddr_storage& address) {
    if (address.ss_family == AF_INET) {
        return {&reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr, 1};
    }
    return reinterpret_cast<const sockaddr_in6&>(address).sin6_addr.s6_addr32;
}

/// Bob Jenkins's lookup3 over whole words with a seed of 0, which is what the kernel's jhash computes.
u32 lookup3(std::span<const u32> words) {
    const u32 start = 0xdeadbeef + static_cast<u32>(words.size_bytes());
    std::array<u32, 3> lanes{start, start, start};
    for (std::size_t index = 0; index < words.size(); ++index) {
        if (index != 0 && index % 3 == 0) {
            std::size_t lane = 0;
            for (const int turn : {4, 6, 8, 16, 19, 4}) {
                u32& previous = lanes[(lane + 2) % 3];
                lanes[lane] = (lanes[lane] - previous) ^ std::rotl(previous, turn);
                lane = (lane + 1) % 3;
                previous += lanes[lane];
            }
        }
        lanes[index % 3] += words[index];
    }
    std::size_t lane = 2;
    for (const int turn : {14, 11, 25, 16, 4, 14, 24}) {
        const u32 previous = lanes[(lane + 2) % 3];
        lanes[lane] = (lanes[lane] ^ previous) - std::rotl(previous, turn);
        lane = (lane + 1) % 3;
    }
    return lanes[2];
}

u32 hash_one(const sockaddr_storage& address) {
    return lookup3(std::array<u32, 2>{lookup3(host_of(address)), port_of(address)});
}

}  // namespace

bool iwpm::is_internet(const sockaddr_storage& address) {
    return address.ss_family == AF_INET || address.ss_family == AF_INET6;
}

u32 iwpm::hash_pair(const sockaddr_storage& first, const sockaddr_storage& second) {
    const std::array<u32, 2> hashes{hash_one(first), hash_one(second)};
    return hashes[0] == hashes[1] ? hashes[0] : lookup3(hashes);
}

bool same_endpoint(const sockaddr_storage& one, const sockaddr_storage& other) {
    if (one.ss_family != other.ss_family || !iwpm::is_internet(one) || port_of(one) != port_of(other)) {
        return false;
    }
    const auto host = host_of(one);
    return std::equal(host.begin(), host.end(), host_of(other).begin());
}

bool is_wildcard(const sockaddr_storage& address) {
    const auto host = host_of(address);
    return std::all_of(host.begin(), host.end(), [](u32 word) { return word == 0; });
}

}  // namespace verbsim::rdma
