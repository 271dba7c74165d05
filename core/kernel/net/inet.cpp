// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Addresses from text.
#include "core/abi/inet.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/base/export.hpp"

namespace verbsim::kernel {
namespace {

/// The characters of `alphabet` that `text` starts with, or none unless the text then ends or has a delimiter. A
/// `delimiter` of -1 stands for any character that no address has.
std::string_view leading_address(const char* text, int length, std::string_view alphabet, int delimiter,
                                 const char** end) {
    const std::string_view whole(text,
                                 length < 0 ? std::strlen(text) : strnlen(text, static_cast<std::size_t>(length)));
    std::size_t used = 0;
    while (used < whole.size() && whole[used] != delimiter && alphabet.find(whole[used]) != std::string_view::npos) {
        ++used;
    }
    if (end != nullptr) {
        *end = text + used;
    }
    // A colon is left over only after an IPv4 address, where it starts a port.
    const bool ends_well = used == whole.size() || whole[used] == delimiter || whole[used] == ':' ||
                           (delimiter == -1 && std::isxdigit(static_cast<unsigned char>(whole[used])) == 0);
    return whole.substr(0, ends_well ? used : 0);
}

}  // namespace

extern "C" {

__be32 in_aton(const char* text) {
    std::uint32_t address = 0;
    for (int part = 0; part < 4; ++part) {
        std::uint32_t value = 0;
        for (; *text != '\0' && *text != '.' && *text != '\n'; ++text) {
            value = value * 10 + static_cast<std::uint32_t>(*text - '0');
        }
        text += *text != '\0' ? 1 : 0;
        address = address << 8U | value;
    }
    return htonl(address);
}

int in4_pton(const char* text, int length, u8* address, int delimiter, const char** end) {
    // Unlike libc, Linux takes leading zeroes.
    std::string_view rest = leading_address(text, length, "0123456789.", delimiter, end);
    std::array<u8, 4> parts{};
    for (u8& part : parts) {
        const auto [after, error] = std::from_chars(rest.begin(), rest.end(), part);
        if (error != std::errc{} || (after == rest.end()) != (&part == &parts.back())) {
            return 0;
        }
        rest = {std::min(after + 1, rest.end()), rest.end()};
    }
    std::copy(parts.begin(), parts.end(), address);
    return 1;
}

int in6_pton(const char* text, int length, u8* address, int delimiter, const char** end) {
    std::array<char, INET6_ADDRSTRLEN + 1> word{};
    leading_address(text, length, "0123456789.:abcdefABCDEF", delimiter, end).copy(word.data(), word.size() - 1);
    return inet_pton(AF_INET6, word.data(), address) == 1 ? 1 : 0;
}

}  // extern "C"

VERBSIM_EXPORT(in_aton);
VERBSIM_EXPORT(in4_pton);
VERBSIM_EXPORT(in6_pton);

}  // namespace verbsim::kernel
