// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "core/base/arena.hpp"

namespace verbsim::drivers::transport {

/// A queue that grows as it fills, so that a deep, empty one costs a schedule nothing. Slots are reused as they were
/// left, and the vectors inside them keep their memory.
template <class T>
class Ring {
public:
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    T& operator[](std::size_t index) { return slots_[(head_ + index) & (capacity_ - 1)]; }
    T& front() { return slots_[head_]; }

    /// The new last element, for the caller to overwrite. References to the others may be invalid afterwards.
    T& push() {
        if (size_ == capacity_) {
            grow();
        }
        return (*this)[size_++];
    }

    void pop() {
        head_ = (head_ + 1) & (capacity_ - 1);
        --size_;
    }

    void clear() { size_ = 0; }

    template <class Predicate>
    void erase_if(Predicate doomed) {
        std::size_t kept = 0;
        for (std::size_t index = 0; index < size_; ++index) {
            if (!doomed((*this)[index])) {
                std::swap((*this)[kept++], (*this)[index]);
            }
        }
        size_ = kept;
    }

private:
    [[gnu::noinline]] void grow() {
        std::rotate(slots_.begin(), slots_.begin() + static_cast<std::ptrdiff_t>(head_), slots_.end());
        head_ = 0;
        capacity_ = std::max<std::size_t>(2, 2 * capacity_);
        slots_.resize(capacity_);
    }

    arena::Vector<T> slots_;
    std::size_t capacity_ = 0;
    std::size_t head_ = 0;
    std::size_t size_ = 0;
};

}  // namespace verbsim::drivers::transport
