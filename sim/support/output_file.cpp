// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/support/output_file.hpp"

#include <fstream>

#include "core/base/text.hpp"
#include "sim/support/files.hpp"

namespace verbsim::sim {

bool may_replace(const std::filesystem::path& path, const OutputKind& kind) {
    constexpr std::size_t head_bytes = std::size_t{1} << 20U;
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) {
        return !std::filesystem::exists(std::filesystem::symlink_status(path, error));
    }
    std::ifstream file(path, std::ios::binary);
    std::string head(head_bytes, '\0');
    head.resize(static_cast<std::size_t>(file.read(head.data(), head_bytes).gcount()));
    return head.empty() ? file.eof() : kind.recognises(head);
}

void refuse_to_replace(const std::filesystem::path& path, const OutputKind& kind) {
    if (may_replace(path, kind)) {
        return;
    }
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
        throw InputError("cannot write {}: it is {}", path.string(),
                         std::filesystem::is_directory(path, error) ? "a folder" : "not a regular file");
    }
    throw InputError("{} exists and is not {}, so it is left as it is; remove it, or choose another name",
                     path.string(), kind.description);
}

void write_output(const std::filesystem::path& path, const OutputKind& kind, std::string_view contents) {
    refuse_to_replace(path, kind);
    write_file_atomically(path, contents);
}

}  // namespace verbsim::sim
