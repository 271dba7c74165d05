// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/export.hpp"
#include "core/base/machine.hpp"
#include "core/check/memory/statics.hpp"
#include "sim/module/link.hpp"
#include "sim/module/symbols.hpp"

namespace verbsim::sim {

using Addresses = std::map<std::string, void*, std::less<>>;

/// A built module in this process's memory.
class Mapping {
public:
    /// Runs none of its code. Throws InputError.
    explicit Mapping(BuiltModule built);

    /// Points its imports at the kernel's exports, or else at `exports`. Throws InputError for those that neither has.
    void bind(const Addresses& exports) const;
    /// Points them at what `find` gives. Returns those for which that is null, each with a phrase on where it is used.
    [[nodiscard]] std::map<std::string, std::string> bind_with(
        const std::function<void*(std::string_view)>& find) const;

    /// What it defines under names that start with `prefix`, by the rest of the name.
    [[nodiscard]] Addresses definitions(std::string_view prefix) const;
    [[nodiscard]] const Image& image() const { return image_; }
    [[nodiscard]] const BuiltModule& built() const { return built_; }

private:
    [[nodiscard]] std::byte* at(std::uint64_t file_address) const;
    /// "used at FILE:LINE", or what is known short of that.
    [[nodiscard]] std::string first_use_of(std::string_view symbol, Symbols& symbols) const;

    BuiltModule built_;
    std::shared_ptr<void> library_;
    std::uintptr_t bias_ = 0;
    Image image_;
    std::shared_ptr<check::GuardedStatics> statics_;
    /// Whole pages of constants and import slots, read-only except while binding.
    std::span<std::byte> sealed_;
};

/// Null if the kernel does not export `name`.
const Export* find_kernel_export(std::string_view name);

}  // namespace verbsim::sim
