// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tests/support/uapi_bench.hpp"

#include <map>

#include "core/abi/time.h"
#include "core/kernel/memory/user_memory.hpp"
#include "core/kernel/net/netdev.hpp"
#include "drivers/devices.hpp"
#include "sim/setup/profile_file.hpp"
#include "tests/support/machine.hpp"
#include "uapi/modules.hpp"
#include "uapi/uverbs/uverbs.hpp"

namespace verbsim::test {

VerbsUser::VerbsUser(const ib_device& device)
    : verbs(thread, {process.adopt(uapi::uverbs::open(0)), static_cast<u32>(device.ops.driver_id)}) {}

VerbsUser::~VerbsUser() {
    process.enter();
    process.exit();
}

bool VerbsUser::furnish() {
    return verbs.make_context() == 0 && (async_file = verbs.open_async_file()) >= 0 &&
           (channel = verbs.create_channel()) >= 0 && (pd = verbs.alloc_pd()) >= 0 && verbs.reg_mr(pd, mr) == 0 &&
           verbs.create_cq(channel, 0xc0, cq) == 0 && verbs.create_qp(IB_QPT_RC, pd, cq.handle, -1, 0x90, qp) == 0;
}

std::string run_with_uapi(const std::string& profile, const std::function<void(BenchDevice&)>& body,
                          const std::function<void(ib_device&)>& adapt) {
    static std::map<std::string, drivers::Profile> profiles;
    if (!profiles.contains(profile)) {
        profiles.emplace(profile, sim::load_profile(profile));
    }
    bool finished = false;
    std::string summaries;
    for (const Finding& finding : run_in_machine([&] {
             BenchDevice bench{drivers::add_device(profiles.at(profile), "dev0", *kernel::add_ethernet())};
             // The device gets its addresses from a work item.
             msleep(10);
             if (adapt) {
                 adapt(*bench.device);
             }
             uapi::start();
             body(bench);
             uapi::stop();
             if (!bench.removed) {
                 drivers::remove_device(*bench.device);
             }
             kernel::report_pin_leaks();
             finished = true;
         })) {
        summaries += finding.summary + "\n";
    }
    return finished ? summaries : summaries + "The test did not reach its end.\n";
}

}  // namespace verbsim::test
