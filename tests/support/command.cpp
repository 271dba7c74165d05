// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tests/support/command.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <ostream>

#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

[[noreturn]] void become(std::vector<std::string> command, Options options, const std::filesystem::path& streams) {
    dup2(open((streams / "in").c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open((streams / "out").c_str(), O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    dup2(open((streams / "err").c_str(), O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    for (std::string& variable : options.environment) {
        putenv(variable.data());
    }
    std::vector<char*> arguments(command.size() + 1);
    std::transform(command.begin(), command.end(), arguments.begin(), [](std::string& word) { return word.data(); });
    alarm(options.timeout_seconds);
    if (chdir(options.folder.c_str()) == 0) {
        execvp(arguments[0], arguments.data());
    }
    perror(arguments[0]);
    _exit(127);
}

}  // namespace

std::vector<ReportedFinding> Outcome::findings() const {
    const auto document = nlohmann::json::parse(out);
    std::vector<ReportedFinding> found;
    for (const auto& finding : document.at("findings")) {
        found.push_back({finding.at("kind"), finding.value("locks", std::vector<std::string>()),
                         finding.value("replay", std::string())});
    }
    return found;
}

std::vector<std::string> Outcome::kinds() const {
    std::vector<std::string> found;
    for (const ReportedFinding& finding : findings()) {
        found.push_back(finding.kind);
    }
    return found;
}

std::string Outcome::field(const std::string& pointer) const {
    const auto value = nlohmann::json::parse(out).value(nlohmann::json::json_pointer(pointer), nlohmann::json(""));
    return value.is_string() ? value.get<std::string>() : value.dump();
}

std::vector<std::string> Outcome::list(const std::string& pointer, const std::string& member) const {
    std::vector<std::string> items;
    for (std::string item; !field(item = pointer + "/" + std::to_string(items.size())).empty();) {
        items.push_back(field(item + member));
    }
    return items;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << "\nstdout:\n" << outcome.out << "\nstderr:\n" << outcome.err;
}

Outcome run_program(const std::vector<std::string>& command, const Options& options) {
    const TemporaryFolder home;
    TemporaryFolder streams;
    streams.write("in", options.input);
    const auto out = streams.write("out", "");
    const auto err = streams.write("err", "");
    Options placed = options;
    placed.folder = options.folder.empty() ? home.path() : options.folder;
    const pid_t child = fork();
    if (child == 0) {
        become(command, placed, streams.path());
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) {
        throw std::runtime_error("cannot run " + command.front());
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(out), contents_of(err)};
}

Outcome run_verbsim(std::vector<std::string> arguments, Options options) {
    arguments.insert(arguments.begin(), program_folder() / "verbsim");
    options.environment.insert(options.environment.begin(), "VERBSIM_CACHE=" + (build_root() / "test-cache").string());
    return run_program(arguments, options);
}

}  // namespace verbsim::test
