// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// From an edit of one file of Linux's rxe to the result of a pingpong: in verbsim, and with kbuild and a VM.
#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <fstream>

#include "bench/suite.hpp"

namespace verbsim::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view rxe_folder = "drivers/infiniband/sw/rxe";
constexpr std::string_view edited_file = "rxe_resp.c";
constexpr std::string_view pingpong =
    "ibv_rc_pingpong -g 1 -n 20 -s 1024 -e & until [ -n \"$(ss -Hltn)\" ]; do kill -0 $! || exit; sleep 0.01; done; "
    "ibv_rc_pingpong -g 1 -n 20 -s 1024 -e 127.0.0.1 && wait $!";

/// A line that changes the object file, and that no cache has seen.
std::string fresh_line() {
    return fmt::format("long rxe_edited = {};", std::chrono::system_clock::now().time_since_epoch().count());
}

void require(const Words& probe, const char* reason) {
    try {
        run_program(probe);
    } catch (const std::runtime_error&) {
        throw Skipped(reason);
    }
}

void edit_for_verbsim(benchmark::State& state) {
    const fs::path original = fs::path(linux_tree()) / rxe_folder;
    require({"unshare", "--map-root-user", "--net", "sh", "-c", "command -v ibv_rc_pingpong && command -v ss"},
            "it needs ibverbs-utils, iproute2 and a network namespace");
    const fs::path copy = scratch_path("rxe");
    fs::remove_all(copy);
    fs::create_directories(copy);
    for (const fs::directory_entry& entry : fs::directory_iterator(original)) {
        const fs::path& file = entry.path();
        if (file.extension() == ".c" || file.extension() == ".h" || file.filename() == "Makefile") {
            fs::copy_file(file, copy / file.filename());
        }
    }
    const Words command{"unshare",
                        "--map-root-user",
                        "--net",
                        "sh",
                        "-c",
                        "ip link set lo up && exec \"$@\"",
                        "sh",
                        verbsim_path(),
                        "exec",
                        "--device",
                        copy,
                        "--",
                        "sh",
                        "-c",
                        std::string(pingpong)};
    run_program(command);
    std::ofstream(copy / edited_file, std::ios::app) << fresh_line() << '\n';
    state.counters["seconds"] = run_program(command).seconds;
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
        "echo '{}' >>linux-source-6.12/{}/{} && make -s -C linux-source-6.12 -j\"$(nproc)\" bzImage && "
        "LINUX_VM_CACHE=$PWD \"$1\" \"rdma link add rxe0 type rxe netdev eth0 && {{ $2; }}\"",
        fresh_line(), rxe_folder, edited_file);
    state.counters["seconds"] = run_program({"unshare", "--map-root-user", "--mount", "sh", "-c",
                                             mount + " && " + rebuild, linux_tree(), linux_vm(), std::string(pingpong)})
                                    .seconds;
}

[[maybe_unused]] const bool edit_registered = [] {
    add_once("edit/verbsim", edit_for_verbsim)->Repetitions(quick() ? 1 : 3);
    add_once("edit/vm", edit_for_vm);
    return true;
}();

}  // namespace
}  // namespace verbsim::bench
