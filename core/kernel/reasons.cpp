// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/reasons.hpp"

#include "core/base/export.hpp"

namespace verbsim::kernel {
namespace {

// A Linux tree's RDMA modules call these wherever they use an error number or a completion's error status.

void verbsim_note_error(int error) {
    if (ReasonListener* listener = reason_listener()) {
        listener->on_error_number(error, caller().site);
    }
}

void verbsim_note_failed_request(const char* status) {
    if (ReasonListener* listener = reason_listener()) {
        listener->on_failed_request(nullptr, fmt::format("a request ends with {}", status), caller().site);
    }
}

}  // namespace

VERBSIM_EXPORT(verbsim_note_error);
VERBSIM_EXPORT(verbsim_note_failed_request);

}  // namespace verbsim::kernel
