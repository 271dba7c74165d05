// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/verbs/objects.hpp"

#include <fmt/core.h>

#include "core/base/finding.hpp"
#include "core/check/report.hpp"
#include "core/kernel/faults.hpp"

namespace verbsim::rdma {

void warn_once(Once which, Call call, const char* message, int value, const char* advice) {
    // A drain has no way to fail but this warning, so under --faults nobody is to blame for it.
    if (kernel::faults::struck() && std::string_view(message).starts_with("failed to drain")) {
        return;
    }
    const std::uint32_t bit = 1U << static_cast<unsigned>(which);
    if ((arena::part<VerbsState>().warned.fetch_or(bit) & bit) != 0) {
        return;
    }
    const Origin origin = engine::origin_of(call);
    check::report({.kind = Kind::warning,
                   .summary = fmt::format("WARN_ONCE fired in {}(): {}", call.function,
                                          fmt::format(fmt::runtime(message), value)),
                   .origin = origin,
                   .evidence = {{"It happens", origin}},
                   .advice = advice,
                   .variant = bit});
}

void* allocate_object(const char* type, std::size_t declared_bytes, std::size_t least_bytes, gfp_t flags, Call call) {
    if (declared_bytes < least_bytes) {
        check::report(Kind::contract,
                      fmt::format("The driver's ib_device_ops lack INIT_RDMA_OBJ_SIZE({}, ...), so the core cannot "
                                  "allocate one. Linux would crash here.",
                                  type),
                      call);
        return nullptr;
    }
    return kernel::try_allocate(declared_bytes, flags | __GFP_ZERO, call);
}

}  // namespace verbsim::rdma
