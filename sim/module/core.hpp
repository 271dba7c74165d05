// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/module/diff.hpp"
#include "sim/module/module.hpp"

namespace verbsim::sim {

struct Build;
struct BuiltModule;
struct Headers;
class LinuxTree;
class Mapping;

struct CoreChoice {
    /// A Linux tree's path; empty for the built-in core.
    std::string tree = {};
    /// For a tree: diffs to apply, and the kinds of device, such as "rxe", whose drivers it is to have.
    std::vector<Diff> diffs = {};
    std::vector<std::string> devices = {};
    /// Its RDMA modules count how often each of their lines runs.
    bool coverage = false;
    /// False gives the simulated kernel alone, with no core's headers or exports.
    bool rdma = true;
    /// Files of the tree that count as patched, beside those of `diffs`.
    std::vector<std::string> changed_files = {};
};

/// What modules are compiled against and bound to: the simulated kernel, and one of the RDMA cores.
class Core {
public:
    /// Builds a tree's core, or takes it from the cache, and adds its images to the machine. Runs none of its code.
    /// Throws InputError.
    explicit Core(const CoreChoice& choice = {});
    ~Core();

    /// "the built-in core", or such as "Linux 6.12.122".
    [[nodiscard]] const std::string& name() const;
    [[nodiscard]] const Headers& headers() const;
    /// Null for the built-in core.
    [[nodiscard]] LinuxTree* tree() const;
    /// A tree's: vmlinux, and then each module after those that it uses.
    [[nodiscard]] const std::vector<Module>& modules() const;
    [[nodiscard]] const Module* module_named(std::string_view name) const;
    /// Of all that was compiled of the tree.
    [[nodiscard]] std::string digest() const;
    /// A global function or variable of a tree's images; null if there is none.
    [[nodiscard]] void* symbol(std::string_view name) const;

    /// What the kernel or the core exports under that name, or null.
    [[nodiscard]] void* find_export(std::string_view name) const;
    /// The same, or a stub if the name is not weak and the tree has it in a file that was not compiled.
    void* import_for_module(std::string_view name, bool weak);

    /// For building and mapping other modules.
    Build& build();
    Mapping map(BuiltModule built, Owner owner);

private:
    struct State;

    void load_tree(const CoreChoice& choice);
    void add(BuiltModule built, bool coverage);
    [[nodiscard]] void* from_executable(std::string_view name) const;
    void* stub_for(std::string_view name);

    std::unique_ptr<State> state_;
};

}  // namespace verbsim::sim
