// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

/// liburcu, whose headers clash with the kernel's names and so are seen by one file only.
namespace verbsim::engine::rcu {

void register_thread();
void unregister_thread();
void synchronize();

}  // namespace verbsim::engine::rcu
