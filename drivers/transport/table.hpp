// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>

#include "core/base/arena_containers.hpp"

namespace verbsim::drivers::transport {

/// Objects by their 24-bit numbers. Numbers are handed out in a circle, so a stale one stays wrong for long.
template <class T>
class Table {
public:
    explicit Table(std::uint32_t first) : first_(first), next_(first) {}

    [[nodiscard]] T* find(std::uint32_t number) const {
        const Recent& recent = recent_[number % recent_.size()];
        return recent.number == number ? recent.object : look_up(number);
    }

    /// The caller's limits keep the table from filling.
    std::uint32_t add(T& object) {
        for (;;) {
            const std::uint32_t number = next_;
            next_ = next_ == last ? first_ : next_ + 1;
            if (add_as(number, object)) {
                return number;
            }
        }
    }

    bool add_as(std::uint32_t number, T& object) {
        recent_[number % recent_.size()] = {};
        return objects_.try_emplace(number, &object).second;
    }

    void remove(std::uint32_t number) {
        objects_.erase(number);
        recent_[number % recent_.size()] = {};
    }

private:
    struct Recent {
        /// No object has the number 0.
        std::uint32_t number = 0;
        T* object = nullptr;
    };

    [[gnu::noinline]] T* look_up(std::uint32_t number) const {
        const auto found = objects_.find(number);
        T* object = found != objects_.end() ? found->second : nullptr;
        recent_[number % recent_.size()] = {number, object};
        return object;
    }

    static constexpr std::uint32_t last = 0xff'fffe;

    std::uint32_t first_;
    std::uint32_t next_;
    arena::HashMap<std::uint32_t, T*> objects_;
    /// Spares a message the hash table's divisions.
    mutable std::array<Recent, 8> recent_{};
};

}  // namespace verbsim::drivers::transport
