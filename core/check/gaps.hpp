// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/call.hpp"

/// What keeps a run with no finding from being clean. None of these is a switch point.
namespace verbsim::check {

struct Gap {
    enum class Type : std::uint8_t {
        /// A limit of verbsim's ended the run.
        limit,
        /// An init or probe function failed, or a module could not run.
        failure,
        /// Something that the user's code registered never got a device. Another schedule may give it one.
        no_device,
    };

    Type type;
    /// Says why, and what to do.
    std::string sentence;
    /// The negative errno of the function that failed, if any, and the image that it is in.
    int error = 0;
    int image = -1;
    /// For such a function, the start of `sentence` that says only what happened.
    std::size_t event_length = 0;
};

/// Those of the present or the latest run.
std::vector<Gap> gaps();

void note_limit(std::string_view sentence);
/// The same, and the run ends here.
[[noreturn]] void end_at_limit(std::string sentence);

/// Some of the user's code cannot run at all.
void note_untested(std::string_view sentence);
/// `who` starts the sentence: "The init function of acme".
void note_failure(std::string_view who, int error, int image);

/// The code at `site` registers `object`, which does nothing until it gets a device. `what` names it: "The RDMA client
/// acme". `advice` is a sentence. It counts only if that code is the user's.
void expect_device(const void* object, Site site, std::string_view what, std::string_view advice);
/// It has been given one.
void note_device(const void* object);
/// The code at `site` registers a device of its own, so its module has something to work on.
void note_own_device(Site site);
/// A driver's probe function has returned `error`, which is not 0.
void note_failed_probe(const void* driver, std::string_view device, int error);

}  // namespace verbsim::check
