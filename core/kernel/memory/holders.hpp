// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

#include "core/base/arena.hpp"
#include "core/base/call.hpp"

namespace verbsim::kernel {

/// The references that modules hold on one object, and where they took them. Calls from verbsim's own code are not
/// counted. Use it under its owner's Guard.
class Holders {
public:
    void take(Call call);
    void give_back(Call call);
    [[nodiscard]] int count() const { return count_; }

    /// Reports a leak if any are held. Which of several places is at fault cannot be known, so all are shown.
    void report(std::string_view object, std::string_view consequence, std::string_view undo) const;

private:
    int count_ = 0;
    arena::Vector<Origin> places_;
};

}  // namespace verbsim::kernel
