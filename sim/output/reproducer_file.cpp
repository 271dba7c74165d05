// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/reproducer_file.hpp"

#include <fmt/core.h>

#include "sim/module/digest.hpp"

namespace verbsim::sim {
namespace {

std::string with_checksum(std::string_view source) {
    return fmt::format("{}\n/* verbsim replaces this file only while its checksum is {}. */\n", source,
                       digest_of(source).substr(0, 8));
}

bool is_unedited(std::string_view text) {
    return text == with_checksum(text.substr(0, text.rfind("\n/* ")));
}

}  // namespace

const OutputKind reproducer_file{"a module as verbsim wrote it", is_unedited};

bool is_reproducer(const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::is_regular_file(path, error) && may_replace(path, reproducer_file);
}

void save_reproducer(const std::filesystem::path& path, const std::string& source) {
    write_output(path, reproducer_file, with_checksum(source));
}

}  // namespace verbsim::sim
