// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "core/base/finding.hpp"

namespace verbsim::check {

/// Something unusual that a run has taken the liberty of, and that any later finding may rest on.
struct Premise {
    /// Completes "Before that, ...".
    const char* what;
    const char* advice;
    std::vector<Evidence> evidence;
};

/// The run's later findings tell of it, and of a few before it.
void note_premise(Premise&& premise);
void add_premises(Finding& finding);

}  // namespace verbsim::check
