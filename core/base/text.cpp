// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/text.hpp"

namespace verbsim {

std::string counted(unsigned long long count, std::string_view noun) {
    std::string digits = std::to_string(count);
    for (std::size_t position = digits.size(); position > 3;) {
        position -= 3;
        digits.insert(position, 1, ',');
    }
    return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

}  // namespace verbsim
