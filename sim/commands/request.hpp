// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/search/options.hpp"
#include "sim/setup/setup.hpp"

namespace verbsim::sim {

enum class Command : std::uint8_t {
    list,
    run,
    explore,
    repro,
    replay,
    conform,
    new_driver,
    bench,
    exec,
    ctl,
    compile,
    fuzz,
    check
};
enum class Format : std::uint8_t { text, ktap, junit };

/// A command line, understood.
struct Request {
    Command command = Command::list;
    /// For `repro` and `replay`, `targets` holds their one argument; for `conform` and `bench`, the driver comes first.
    Setup setup;
    SearchOptions search;
    bool keep_going = false;
    bool faults = false;
    std::vector<std::string> suppression_files;
    std::string out = "out";
    /// Empty for no capture.
    std::string pcap;
    /// Empty for no picture.
    std::string html;
    std::string trace;
    /// For `replay`.
    bool gdb = false;
    /// For `repro REPORT`: where to keep the module, if anywhere, and which of the reports to take.
    std::string emit;
    std::size_t report_number = 1;
    /// The values of --vmlinux.
    std::vector<std::string> binaries;
    bool json = false;
    /// For `exec`: the words after "--", and whether to show the kernel log.
    std::vector<std::string> program;
    bool log = false;
    /// For `fuzz` and `check`.
    std::optional<double> seconds;
    std::string corpus;
    std::string distil;
    std::string base = "HEAD";
    /// For `conform`.
    std::vector<std::string> case_patterns;
    Format format = Format::text;
};

}  // namespace verbsim::sim
