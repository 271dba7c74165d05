// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/capture.hpp"

#include "core/base/text.hpp"
#include "sim/session/typical_walk.hpp"

namespace verbsim::sim {

FrameRecorder::FrameRecorder(const Request& request) : request_(request) {
    if (!request.pcap.empty() && request.command == Command::run) {
        capture_.emplace();
    }
}

void FrameRecorder::save(Session& session, Verdict& verdict) {
    if (request_.pcap.empty() || verdict.interrupted) {
        return;
    }
    std::string preface;
    if (!capture_) {
        capture_.emplace();
        if (verdict.logged != nullptr) {
            session.rerun(verdict.logged->schedule);
        } else if (!verdict.findings.empty()) {
            session.rerun(verdict.findings.front().recording->schedule);
        } else {
            TypicalWalk strategy;
            session.checkers().sites = {};
            session.run(strategy, mix(request_.search.seed, 0), false);
            preface = "No schedule failed, so the capture is of the one that `run` takes. ";
        }
    }
    try {
        verdict.notes.push_back(preface + capture_->save(request_.pcap));
    } catch (const InputError& error) {
        verdict.error = fmt::format("--pcap: {}", error.what());
    }
}

}  // namespace verbsim::sim
