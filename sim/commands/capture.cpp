// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/capture.hpp"

#include "core/base/text.hpp"
#include "sim/output/pcap.hpp"
#include "sim/search/strategies/random_walk.hpp"

namespace verbsim::sim {

void capture_frames(const Request& request, Session& session, Verdict& verdict) {
    Capture capture;  // NOLINT(misc-const-correctness): the fabric writes to it.
    std::string preface;
    if (verdict.logged != nullptr) {
        session.rerun(verdict.logged->schedule);
    } else if (!verdict.findings.empty()) {
        session.rerun(verdict.findings.front().recording->schedule);
    } else {
        TypicalWalk strategy;
        session.checkers().sites = {};
        session.run(strategy, mix(request.search.seed, 0), false);
        preface = "No schedule failed, so the capture is of the one that `run` takes. ";
    }
    try {
        verdict.notes.push_back(preface + capture.save(request.pcap));
    } catch (const InputError& error) {
        verdict.error = fmt::format("--pcap: {}", error.what());
    }
}

}  // namespace verbsim::sim
