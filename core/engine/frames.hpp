// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "core/base/call.hpp"

namespace verbsim::engine {

/// What a function with a frame pointer pushes on entry. verbsim and its modules are all built with them.
struct FrameRecord {
    const FrameRecord* caller;
    Site return_address;
};

/// Calls `visit(frame)` from `frame` outwards for as long as it says true and the chain stays within `stack`.
template <class Visitor>
[[gnu::no_sanitize_address]] void walk_frames(const void* start, std::span<const std::byte> stack, Visitor visit) {
    const std::byte* floor = stack.data();
    for (const auto* frame = static_cast<const FrameRecord*>(start);; frame = frame->caller) {
        const auto* address = reinterpret_cast<const std::byte*>(frame);
        if (address < floor || address > stack.data() + stack.size() - sizeof(FrameRecord) ||
            reinterpret_cast<Site>(frame) % alignof(FrameRecord) != 0 || frame->return_address == 0 || !visit(*frame)) {
            return;
        }
        floor = address + sizeof(FrameRecord);
    }
}

/// The innermost return addresses of a stack.
class Backtrace {
public:
    /// False once it is full.
    bool add(Site site) {
        if (size_ < sites_.size()) {
            sites_[size_++] = site;
        }
        return size_ < sites_.size();
    }
    [[nodiscard]] std::span<const Site> sites() const { return {sites_.data(), size_}; }

private:
    std::array<Site, 64> sites_;
    std::size_t size_ = 0;
};

}  // namespace verbsim::engine
