// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/model.hpp"

namespace verbsim::sim::reader {

/// What in the report itself suggests a false alarm, the strongest first, each with the annotation that would fit.
std::vector<std::string> doubts_of(const Claim& claim, const Model& model);

/// If the functions that take a link and those that hold it are named for different kinds of object, such as a
/// listener and a connection: a sentence that says so. Otherwise empty.
std::string roles_of(const Claim& claim, std::size_t link);

/// The call that takes the inner of two such locks.
std::string_view nested_call(const Lock& lock, Mode mode);

}  // namespace verbsim::sim::reader
