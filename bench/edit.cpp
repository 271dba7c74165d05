// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// From an edit of cma.c to a connection, with kbuild and a VM.
#include <fmt/core.h>

#include <chrono>

#include "bench/suite.hpp"

namespace verbsim::bench {
namespace {

constexpr std::string_view edited_file = "drivers/infiniband/core/cma.c";
constexpr std::string_view connection =
    "rping -s -C 1 & until rdma resource show cm_id | grep -q LISTEN; do sleep 0.01; done; "
    "rping -c -C 1 -a $(ip -4 -o address show eth0 | sed 's,.* inet ,,; s,/.*,,') && wait $!";

/// A line that changes the object file, and that no cache has seen.
std::string fresh_line() {
    return fmt::format("long cma_edited = {};", std::chrono::system_clock::now().time_since_epoch().count());
}

void require(const Words& probe, const char* reason) {
    try {
        run_program(probe);
    } catch (const std::runtime_error&) {
        throw Skipped(reason);
    }
}

/// The kernel is rebuilt in an overlay, in a mount namespace of its own, so its tree stays as it is.
void edit_for_vm(benchmark::State& state) {
    if (quick()) {
        throw Skipped("it rebuilds a kernel, which a quick run does not");
    }
    const std::string mount =
        "mkdir -p overlay && mount -t tmpfs none overlay && cd overlay && mkdir upper work linux-source-6.12 && "
        "ln -s \"$0\" lower && mount -t overlay -o userxattr,lowerdir=lower,upperdir=upper,workdir=work none "
        "linux-source-6.12";
    require({"unshare", "--map-root-user", "--mount", "sh", "-c", mount, linux_tree()},
            "it needs an overlay in a mount namespace");
    const std::string rebuild = fmt::format(
        "echo '{}' >>linux-source-6.12/{} && make -s -C linux-source-6.12 -j\"$(nproc)\" bzImage && "
        "LINUX_VM_CACHE=$PWD \"$1\" \"rdma link add rxe0 type rxe netdev eth0 && {{ $2; }}\"",
        fresh_line(), edited_file);
    state.counters["seconds"] =
        run_program({"unshare", "--map-root-user", "--mount", "sh", "-c", mount + " && " + rebuild, linux_tree(),
                     linux_vm(), std::string(connection)})
            .seconds;
}

[[maybe_unused]] const bool edit_registered = [] {
    add_once("edit/vm_cma", edit_for_vm);
    return true;
}();

}  // namespace
}  // namespace verbsim::bench
