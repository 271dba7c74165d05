// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// From decoded text to what the kernel printed. Each function takes linear time.
namespace verbsim::sim::reader {

struct Log {
    /// From this offset on, the lines come from the task or CPU with this id.
    struct Caller {
        std::size_t offset;
        std::uint64_t id;
    };

    /// Indentation is kept, and so are lines that were wrapped between words: only diagrams depend on line ends.
    std::string text;
    std::vector<Caller> callers;
};

/// Removes quoting, time stamps, log levels, caller ids and syslog's prefixes, and parts lines that were joined.
Log normalise(std::string_view decoded);

struct Unfolded {
    std::string text;
    /// Many lines have the full width and few are just short of it, unlike those of a text wrapped between words.
    bool likely;
};

/// The text as it was before a terminal cut its lines at a fixed width, if it may have been cut so.
std::optional<Unfolded> unfold(std::string_view decoded);

}  // namespace verbsim::sim::reader
