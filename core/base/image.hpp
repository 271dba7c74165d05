// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace verbsim {

/// Whose code or static data something is.
enum class Owner : std::uint8_t {
    /// The executable, and the glue between it and a Linux tree.
    verbsim,
    /// What the code under test stands on: a tree's vmlinux and its RDMA modules.
    core,
    /// The code under test: modules, drivers, hardware models, patches in C, and the scenarios that stand in for them.
    user,
};

/// The memory of one loaded object.
struct Image {
    std::span<const std::byte> mapping;
    /// The writable part, which a reset restores.
    std::span<std::byte> data;
    Owner owner = Owner::user;
    /// The part of its code that is verbsim's own, whoever owns the rest.
    std::span<const std::byte> glue = {};
};

/// The loaded objects, in order of addition. A look-up by address costs two loads and a comparison, however many there
/// are, as long as no two share a slot of the address space. The linker gives each a slot of its own.
class Images {
public:
    static constexpr std::uintptr_t slot_bytes = std::uintptr_t{1} << 26U;
    static constexpr std::size_t slots = std::size_t{1} << 14U;

    Images() { candidates_.fill(none); }

    /// Gives its position.
    int add(const Image& image);

    /// The position of the image that holds `address`; -1 if none does.
    [[nodiscard]] int find(std::uintptr_t address) const {
        const int candidate = candidates_[address / slot_bytes % slots];
        if (candidate < 0) {
            return candidate == none ? -1 : search(address);
        }
        return holds((*this)[candidate].mapping, address) ? candidate : -1;
    }

    [[nodiscard]] Owner owner_of(std::uintptr_t address) const {
        const int index = find(address);
        return index < 0 || holds((*this)[index].glue, address) ? Owner::verbsim : (*this)[index].owner;
    }

    const Image& operator[](int index) const { return images_[static_cast<std::size_t>(index)]; }
    [[nodiscard]] std::span<const Image> all() const { return images_; }

private:
    static constexpr std::int16_t none = -1;
    static constexpr std::int16_t several = -2;

    static bool holds(std::span<const std::byte> range, std::uintptr_t address) {
        return address - reinterpret_cast<std::uintptr_t>(range.data()) < range.size();
    }
    [[nodiscard]] int search(std::uintptr_t address) const;

    std::vector<Image> images_;
    /// For each slot, the one image that reaches into it.
    std::array<std::int16_t, slots> candidates_;
};

}  // namespace verbsim
