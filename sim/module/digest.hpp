// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace verbsim::sim {

/// A 128-bit fingerprint of a sequence of byte strings. It tells accidental changes apart, not deliberate ones.
class Digest {
public:
    static constexpr std::size_t hex_digits = 32;

    Digest& add(std::string_view bytes);
    Digest& add_word(std::uint64_t word);
    [[nodiscard]] std::string hex() const;
    [[nodiscard]] std::uint64_t low_word() const { return low_; }

private:
    std::uint64_t low_ = 1;
    std::uint64_t high_ = 2;
};

inline std::string digest_of(std::string_view bytes) {
    return Digest().add(bytes).hex();
}

/// Of a file of any size, or of as much of it as can be read.
std::string digest_of_file(const std::filesystem::path& path);

}  // namespace verbsim::sim
