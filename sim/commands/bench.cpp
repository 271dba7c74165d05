// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <chrono>

#include "core/base/text.hpp"
#include "sim/commands/commands.hpp"
#include "sim/commands/conform/catalog.hpp"
#include "sim/commands/findings.hpp"
#include "sim/module/tool.hpp"
#include "sim/output/bench_results.hpp"
#include "sim/search/suppressions.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/load.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr unsigned long long most_milliseconds = 10'000;

Setup bench_setup(const Request& request) {
    Setup setup = request.setup;
    for (const auto& [name, value] : setup.parameters) {
        if ((name == "milliseconds" || name == "bench.milliseconds") &&
            std::strtoull(value.c_str(), nullptr, 0) > most_milliseconds) {
            throw InputError("a measurement lasts up to {}, not {}", counted(most_milliseconds, "millisecond"), value);
        }
    }
    setup.devices = {setup.targets.front()};
    setup.targets.erase(setup.targets.begin());
    setup.targets.push_back(data_root() / "sim/workloads/bench/workload");
    setup.threaded = true;
    setup.checks = false;
    return setup;
}

/// False if the benchmark gave no result.
bool read_rows(const Recording& recording, const std::string& name, BenchResults& results) {
    const std::string passed = "ok 1 " + name;
    const std::string skipped = passed + " # SKIP ";
    for (const LogLine& line : recording.log) {
        if (const auto fields = split(line.text, '\t'); fields.size() == 10 && fields[0] == "row") {
            const auto number = [&](std::size_t index) { return std::stoull(std::string(fields[index])); };
            (fields[1].empty() ? results.traffic : results.control)
                .push_back({name, std::string(fields[1]), number(2), number(3), number(4), number(5), number(6),
                            number(7), number(8), number(9)});
        } else if (line.text.starts_with(skipped)) {
            results.skipped.push_back({name, line.text.substr(skipped.size())});
            return true;
        } else if (line.text == passed) {
            return true;
        }
    }
    return false;
}

class BenchRunner {
public:
    BenchRunner(const Request& request, SessionSlot& session, Verdict& verdict)
        : setup_(bench_setup(request)), session_(session), verdict_(verdict) {
        for (const std::string& file : request.suppression_files) {
            suppressions_.add_file(file);
        }
    }

    /// Loads the driver and the workload, and unloads them. Null after a finding, or if there is no verdict.
    std::shared_ptr<const Recording> run(const char* parameter, const std::string& value) {
        // The threads of a tree's boot serve one run.
        if (!session_ || !setup_.linux_tree.empty()) {
            session_.emplace(setup_);
        }
        session_->set_parameter({"bench.list", "0"});
        session_->set_parameter({parameter, value});
        const std::shared_ptr<const Recording> recording = session_->record(Schedule{});
        ++verdict_.schedules;
        for (std::size_t position = 0; position < recording->findings.size(); ++position) {
            if (!suppressions_.match(recording->findings[position], session_->symbols())) {
                verdict_.findings.push_back({recording, position});
            }
        }
        if (!verdict_.findings.empty()) {
            return nullptr;
        }
        verdict_.incomplete = recording->gaps.failures;
        return verdict_.incomplete.empty() ? recording : nullptr;
    }

    /// Reading the clock around each lock slows the driver, so that has a run of its own.
    bool measure(const std::string& name, BenchResults& results) {
        const std::size_t skipped_before = results.skipped.size();
        const auto recording = run("bench.only", name);
        if (recording == nullptr || interrupted()) {
            return recording != nullptr;
        }
        if (!read_rows(*recording, name, results)) {
            throw InputError("the benchmark {} gave no result", name);
        }
        if (results.skipped.size() != skipped_before) {
            return true;
        }
        kernel::locks_are_timed = true;
        const bool clean = run("bench.only", name) != nullptr;
        kernel::locks_are_timed = false;
        return clean;
    }

private:
    Setup setup_;
    SessionSlot& session_;
    Verdict& verdict_;
    Suppressions suppressions_;
};

}  // namespace

Verdict bench_command(const Request& request, SessionSlot& slot) {
    const auto results = std::make_shared<BenchResults>();
    results->driver = request.setup.targets.front();
    Verdict verdict;
    verdict.bench = results;
    BenchRunner runner(request, slot, verdict);
    const auto start = std::chrono::steady_clock::now();

    std::vector<CaseResult> cases;
    if (const auto listing = runner.run("bench.list", "1")) {
        cases = cases_in(*listing);
        select_cases(cases, request.case_patterns);
    }
    catch_interrupts();
    const OthersLoad others;
    for (const CaseResult& each : cases) {
        if (!runner.measure(each.name, *results)) {
            results->failed = each.name;
        }
        verdict.interrupted = interrupted();
        if (verdict.interrupted || !results->failed.empty()) {
            break;
        }
    }
    if (!cases.empty() && results->skipped.size() == cases.size()) {
        verdict.incomplete.emplace_back(
            "Every benchmark was skipped, so nothing was timed. Choose others with --case.");
    }
    // The driver's interrupts and work have threads of their own, so it wants a second processor.
    constexpr double wanted_processors = 1.75;
    results->other_processors = others.processors();
    results->was_busy =
        results->other_processors > std::max(0.25, static_cast<double>(usable_processors()) - wanted_processors);
    results->locks = kernel::collect_lock_times();
    std::stable_sort(results->locks.begin(), results->locks.end(),
                     [](const auto& left, const auto& right) { return left.hold_ns > right.hold_ns; });
    verdict.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    relate(verdict.findings, slot->symbols());
    return verdict;
}

}  // namespace verbsim::sim
