// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/tool.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "core/base/text.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr rlim_t most_memory_bytes = rlim_t{2} << 30U;
constexpr rlim_t most_written_bytes = rlim_t{1} << 30U;
constexpr off_t most_output_bytes = off_t{8} << 20U;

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

void open_roots(const std::array<std::string, 3>& folders) {
    int number = Roots::first_descriptor;
    for (const std::string& folder : folders) {
        close(number);
        if (const int opened = open(folder.c_str(), O_PATH | O_DIRECTORY); opened >= 0 && opened != number) {
            dup2(opened, number);
            close(opened);
        }
        ++number;
    }
}

[[noreturn]] void become(const char* program, char** arguments, char** environment, const char* folder, int output,
                         const ToolOptions& options) {
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(STDIN_FILENO);
    open_roots(options.roots.folders());
    lower_limit(RLIMIT_AS, most_memory_bytes);
    lower_limit(RLIMIT_FSIZE, most_written_bytes);
    lower_limit(RLIMIT_CPU, options.most_seconds);
    lower_limit(RLIMIT_CORE, 0);
    alarm(options.most_seconds);
    const bool ready = open(options.input.c_str(), O_RDONLY) == STDIN_FILENO && chdir(folder) == 0;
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
    const bool is_essential = name == "gcc" || name == "g++" || name == "make";
    throw InputError("building needs {}, which is not on PATH; Debian has it in the package {}", name,
                     is_essential ? "build-essential" : name);
}

std::size_t usable_processors() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<std::size_t>(CPU_COUNT(&allowed)) : 1;
}

Tool::Tool(std::vector<std::string> command, const std::filesystem::path& folder, ToolOptions options)
    : name_(command.front()), options_(std::move(options)), output_(memfd_create("verbsim-tool", MFD_CLOEXEC)) {
    const std::filesystem::path program = find_tool(name_);
    // gcc finds its own parts from this.
    command.front() = program;
    // gcc and make take their folder's name from PWD.
    std::vector<std::string> environment{"PATH=" + search_path(), "LC_ALL=C", "PWD=" + folder.string()};
    environment.insert(environment.end(), options_.environment.begin(), options_.environment.end());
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
        become(program.c_str(), arguments.data(), variables.data(), folder.c_str(), output_.get(), options_);
    }
}

Tool::~Tool() {
    // Killing gcc would leave its cc1 writing into a folder that is about to go.
    if (process_ > 0) {
        waitpid(process_, nullptr, 0);
    }
}

bool Tool::has_ended() const {
    siginfo_t child{};
    return waitid(P_PID, static_cast<id_t>(process_), &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid != 0;
}

Tool::Result Tool::wait() {
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = -1;
    if (status != 0 && interrupted()) {
        throw InputError("the build was interrupted; the next one goes on from here");
    }
    const off_t bytes = std::clamp(lseek(output_.get(), 0, SEEK_END), off_t{0}, most_output_bytes);
    std::string output(static_cast<std::size_t>(bytes), '\0');
    output.resize(static_cast<std::size_t>(std::max(pread(output_.get(), output.data(), output.size(), 0), 0L)));
    if (WIFSIGNALED(status)) {
        const int signal = WTERMSIG(status);
        output += signal == SIGALRM || signal == SIGXCPU
                      ? fmt::format("{} did not finish in {} seconds\n", name_, options_.most_seconds)
                      : fmt::format("{} was ended by a signal: {}\n", name_, strsignal(signal));
    }
    return {status == 0, std::move(output)};
}

std::string Tool::output_or_throw(const std::string& failure) {
    Result result = wait();
    if (!result.succeeded) {
        result.output.erase(result.output.find_last_not_of('\n') + 1);
        throw InputError("{}:\n{}", failure, options_.roots.shown(result.output));
    }
    return std::move(result.output);
}

}  // namespace verbsim::sim
