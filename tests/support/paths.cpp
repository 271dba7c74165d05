// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tests/support/paths.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::test {

namespace fs = std::filesystem;

fs::path source_root() {
    return VERBSIM_SOURCE_DIR;
}

fs::path build_root() {
    return VERBSIM_BUILD_DIR;
}

fs::path program_folder() {
    const char* other_build = std::getenv("VERBSIM_UNDER_TEST");
    return (other_build != nullptr ? fs::absolute(other_build) : build_root()) / "bin";
}

fs::path shared_root() {
    const char* elsewhere = std::getenv("VERBSIM_SHARED");
    return elsewhere != nullptr ? fs::absolute(elsewhere) : source_root().parent_path() / "shared";
}

fs::path linux_tree() {
    if (const char* named = std::getenv("VERBSIM_LINUX")) {
        return fs::absolute(named);
    }
    const char* home = std::getenv("HOME");
    return fs::path(home != nullptr ? home : "/") / ".cache/linux-vm/linux-source-6.12";
}

std::vector<std::string> source_files(const std::string& folder) {
    std::vector<std::string> files;
    for (fs::recursive_directory_iterator entry(source_root() / folder); entry != end(entry); ++entry) {
        const std::string name = entry->path().lexically_relative(source_root());
        if (name == ".git" || name == ".cache" || name == "build" || name == "out") {
            entry.disable_recursion_pending();
        } else if (entry->is_regular_file()) {
            files.push_back(name);
        }
    }
    std::sort(files.begin(), files.end());
    return files;
}

std::string contents_of(const fs::path& file) {
    return sim::read_file(file, std::size_t{1} << 30U);
}

std::vector<std::string> lines_starting(const std::string& file, std::string_view lead) {
    const std::string text = contents_of(source_root() / file);
    std::vector<std::string> rests;
    for (const std::string_view line : sim::split(text, '\n')) {
        if (line.starts_with(lead)) {
            rests.emplace_back(line.substr(lead.size()));
        }
    }
    return rests;
}

TemporaryFolder::TemporaryFolder() {
    std::string name = fs::canonical(fs::temp_directory_path()) / "verbsim-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw std::runtime_error("cannot create " + name);
    }
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const std::string& name, std::string_view contents) {
    sim::write_file_atomically(path_ / name, contents);
    return path_ / name;
}

}  // namespace verbsim::test
