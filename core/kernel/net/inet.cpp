// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Addresses from text.
#include "core/abi/inet.h"

#include <arpa/inet.h>

#include <array>
#include <cctype>
#include <cstdint>
#include <cstring>

#include "core/base/export.hpp"

namespace verbsim::kernel {
namespace {

/// Reads the characters that such an address can hold; what follows must be the end of the text, or `delimiter`.
int parse(int family, const char* text, int length, u8* address, int delimiter, const char** end) {
    std::array<char, INET6_ADDRSTRLEN + 1> word{};
    const std::size_t size = length < 0 ? std::strlen(text) : static_cast<std::size_t>(length);
    const char* alphabet = family == AF_INET ? "0123456789." : "0123456789.:abcdefABCDEF";
    std::size_t used = 0;
    while (used < size && used + 1 < word.size() && text[used] != '\0' && text[used] != delimiter &&
           std::strchr(alphabet, text[used]) != nullptr) {
        word[used] = text[used];
        ++used;
    }
    if (end != nullptr) {
        *end = text + used;
    }
    const bool ends_well = used == size || text[used] == '\0' || text[used] == delimiter || delimiter == -1;
    return ends_well && inet_pton(family, word.data(), address) == 1 ? 1 : 0;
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
    return parse(AF_INET, text, length, address, delimiter, end);
}

int in6_pton(const char* text, int length, u8* address, int delimiter, const char** end) {
    return parse(AF_INET6, text, length, address, delimiter, end);
}

}  // extern "C"

VERBSIM_EXPORT(in_aton);
VERBSIM_EXPORT(in4_pton);
VERBSIM_EXPORT(in6_pton);

}  // namespace verbsim::kernel
