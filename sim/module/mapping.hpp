// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/check/memory/statics.hpp"
#include "sim/module/link.hpp"
#include "sim/module/loaded_objects.hpp"
#include "sim/module/symbols.hpp"

namespace verbsim::sim {

using Addresses = std::map<std::string, void*, std::less<>>;

/// A built module in this process's memory.
class Mapping {
public:
    /// Gives the address of an import, or null.
    using Resolver = std::function<void*(std::string_view name, bool weak)>;

    /// Runs none of its code. It keeps `cache`, since a temporary one must last as long. Throws InputError.
    Mapping(BuiltModule built, Owner owner, std::shared_ptr<const Headers> headers, std::shared_ptr<const Cache> cache);

    /// Points its imports at what `find` gives. Returns those for which that is null, unless they are weak, each with a
    /// phrase on where it is used.
    [[nodiscard]] std::map<std::string, std::string> bind(const Resolver& find) const;

    /// What it defines under names that start with `prefix`, by the rest of the name.
    [[nodiscard]] Addresses definitions(std::string_view prefix) const;
    /// The functions and variables that are not static. The names last as long as the mapping.
    [[nodiscard]] std::vector<std::pair<std::string_view, void*>> globals() const;
    [[nodiscard]] const Image& image() const { return object_->image; }
    [[nodiscard]] const BuiltModule& built() const { return built_; }

private:
    [[nodiscard]] std::byte* at(std::uint64_t file_address) const;
    /// "used at FILE:LINE", or what is known short of that.
    [[nodiscard]] std::string first_use_of(std::string_view symbol, Symbols& symbols) const;

    std::shared_ptr<const Cache> cache_;
    BuiltModule built_;
    std::vector<ElfFile::Symbol> symbols_;
    std::shared_ptr<void> library_;
    std::shared_ptr<LoadedObject> object_;
    std::shared_ptr<check::GuardedStatics> statics_;
    /// Whole pages of constants and import slots, read-only except while binding.
    std::span<std::byte> sealed_;
};

}  // namespace verbsim::sim
