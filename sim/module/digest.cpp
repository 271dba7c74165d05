// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/digest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "core/base/random.hpp"

namespace verbsim::sim {

Digest& Digest::add(std::string_view bytes) {
    add_word(bytes.size());
    for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data() + offset, std::min(sizeof word, bytes.size() - offset));
        add_word(word);
    }
    return *this;
}

Digest& Digest::add_word(std::uint64_t word) {
    high_ = mix(high_, low_ ^ word);
    low_ = mix(low_, word);
    return *this;
}

std::string Digest::hex() const {
    return fmt::format("{:016x}{:016x}", high_, low_);
}

std::string digest_of_file(const std::filesystem::path& path) {
    Digest digest;
    std::ifstream file(path, std::ios::binary);
    std::string block(std::size_t{64} << 10U, '\0');
    while (file.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0) {
        digest.add({block.data(), static_cast<std::size_t>(file.gcount())});
    }
    return digest.hex();
}

}  // namespace verbsim::sim
