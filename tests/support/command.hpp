// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

namespace verbsim::test {

struct Options {
    std::string input = {};
    /// By default a temporary one.
    std::filesystem::path folder = {};
    /// Each is NAME=VALUE.
    std::vector<std::string> environment = {};
    unsigned timeout_seconds = 120;
};

struct ReportedFinding {
    std::string kind;
    std::vector<std::string> locks;
    std::string replay;
};

struct Outcome {
    /// As a shell gives it: 128 plus the number of a signal that ended the program.
    int status = 0;
    std::string out;
    std::string err;

    /// These read `out` as the document that --json gives, and throw if it is none.
    [[nodiscard]] std::vector<ReportedFinding> findings() const;
    [[nodiscard]] std::vector<std::string> kinds() const;
    /// The value at a JSON pointer such as "/schedules": a string as it is, others as JSON, and "" if absent.
    [[nodiscard]] std::string field(const std::string& pointer) const;
    /// The same for each item of the list there, or for what `member`, such as "/name", points at in each.
    [[nodiscard]] std::vector<std::string> list(const std::string& pointer, const std::string& member = "") const;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Runs a program from PATH, with no shell.
Outcome run_program(const std::vector<std::string>& command, const Options& options = {});

/// Runs this build's verbsim, with a module cache in the build folder.
Outcome run_verbsim(std::vector<std::string> arguments, Options options = {});

}  // namespace verbsim::test
