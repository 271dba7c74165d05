// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string_view>

/// The files that commands write for the user. None replaces a file that the user could miss.
namespace verbsim::sim {

struct OutputKind {
    /// Completes "is not ...".
    const char* description;
    /// Whether a file that begins so, or for a file of up to 1 MiB is so, is an earlier output of this kind.
    bool (*recognises)(std::string_view head);
};

/// Whether `path` is absent, empty or an earlier output of that kind.
bool may_replace(const std::filesystem::path& path, const OutputKind& kind);

/// Throws InputError unless `may_replace`.
void refuse_to_replace(const std::filesystem::path& path, const OutputKind& kind);

/// `refuse_to_replace`, then `write_file_atomically`.
void write_output(const std::filesystem::path& path, const OutputKind& kind, std::string_view contents);

}  // namespace verbsim::sim
