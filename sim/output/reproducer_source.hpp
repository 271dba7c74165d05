// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>

#include "sim/search/fuzz/workload.hpp"

namespace verbsim::sim {

/// A workload as C that stands alone, with just the parts of the interpreter that it uses.
struct ReproducerSource {
    /// A kernel module, and a program. Each is empty if the workload has nothing for it to do.
    std::string module;
    std::string program;
};

/// `remarks` are sentences for the comment at the top.
ReproducerSource reproducer_source(const Workload& workload, const Operations& operations,
                                   const std::vector<std::string>& remarks);

/// The paragraphs of `source`, which is formatted as the kernel's C is, that `user` needs, directly or not.
std::string needed_paragraphs(std::string_view source, std::string_view user);

}  // namespace verbsim::sim
