// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "tests/support/command.hpp"

namespace verbsim::test {

/// Whether this host lets us make a network namespace. No test runs `exec` outside one.
bool has_network_namespaces();

enum class Privilege : bool { root, ordinary };

/// Runs a command in a network namespace of its own, whose loopback interface is up. This build's verbsim is first
/// in PATH, followed by the programs of tests/uapi/clients.
Outcome run_isolated(const std::vector<std::string>& command, Privilege privilege = Privilege::root,
                     Options options = {});

/// `verbsim exec ARGUMENTS -- sh -ec SCRIPT` there. The script may call two functions, which return once a server is
/// ready: `await_tcp PORT`, and `await_cm PORT` for an RDMA CM listener.
Outcome run_exec(std::vector<std::string> arguments, const std::string& script, Privilege privilege = Privilege::root,
                 Options options = {});

}  // namespace verbsim::test

#define VERBSIM_SKIP_WITHOUT_NAMESPACES()                           \
    if (!::verbsim::test::has_network_namespaces()) {               \
        GTEST_SKIP() << "this host forbids `unshare --user --net`"; \
    }
