// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/tool.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "core/base/text.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr rlim_t most_memory_bytes = rlim_t{2} << 30U;
constexpr rlim_t most_written_bytes = rlim_t{1} << 30U;
constexpr unsigned most_seconds = 120;
constexpr off_t most_output_bytes = off_t{1} << 20U;

std::string search_path() {
    const char* path = std::getenv("PATH");
    return path != nullptr ? path : "/usr/bin:/bin";
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (std::string& text : strings) {
        pointers.push_back(text.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

void lower_limit(int resource, rlim_t most) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(limit.rlim_cur, most);
    setrlimit(resource, &limit);
}

[[noreturn]] void become(const char* program, char** arguments, char** environment, const char* folder, int output) {
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(STDIN_FILENO);
    lower_limit(RLIMIT_AS, most_memory_bytes);
    lower_limit(RLIMIT_FSIZE, most_written_bytes);
    lower_limit(RLIMIT_CPU, most_seconds);
    lower_limit(RLIMIT_CORE, 0);
    alarm(most_seconds);
    const bool ready = open("/dev/null", O_RDONLY) == STDIN_FILENO && chdir(folder) == 0;
    if (ready) {
        execve(program, arguments, environment);
    }
    perror(ready ? program : folder);
    _exit(127);
}

}  // namespace

std::filesystem::path find_tool(const std::string& name) {
    const std::string path = search_path();
    for (const std::string_view folder : split(path, ':')) {
        const std::filesystem::path candidate = std::filesystem::path(folder) / name;
        std::error_code error;
        if (access(candidate.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(candidate, error)) {
            return std::filesystem::absolute(candidate);
        }
    }
    throw InputError("building a module needs {}, which is not on PATH; Debian has it in build-essential", name);
}

Tool::Tool(std::vector<std::string> command, const std::filesystem::path& folder)
    : name_(command.front()), output_(memfd_create("verbsim-tool", MFD_CLOEXEC)) {
    const std::filesystem::path program = find_tool(name_);
    // gcc finds its own parts from this.
    command.front() = program;
    std::vector<std::string> environment{"PATH=" + search_path(), "LC_ALL=C"};
    for (const std::string name : {"HOME", "TMPDIR"}) {
        if (const char* value = std::getenv(name.c_str())) {
            environment.push_back(name + "=" + value);
        }
    }
    std::vector<char*> arguments = null_terminated(command);
    std::vector<char*> variables = null_terminated(environment);
    // If SIGCHLD was inherited as ignored, the tool's status would be thrown away.
    std::signal(SIGCHLD, SIG_DFL);
    if (output_.get() >= 0) {
        process_ = fork();
    }
    if (process_ < 0) {
        throw InputError("cannot start {}: {}", name_, std::strerror(errno));
    }
    if (process_ == 0) {
        become(program.c_str(), arguments.data(), variables.data(), folder.c_str(), output_.get());
    }
}

Tool::~Tool() {
    // Killing gcc would leave its cc1 writing into a folder that is about to go.
    if (process_ > 0) {
        waitpid(process_, nullptr, 0);
    }
}

Tool::Result Tool::wait() {
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = -1;
    const off_t bytes = std::clamp(lseek(output_.get(), 0, SEEK_END), off_t{0}, most_output_bytes);
    std::string output(static_cast<std::size_t>(bytes), '\0');
    output.resize(static_cast<std::size_t>(std::max(pread(output_.get(), output.data(), output.size(), 0), 0L)));
    if (WIFSIGNALED(status)) {
        const int signal = WTERMSIG(status);
        output += signal == SIGALRM || signal == SIGXCPU
                      ? fmt::format("{} did not finish in {} seconds\n", name_, most_seconds)
                      : fmt::format("{} was ended by a signal: {}\n", name_, strsignal(signal));
    }
    return {status == 0, std::move(output)};
}

std::string Tool::output_or_throw(const std::string& failure) {
    Result result = wait();
    if (!result.succeeded) {
        result.output.erase(result.output.find_last_not_of('\n') + 1);
        throw InputError("{}:\n{}", failure, result.output);
    }
    return std::move(result.output);
}

}  // namespace verbsim::sim
