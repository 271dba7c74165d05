// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <optional>

#include "sim/commands/request.hpp"
#include "sim/output/pcap.hpp"
#include "sim/output/verdict.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// Does what --pcap asks, if anything. Make it before the command is carried out.
///
/// `run` is captured as it goes, since real threads cannot repeat it. For other commands the verdict's schedule is run
/// again: after a search that of the first finding, or with none the one that `run` takes.
class FrameRecorder {
public:
    explicit FrameRecorder(const Request& request);

    /// On failure sets `verdict.error`, and the findings stay.
    void save(Session& session, Verdict& verdict);

private:
    const Request& request_;
    std::optional<Capture> capture_;
};

}  // namespace verbsim::sim
