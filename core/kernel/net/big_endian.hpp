// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace verbsim::kernel {

/// Writes fields one after another in network order. The caller has made room for them.
class FieldWriter {
public:
    explicit FieldWriter(std::byte* start) : next_(start) {}

    template <std::size_t Bytes>
    void put(std::uint64_t value) {
        for (std::size_t index = 0; index < Bytes; ++index) {
            next_[index] = static_cast<std::byte>(value >> (8 * (Bytes - 1 - index)));
        }
        next_ += Bytes;
    }

    void put_raw(const void* bytes, std::size_t count) {
        std::memcpy(next_, bytes, count);
        next_ += count;
    }

private:
    std::byte* next_;
};

/// Reads fields one after another in network order. The caller has checked that they are there.
class FieldReader {
public:
    explicit FieldReader(const std::byte* start) : next_(start) {}

    template <class Number, std::size_t Bytes = sizeof(Number)>
    Number take() {
        std::uint64_t value = 0;
        for (std::size_t index = 0; index < Bytes; ++index) {
            value = value << 8U | static_cast<std::uint8_t>(next_[index]);
        }
        next_ += Bytes;
        return static_cast<Number>(value);
    }

    void take_raw(void* bytes, std::size_t count) {
        std::memcpy(bytes, next_, count);
        next_ += count;
    }

    void skip(std::size_t count) { next_ += count; }

private:
    const std::byte* next_;
};

}  // namespace verbsim::kernel
