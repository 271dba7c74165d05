// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <memory>

#include "sim/reader/splat.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace verbsim::sim::reader {

/// The vmlinux and the modules, with debug information, of the kernel that printed a trace.
class Binaries {
public:
    /// Each is such a file, or a folder with some in or below it. Throws InputError.
    explicit Binaries(const std::vector<std::string>& paths);

    /// The line, in the frame's own function, of the call that returns there; 0 if no binary has the function. Throws
    /// InputError if the function has another size there, so that the binary is of another build.
    int line_of(const TraceFrame& frame);

private:
    struct Binary {
        std::filesystem::path path;
        std::shared_ptr<Dwfl> session = {};
        Dwfl_Module* module = nullptr;
    };

    void add(const std::filesystem::path& path);

    /// By module, with an empty name for vmlinux.
    std::map<std::string, Binary> binaries_;
};

}  // namespace verbsim::sim::reader
