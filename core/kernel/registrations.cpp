// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/abi/registrations.h"

#include <fmt/core.h>

#include "core/base/export.hpp"
#include "core/check/gaps.hpp"
#include "core/check/memory.hpp"

namespace verbsim::kernel {

extern "C" {

void verbsim_expect_device(const void* object, const char* noun, const char* name, const char* advice) {
    check::expect_device(object, caller().site, fmt::format("The {} {}", noun, name != nullptr ? name : "with no name"),
                         advice);
}

void verbsim_note_probe(const void* object, const char* device, int status) {
    status >= 0 ? check::note_device(object) : check::note_failed_probe(object, device, status);
}

void verbsim_note_own_device() {
    check::note_own_device(caller().site);
}

void verbsim_activate(const void* object, const char* what, const void* function) {
    check::activate(object, what, function, caller("register"));
}

void verbsim_deactivate(const void* object) {
    check::deactivate(object);
}

}  // extern "C"

VERBSIM_EXPORT(verbsim_expect_device);
VERBSIM_EXPORT(verbsim_note_probe);
VERBSIM_EXPORT(verbsim_note_own_device);
VERBSIM_EXPORT(verbsim_activate);
VERBSIM_EXPORT(verbsim_deactivate);

}  // namespace verbsim::kernel
