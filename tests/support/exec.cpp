// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tests/support/exec.hpp"

#include <cstdlib>

#include "tests/support/paths.hpp"

namespace verbsim::test {

bool has_network_namespaces() {
    static const bool allowed = run_isolated({"true"}).status == 0;
    return allowed;
}

Outcome run_isolated(const std::vector<std::string>& command, Privilege privilege, Options options) {
    std::vector<std::string> words{"unshare", "-rn", "sh", "-c", R"(ip link set lo up && exec "$@")", "sh"};
    if (privilege == Privilege::ordinary) {
        words.insert(words.end(), {"unshare", "--map-user=1000", "--map-group=1000"});
    }
    words.insert(words.end(), command.begin(), command.end());
    const char* path = std::getenv("PATH");
    options.environment.insert(options.environment.begin(),
                               {"VERBSIM_CACHE=" + (build_root() / "test-cache").string(),
                                "PATH=" + program_folder().string() + ":" + (build_root() / "clients").string() + ":" +
                                    (path != nullptr ? path : "/usr/bin") + ":/usr/sbin"});
    return run_program(words, options);
}

Outcome run_exec(std::vector<std::string> arguments, const std::string& script, Privilege privilege, Options options) {
    const std::string functions = R"sh(
        await_tcp() { until ss -Hltn "sport = $1" | grep -q .; do sleep 0.02; done; }
        await_cm() { until rdma resource show cm_id | grep LISTEN | grep -q ":$1"; do sleep 0.02; done; }
    )sh";
    arguments.insert(arguments.begin(), {"verbsim", "exec"});
    arguments.insert(arguments.end(), {"--", "sh", "-ec", functions + script});
    return run_isolated(arguments, privilege, std::move(options));
}

}  // namespace verbsim::test
