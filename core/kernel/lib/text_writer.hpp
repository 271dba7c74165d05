// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/call.hpp"

namespace verbsim::kernel {

/// Fills a buffer, and goes on counting when it is full.
class TextWriter {
public:
    explicit TextWriter(std::span<char> buffer) : buffer_(buffer) {}
    /// One whose text and length nobody wants.
    TextWriter() : discards_(true) {}

    [[nodiscard]] bool discards() const { return discards_; }

    void put(char character) {
        if (length_ < buffer_.size()) {
            buffer_[length_] = character;
        }
        ++length_;
    }

    void put(std::string_view text) {
        if (length_ < buffer_.size()) {
            text.copy(&buffer_[length_], buffer_.size() - length_);
        }
        length_ += text.size();
    }

    void repeat(char character, long count) {
        for (; count > 0; --count) {
            put(character);
        }
    }

    void number(std::uint64_t value, unsigned base = 10, long least_digits = 1, bool upper_case = false);

    /// Adds the NUL, and returns the length of the whole text.
    int finish() {
        if (!buffer_.empty()) {
            buffer_[std::min(length_, buffer_.size() - 1)] = '\0';
        }
        return static_cast<int>(length_);
    }

    [[nodiscard]] std::string_view text() const { return {buffer_.data(), std::min(length_, buffer_.size())}; }

private:
    std::span<char> buffer_;
    std::size_t length_ = 0;
    bool discards_ = false;
};

/// What `%p` followed by `extension` prints, but for %pV and %px. `count` is the length for %ph and %pb, or -1.
void write_pointer(TextWriter& out, const void* pointer, std::string_view extension, int count, Call call);

/// What the kernel prints in place of following a null or error pointer. Null for any other.
const char* describe_bad_pointer(const void* pointer);

}  // namespace verbsim::kernel
