// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace verbsim {

/// A repair of a defect that Linux 6.12 has and that verbsim therefore has too, unless the user asks for the fix.
enum class Fix : std::uint8_t { drain_ud, iwpm_hello, iwpm_early_reply, iwpm_request_leak, iwpm_replay_walk };

struct FixDescription {
    Fix fix;
    std::string_view name;
    std::string_view summary;
};

inline constexpr std::array known_fixes{
    FixDescription{Fix::drain_ud, "drain-ud",
                   "ib_drain_sq marks the end of a UD QP's queue with a SEND, not an RDMA WRITE"},
    FixDescription{Fix::iwpm_hello, "iwpm-hello",
                   "iwpm answers the socket that sent a hello, not the port that its header claims"},
    FixDescription{Fix::iwpm_early_reply, "iwpm-early-reply",
                   "iwpm sets a registration request's buffer before it sends the request"},
    FixDescription{Fix::iwpm_request_leak, "iwpm-request-leak",
                   "iwpm frees a finished request, and a late answer cannot reach the asker's stack"},
    FixDescription{Fix::iwpm_replay_walk, "iwpm-replay-walk",
                   "iwpm finds its place again after dropping the lock in a long replay of mappings"},
};

class Fixes {
public:
    void apply(Fix fix) { bits_ |= bit(fix); }
    [[nodiscard]] bool applied(Fix fix) const { return (bits_ & bit(fix)) != 0; }

private:
    static std::uint64_t bit(Fix fix) { return std::uint64_t{1} << static_cast<unsigned>(fix); }

    std::uint64_t bits_ = 0;
};

}  // namespace verbsim
