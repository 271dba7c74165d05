// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace verbsim::sim {

/// The whole of a regular file. Throws InputError if it is anything else, cannot be read or exceeds the limit.
std::string read_file(const std::filesystem::path& path, std::size_t limit_bytes);

/// Creates the folders above `path`. Readers see the old contents or the new, and a failure, which throws
/// InputError, leaves no partial file.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

/// A text file as any editor may have saved it, in UTF-8 with no byte-order mark and with LF as the end of a line.
std::string with_plain_line_ends(std::string_view text);

}  // namespace verbsim::sim
