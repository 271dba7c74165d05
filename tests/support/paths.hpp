// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace verbsim::test {

std::filesystem::path source_root();
std::filesystem::path build_root();
/// The folder of the verbsim that tests run: this build's, or where VERBSIM_UNDER_TEST says.
std::filesystem::path program_folder();
/// The reference material beside the checkout, or where VERBSIM_SHARED says. It may be absent.
std::filesystem::path shared_root();
/// Linux 6.12's source, where VERBSIM_LINUX says or where the reference VM keeps it. It may be absent.
std::filesystem::path linux_tree();

/// The project's files under `folder`, sorted. Both are relative to `source_root()`.
std::vector<std::string> source_files(const std::string& folder = "");

std::string contents_of(const std::filesystem::path& file);
/// The rest of each line of one of the project's files that starts with `lead`.
std::vector<std::string> lines_starting(const std::string& file, std::string_view lead);

/// An empty folder that goes, with its contents, at the end of the scope.
class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Returns the file's path. `name` may include folders.
    std::filesystem::path write(const std::string& name, std::string_view contents);

private:
    std::filesystem::path path_;
};

}  // namespace verbsim::test

#define VERBSIM_SKIP_WITHOUT_SHARED()                                            \
    if (!std::filesystem::is_directory(::verbsim::test::shared_root())) {        \
        GTEST_SKIP() << ::verbsim::test::shared_root().string() << " is absent"; \
    }

#define VERBSIM_SKIP_WITHOUT_LINUX()                                                      \
    if (!std::filesystem::is_directory(::verbsim::test::linux_tree() / "include/uapi")) { \
        GTEST_SKIP() << "no kernel tree: set VERBSIM_LINUX";                              \
    }
