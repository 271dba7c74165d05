// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/base/text.hpp"
#include "sim/commands/artefacts.hpp"
#include "sim/commands/capture.hpp"
#include "sim/commands/command_line.hpp"
#include "sim/commands/commands.hpp"
#include "sim/commands/exec/control.hpp"
#include "sim/commands/exec/exec.hpp"
#include "sim/commands/new_driver/new_driver.hpp"
#include "sim/output/bench_report.hpp"
#include "sim/output/claim_report.hpp"
#include "sim/output/conform_report.hpp"
#include "sim/output/json_report.hpp"
#include "sim/output/reproducer_file.hpp"
#include "sim/output/text_report.hpp"
#include "sim/setup/profile_file.hpp"
#include "sim/support/strings.hpp"
#include "sim/workloads/scenarios/catalog.hpp"

namespace verbsim::sim {
namespace {

constexpr int bad_input_status = 2;
constexpr int interrupted_status = 130;

void print(const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw InputError("cannot write the report: {}", std::strerror(errno));
    }
}

std::string catalog_text() {
    Page page(wants_colour(STDOUT_FILENO));
    const auto entry = [&](std::string_view name, std::string_view summary) {
        page.line(2, name);
        page.paragraph(6, summary, Ink::faint);
    };
    page.line(0, "Scenarios (verbsim repro NAME)", Ink::strong);
    for (const Scenario& scenario : scenarios()) {
        entry(scenario.name, scenario.summary);
    }
    page.gap();
    page.line(0, "Devices (--device NAME, or a profile's file, or a driver's folder or .c file)", Ink::strong);
    for (const drivers::Profile& profile : builtin_profiles()) {
        entry(profile.name, profile.summary);
    }
    page.gap();
    page.line(0, "Fixes (--fix NAME, or --fix all)", Ink::strong);
    for (const NamedFix& fix : all_fixes()) {
        entry(fix.name, fix.summary);
    }
    return page.text();
}

Verdict carry_out(const Request& request, SessionSlot& session) {
    switch (request.command) {
        case Command::run:
            return run_command(request, session);
        case Command::explore:
            return explore_command(request, session);
        case Command::repro:
            return repro_command(request, session);
        case Command::conform:
            return conform_command(request, session);
        case Command::fuzz:
            return fuzz_command(request, session);
        case Command::check:
            return check_command(request, session);
        case Command::bench:
            return bench_command(request, session);
        default:
            return replay_command(request, session);
    }
}

void note_core(const Session& session, Verdict& verdict) {
    const bool is_linux = session.core().tree() != nullptr;
    verdict.core = is_linux ? session.core().name() : "built-in";
    if (const std::size_t diffs = session.setup().diffs.size(); is_linux) {
        verdict.notes.push_back(
            fmt::format("The RDMA core was that of {}{}.", verdict.core,
                        diffs != 0 ? fmt::format(", with {} applied", counted(diffs, "diff")) : ""));
    } else if (verdict.findings.empty()) {
        verdict.notes.emplace_back("The RDMA core was the built-in one; --linux TREE runs Linux's own.");
    }
    for (const Target& target : session.targets()) {
        if (!target.module.replaced.empty()) {
            verdict.notes.push_back(
                fmt::format("The patch {} replaces {}.", target.name, join(target.module.replaced, ", ")));
        }
    }
}

std::string report_on(const Verdict& verdict, const Request& request, Symbols& symbols, const std::string& program) {
    if (request.json) {
        return json_report(verdict, &symbols);
    }
    if (request.format != Format::text) {
        return (request.format == Format::ktap ? ktap_report : junit_report)(
            request.command == Command::conform ? verdict : with_findings_as_cases(verdict), symbols, program);
    }
    Page page(wants_colour(STDOUT_FILENO));
    const auto write = request.command == Command::conform ? write_conform_report : write_report;
    (verdict.bench ? write_bench_report : write)(page, verdict, symbols, program);
    return page.text();
}

std::string text_without_a_run(const Verdict& verdict) {
    Page page(wants_colour(STDOUT_FILENO));
    write_claim(page, verdict);
    for (const std::string& note : verdict.notes) {
        page.paragraph(0, note);
    }
    return page.text();
}

int status_of(const Verdict& verdict) {
    if (!verdict.error.empty()) {
        std::fprintf(stderr, "verbsim: %s\n", verdict.error.c_str());
        return bad_input_status;
    }
    if (verdict.interrupted && verdict.findings.empty()) {
        return interrupted_status;
    }
    return verdict.incomplete.empty() && verdict.reproduced.value_or(verdict.findings.empty()) ? EXIT_SUCCESS
                                                                                               : EXIT_FAILURE;
}

int run(int argc, const char* const* argv) {
    const std::optional<Request> request = parse_command_line(argc, argv);
    if (!request) {
        return EXIT_SUCCESS;
    }
    if (request->command == Command::list) {
        print(request->json ? json_catalog() : catalog_text());
        return EXIT_SUCCESS;
    }
    if (request->command == Command::exec) {
        return exec_command(*request);
    }
    if (request->command == Command::ctl) {
        ctl_command(request->setup.targets);
        return EXIT_SUCCESS;
    }
    if (request->command == Command::compile) {
        const Verdict verdict = compile_command(*request);
        print(request->json ? json_report(verdict, nullptr) : join(verdict.notes, "\n") + "\n");
        return EXIT_SUCCESS;
    }
    // The launcher says how the user called it.
    const char* launcher = std::getenv("VERBSIM_LAUNCHER");
    const std::string program = shell_quoted(launcher != nullptr ? launcher : argv[0]);
    if (request->command == Command::new_driver) {
        const std::string& name = request->setup.targets.front();
        const std::vector<std::string> files = write_new_driver(name);
        print(request->json ? json_new_driver(name, files) : new_driver_advice(name, program));
        return EXIT_SUCCESS;
    }
    FrameRecorder frames(*request);
    SessionSlot session;
    Verdict verdict = carry_out(*request, session);
    if (!session && request->command != Command::check) {
        print(request->json ? json_report(verdict, nullptr) : text_without_a_run(verdict));
        return status_of(verdict);
    }
    verdict.is_of_model = !verdict.findings.empty() && is_reproducer(session->targets().back().module.source);
    if (request->faults && request->command != Command::conform) {
        verdict = with_fault_sweep(std::move(verdict), *request, *session);
    }
    Symbols no_symbols;
    Symbols& symbols = session ? session->symbols() : no_symbols;
    if (session) {
        frames.save(*session, verdict);
        note_core(*session, verdict);
    }
    save_artefacts(*request, session ? &*session : nullptr, symbols, verdict, program);
    print(report_on(verdict, *request, symbols, program));
    return status_of(verdict);
}

}  // namespace
}  // namespace verbsim::sim

int main(int argc, char** argv) {
    using namespace verbsim::sim;
    try {
        return run(argc, argv);
    } catch (const std::exception& error) {
        const Verdict verdict{.error = error.what()};
        char** const options_end = std::find(argv, argv + argc, std::string_view("--"));
        if (std::find(argv, options_end, std::string_view("--json")) != options_end) {
            std::fputs(json_report(verdict, nullptr).c_str(), stdout);
        }
        return status_of(verdict);
    }
}
