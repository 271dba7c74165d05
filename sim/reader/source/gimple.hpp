// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/reader/splat.hpp"

/// The compiler's view of a C file.
namespace verbsim::sim::reader {

/// What an argument points at.
struct Object {
    /// As lockdep would print it: "&id_priv->handler_mutex", "rtnl_mutex".
    std::string name;
    /// Equal for one variable, or for one member of one type; empty if it is neither.
    std::string key = {};
    /// There is only one of it.
    bool is_global = false;
    /// If it is simply one of the function's parameters: which.
    std::optional<std::size_t> parameter = {};
};

struct SourceCall {
    /// Empty for a call through a pointer.
    std::string callee;
    std::vector<Object> arguments;
    int line = 0;
};

struct BasicBlock {
    std::vector<SourceCall> calls;
    /// The exit is `exit_block`.
    std::vector<int> successors;
    /// If it ends by testing what one of its calls returned: which call, and where it goes if that is not zero.
    std::optional<std::pair<std::size_t, int>> test = {};
};

inline constexpr int entry_block = 2;
inline constexpr int exit_block = 1;

struct SourceFunction {
    std::string name;
    /// Where its code is, which for an inline function is a header.
    std::string file;
    std::map<int, BasicBlock> blocks;
};

/// One C file, after the preprocessor.
struct Unit {
    std::string file;
    std::map<std::string, SourceFunction> functions = {};
    /// By the key of the object: the name that a workqueue is made with, and the function that a work item is given.
    std::multimap<std::string, std::string> queue_names = {};
    std::multimap<std::string, std::string> work_functions = {};
};

/// Reads what `gcc -O0 -fdump-tree-ssa-lineno-blocks` writes: each function's calls and flow of control, with macros
/// expanded, cleanups made explicit and nothing inlined.
Unit read_gimple(std::string file, std::string_view dump);

}  // namespace verbsim::sim::reader
