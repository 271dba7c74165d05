// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <span>
#include <string>

#include "sim/workloads/clients/verbs.hpp"

namespace verbsim::test {

/// A process that has opened uverbs0. Its constructor makes the current task its thread.
struct VerbsUser {
    explicit VerbsUser(const ib_device& device);
    VerbsUser(const VerbsUser&) = delete;
    VerbsUser& operator=(const VerbsUser&) = delete;
    ~VerbsUser();

    /// Makes the context and all of the objects below. False if any fails.
    bool furnish();

    uapi::SimulatedProcess process{100, "user"};
    sim::Caller thread{process};
    sim::Verbs verbs;

    int async_file = -1;
    int channel = -1;
    int pd = -1;
    sim::UserMr mr;
    sim::UserCq cq;
    sim::UserQp qp;
};

struct BenchDevice {
    ib_device* device;
    /// For a test that has removed the device itself.
    bool removed = false;
};

/// Runs `body` on a fresh machine that has one device of a built-in profile, and the user boundary. `adapt` may change
/// the device before uverbs sees it. Gives the findings' summaries, one a line.
std::string run_with_uapi(const std::string& profile, const std::function<void(BenchDevice&)>& body,
                          const std::function<void(ib_device&)>& adapt = {});

struct FuzzVerdict {
    unsigned accepted = 0;
    unsigned refused = 0;
    /// What went wrong; empty if nothing did.
    std::string fault;
};

/// Reads `program` as a list of valid uverbs, rdma_cm and nldev requests, each with some of its bytes spoilt, and has a
/// process send them. None may cause a finding, give an errno that is the kernel's own, or harm a second process.
FuzzVerdict feed_uapi(std::span<const unsigned char> program);

}  // namespace verbsim::test
