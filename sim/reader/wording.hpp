// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/model.hpp"

/// What a report claims, in plain words.
namespace verbsim::sim::reader {

inline constexpr std::string_view untitled_assumption =
    "The diagram has no titles, so its columns are told apart by their indentation. Check that each is one task.";

/// The claim as a whole.
std::string claim_sentence(const Claim& claim);

/// Its parts, for the kinds that predict a hang.
std::vector<std::string> step_sentences(const Claim& claim, const Model& model);

/// How the link after `from` is taken under it.
std::string edge_sentence(const Claim& claim, const Model& model, std::size_t from);
std::string handler_sentence(const Claim& claim);
std::string interrupted_sentence(const Claim& claim);

/// For a class that is known to be no lock: what waiting for it means. Otherwise empty.
std::string_view meaning_of(std::string_view name);

/// "name()", or `otherwise` if there is no name.
std::string called(const std::string& function, std::string_view otherwise = "a task");

}  // namespace verbsim::sim::reader
