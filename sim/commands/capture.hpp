// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/commands/request.hpp"
#include "sim/output/verdict.hpp"
#include "sim/session/session.hpp"

namespace verbsim::sim {

/// For --pcap: runs the verdict's schedule again and writes its frames. After a search that is the schedule of the
/// first finding, or with none the one that `run` takes. On failure sets `verdict.error`, and the findings stay.
void capture_frames(const Request& request, Session& session, Verdict& verdict);

}  // namespace verbsim::sim
