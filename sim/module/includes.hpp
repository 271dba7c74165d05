// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/module/headers.hpp"
#include "sim/module/seen_files.hpp"

namespace verbsim::sim {

/// A file that the compiler read, with all else that decided what it got from it: that no file of that name came
/// earlier on the search path, the answers of its __has_include, and the values of the CONFIG_ options that it names.
struct Inclusion {
    const SeenFile* file;
    /// The paths whose presence or absence mattered.
    std::vector<const SeenFile*> tried;
    std::uint64_t fingerprint;
    /// It gives __has_include a macro, so we cannot tell what was tried.
    bool is_opaque;
};

/// Works out, from the compiler's list of the files that it read, what would make it read others.
class Includes {
public:
    Includes(SeenFiles& files, const Headers& headers) : files_(files), headers_(headers) {}

    /// `read` are as the compiler, run in `folder`, spelled them. The results last as long as this object.
    std::vector<const Inclusion*> of(std::span<const std::string> command, const std::string& folder,
                                     std::span<const std::string> read);

private:
    /// What a file's text says.
    struct Scan {
        /// Names in `#include "NAME"`, and in `__has_include`.
        std::vector<std::string> quoted;
        std::vector<std::string> probed;
        bool includes_a_macro = false;
        bool probes_a_macro = false;
        std::uint64_t options = 0;
    };

    const Scan& scan_of(const SeenFile& file);
    std::vector<const Inclusion*> along(const std::vector<std::string>& search_path, std::span<const std::string> read);
    Inclusion work_out(const std::vector<std::string>& search_path, const std::string& spelled);

    SeenFiles& files_;
    const Headers& headers_;
    std::unordered_map<const SeenFile*, Scan> scans_;
    /// By search path, which starts with the compiler's own folder, and then by spelling.
    std::map<std::vector<std::string>, std::unordered_map<std::string, Inclusion>> inclusions_;
};

/// The folders in which the compiler looks for headers, in its order, after `folder` itself.
std::vector<std::string> search_path_of(std::span<const std::string> command, const std::string& folder);

}  // namespace verbsim::sim
