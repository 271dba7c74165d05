// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/command_line.hpp"

#include <sched.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "core/base/text.hpp"
#include "sim/commands/overwriting.hpp"
#include "sim/commands/repro_report.hpp"
#include "sim/setup/error_name.hpp"
#include "sim/setup/fabric_option.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/suggest.hpp"

namespace verbsim::sim {
namespace {

constexpr std::uint64_t most_schedules = 1'000'000'000'000;
constexpr std::uint64_t most_reports = 10'000;
constexpr std::uint64_t schedules_per_case = 300;
constexpr std::uint64_t schedules_per_fault = 50;
constexpr std::uint64_t most_seconds = 100'000'000;
constexpr std::uint64_t most_jobs = 1024;
constexpr std::uint64_t most_shards = 1'000'000;
constexpr std::uint64_t most_preemptions = 1000;

std::uint64_t parse_number(std::string_view option, std::string_view text, std::uint64_t least, std::uint64_t most) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < least || value > most) {
        throw InputError("{} takes a whole number from {} to {}, not '{}'", option, least, most, text);
    }
    return value;
}

std::size_t parse_word(std::string_view option, const std::string& word, const std::vector<std::string>& words) {
    const auto found = std::find(words.begin(), words.end(), word);
    if (found == words.end()) {
        throw InputError("{} takes {}, not '{}'{}", option, CLI::detail::join(words, ", "), word,
                         did_you_mean(word, words));
    }
    return static_cast<std::size_t>(found - words.begin());
}

unsigned available_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

/// Declares the options, each of which fills in its part of the request.
class Options {
public:
    Options(CLI::App& app, Request& request) : app_(app), request_(request) {}

    void add_all() {
        group_ = "Machine";
        add_machine_options();
        group_ = "Search";
        add_search_options();
        group_ = "Fuzzing";
        add_number("--seconds", "How long to search (default: 60; check: 120)", request_.seconds, 1, most_seconds);
        add_path("--corpus", "DIR", "Start from the workloads here, and add to them", request_.corpus);
        add_path("--distil", "DIR", "fuzz: write a small corpus that reaches the same code", request_.distil);
        add_path("--base", "REV", "check with no patch: the commit to compare with (default: HEAD)", request_.base);
        group_ = "Conformance";
        add("--case", "PATTERN", "Run only these cases or benchmarks: a name, a glob or an area",
            [this](const std::string& pattern) { request_.case_patterns.push_back(pattern); });
        add("--format", "NAME", "text (default), ktap or junit", [this](const std::string& word) {
            request_.format = static_cast<Format>(parse_word("--format", word, {"text", "ktap", "junit"}));
        });
        group_ = "Output";
        add("--suppressions", "FILE", "Silence the known findings that FILE lists",
            [this](const std::string& file) { request_.suppression_files.push_back(file); });
        add_path("--out", "DIR", "Where schedule files and coverage go (default: out)", request_.out);
        add_path("--pcap", "FILE", "Write the fabric's frames, for Wireshark", request_.pcap);
        add_path("--html", "FILE", "Write the findings as one self-contained page", request_.html);
        add_path("--trace", "FILE", "Write the schedule's timeline, for Perfetto", request_.trace);
        app_.add_flag("--gdb", request_.gdb, "replay: stop in gdb at each finding")->group(group_);
        add("--emit", "FILE.c", "repro REPORT: keep the module", [this](const std::string& file) {
            if (!file.ends_with(".c")) {
                throw InputError("--emit takes the name of a .c file, not '{}'", file);
            }
            request_.emit = file;
        });
        add_number("--report", "repro REPORT: which report in the text (default: 1)", request_.report_number, 1,
                   most_reports);
        add("--vmlinux", "PATH", "repro REPORT --linux: that kernel's vmlinux, a module or a folder, for exact lines",
            [this](const std::string& path) { request_.binaries.push_back(path); });
        app_.add_flag("--log", request_.log, "exec: show the kernel log on stderr")->group(group_);
        app_.add_flag("--json", request_.json, "Print one JSON document and nothing else")->group(group_);
    }

private:
    /// An option may be repeated, and takes one word each time.
    void add(const char* name, const char* value, const char* help,
             const std::function<void(const std::string&)>& use) {
        app_.add_option(name, CLI::callback_t{}, help)
            ->type_name(value)
            ->group(group_)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
            ->each(use);
    }

    void add_path(const char* name, const char* value, const char* help, std::string& path) {
        add(name, value, help, [name, &path](const std::string& text) {
            if (text.empty()) {
                throw InputError("{} takes a path, not an empty word", name);
            }
            path = text;
        });
    }

    template <class Number>
    void add_number(const char* name, const char* help, Number& number, std::uint64_t least, std::uint64_t most) {
        add(name, "N", help,
            [=, &number](const std::string& text) { number = Number(parse_number(name, text, least, most)); });
    }

    void add_machine_options() {
        Setup& setup = request_.setup;
        add("--device", "D[:NAME]", "Add a device: roce, iwarp, a profile's name or file, or a driver",
            [&](const std::string& device) { setup.devices.push_back(device); });
        add_path("--linux", "TREE", "Run this Linux source tree's RDMA core, not the built-in one", setup.linux_tree);
        add("--patch", "FILE", "With --linux, a diff or mail; else a .c file whose functions replace the core's",
            [&](const std::string& file) { setup.patches.push_back(file); });
        add("--fix", "NAME|all", "Apply a fix to a known defect",
            [&](const std::string& name) { setup.fixes.push_back(name); });
        add("--param", "NAME=VALUE", "Set a module parameter", [&](const std::string& text) {
            const std::size_t equals = text.find('=');
            if (equals == 0 || equals == std::string::npos) {
                throw InputError("--param takes NAME=VALUE, not '{}'", text);
            }
            setup.parameters.push_back({text.substr(0, equals), text.substr(equals + 1)});
        });
        add("--fabric", "FAULT,...", "Such as drop=10%,duplicate=1%,reorder=5%,delay=1us-2ms,down=1%:5ms",
            [&](const std::string& text) {
                read_fabric_option(text);
                setup.fabric += (setup.fabric.empty() || setup.fabric.ends_with(',') ? "" : ",") + text;
            });
        add("--check", "data-race", "Also report data races", [&](const std::string& word) {
            parse_word("--check", word, {"data-race"});
            setup.report_races = true;
        });
        add("--engine", "NAME", "deterministic (default), or threaded for `run` on real threads",
            [&](const std::string& word) {
                setup.threaded = parse_word("--engine", word, {"deterministic", "threaded"}) == 1;
            });
        app_.add_flag_callback(
                "--no-checks", [&] { setup.checks = false; }, "On real threads: no lock or memory checks, for timing")
            ->group(group_);
        add("--iwpmd", "MODE", "Run a port mapper: normal, slow, late, silent, restart, old-abi, malformed",
            [&](const std::string& name) { setup.iwpmd = iwpmd_mode_named(name); });
        app_.add_flag("--coverage", setup.coverage, "Write an lcov report of your modules to the --out folder")
            ->group(group_);
        add("--expect-error", "ERRNO", "An init or probe function fails with this error on purpose",
            [&](const std::string& name) { setup.expected_errors.push_back(error_named(name, "--expect-error")); });
        add("--memory-model", "NAME", "lkmm (default) reorders accesses as Linux allows; sc does not",
            [&setup](const std::string& word) {
                setup.reorders = parse_word("--memory-model", word, {"lkmm", "sc"}) == 0;
            });
        app_.add_flag("--race-timeouts", setup.race_timeouts, "Let time-outs beat devices and the core too")
            ->group(group_);
        add_number("--max-steps", "Steps before a run ends as incomplete (default: 500000000)", setup.step_limit, 1,
                   most_schedules);
    }

    void add_search_options() {
        SearchOptions& search = request_.search;
        add_number("--seed", "Where the random choices start (default: 1)", search.seed, 0, UINT64_MAX);
        add_number("--schedules", "How many to try (default: 10000; conform: 300 a case)", search.schedules, 0,
                   most_schedules);
        add("--strategy", "NAME", "portfolio (default), random, pct, pos, surw, stall or exhaustive",
            [&](const std::string& word) {
                search.strategy = static_cast<StrategyName>(parse_word(
                    "--strategy", word, {"portfolio", "random", "pct", "pos", "surw", "stall", "exhaustive"}));
            });
        add_number("--preemptions", "The bound of an exhaustive search (default: none)", search.preemption_bound, 0,
                   most_preemptions);
        add_number("--jobs", "Processes to use (default: one for each core)", search.jobs, 1, most_jobs);
        add("--shard", "I/N", "Do only the I-th of N parts, from 1", [&](const std::string& text) {
            const std::size_t slash = text.find('/');
            if (slash == std::string::npos) {
                throw InputError("--shard takes I/N, such as 1/4, not '{}'", text);
            }
            search.shards =
                static_cast<unsigned>(parse_number("N in --shard I/N", text.substr(slash + 1), 1, most_shards));
            search.shard =
                static_cast<unsigned>(parse_number("I in --shard I/N", text.substr(0, slash), 1, search.shards) - 1);
        });
        app_.add_flag("--faults", request_.faults, "Fail each allocation, mapping, interrupt and command in turn")
            ->group(group_);
        app_.add_flag("--keep-going", request_.keep_going, "Do not stop at the first failing schedule")->group(group_);
    }

    CLI::App& app_;
    Request& request_;
    const char* group_ = "";
};

struct CommandHelp {
    const char* name;
    const char* arguments;
    const char* summary;
    std::size_t fewest_arguments;
    std::size_t most_arguments;
};

/// In the order of Command.
constexpr std::array commands{
    CommandHelp{"list", "", "Show the scenarios, devices and fixes", 0, 0},
    CommandHelp{"run", "TARGET...", "Run one schedule to its end, with every finding", 1, SIZE_MAX},
    CommandHelp{"explore", "TARGET...", "Search schedules for one that fails", 1, SIZE_MAX},
    CommandHelp{"repro", "SCENARIO|REPORT|-", "Show a built-in bug, or the one in a kernel's report", 1, 1},
    CommandHelp{"replay", "FILE", "Run a saved schedule again", 1, 1},
    CommandHelp{"conform", "DRIVER [TARGET...]", "Run the conformance suite on a driver", 1, SIZE_MAX},
    CommandHelp{"new", "NAME", "Write a driver and its hardware model to ./NAME", 1, 1},
    CommandHelp{"bench", "DRIVER [TARGET...]", "Time a driver's verbs and locks", 1, SIZE_MAX},
    CommandHelp{"exec", "[TARGET...] -- COMMAND", "Run real programs on simulated devices", 0, SIZE_MAX},
    CommandHelp{"ctl", "link|unplug|fabric ...", "Under exec: change the machine", 1, SIZE_MAX},
    CommandHelp{"compile", "TARGET...", "Build and bind modules without running them", 1, SIZE_MAX},
    CommandHelp{"fuzz", "[TARGET...]", "Generate workloads, and search their schedules", 0, SIZE_MAX},
    CommandHelp{"check", "[PATCH...]", "Find what a patch to a Linux tree breaks", 0, SIZE_MAX},
};

std::string describe_commands() {
    std::string text = "Linux's RDMA core as a simulator that finds, confirms and replays deadlocks.\n\nCommands:\n";
    for (const CommandHelp& command : commands) {
        text += fmt::format("  {:<29}{}\n", fmt::format("{} {}", command.name, command.arguments), command.summary);
    }
    return text +
           "\nTARGET is a scenario, a kernel module's .c file, a folder with a Kbuild or\n"
           "Makefile, or a built module. Several load in order.\n";
}

void take_words(Request& request, const std::vector<std::string>& words) {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const CommandHelp& command : commands) {
        names.emplace_back(command.name);
    }
    if (words.empty()) {
        throw InputError("no command given; try `verbsim repro iwpm-hello`, or --help");
    }
    const std::size_t index = parse_word("verbsim", words.front(), names);
    const CommandHelp& command = commands[index];
    request.command = static_cast<Command>(index);
    request.setup.targets.assign(words.begin() + 1, words.end());
    if (words.size() - 1 < command.fewest_arguments || words.size() - 1 > command.most_arguments) {
        throw InputError("{} got {}; the usage is: verbsim {} {}", command.name, counted(words.size() - 1, "argument"),
                         command.name, command.arguments);
    }
}

void refuse_unknown_options(const CLI::App& app) {
    std::vector<std::string> known;
    for (const CLI::Option* option : app.get_options()) {
        known.push_back(option->get_name());
    }
    for (const std::string& word : app.remaining()) {
        if (word != "--") {
            throw InputError("there is no option '{}'{}", word, did_you_mean(word.substr(0, word.find('=')), known));
        }
    }
}

void refuse_contradictions_of_bench(const CLI::App& app) {
    constexpr std::array allowed{"COMMAND", "--linux", "--case",         "--param",
                                 "--patch", "--fix",   "--suppressions", "--json"};
    for (const CLI::Option* option : app.get_options()) {
        if (option->count() != 0 && std::find(allowed.begin(), allowed.end(), option->get_name()) == allowed.end()) {
            throw InputError(
                "bench times the one device that DRIVER names, on real threads with no checks, so {} "
                "cannot apply",
                option->get_name());
        }
    }
}

void refuse_contradictions_of_exec(const CLI::App& app, const Request& request) {
    for (const CLI::Option* option : app.get_options()) {
        const std::string name = option->get_name();
        const bool needs_schedules = (option->get_group() == "Search" && name != "--seed") || name == "--engine" ||
                                     name == "--check" || name == "--memory-model" || name == "--race-timeouts" ||
                                     name == "--max-steps";
        if (option->count() != 0 && needs_schedules) {
            throw InputError("exec runs once, on real threads, so {} cannot apply", name);
        }
    }
    if (request.json) {
        throw InputError("exec has no --json: its stdout is the command's");
    }
}

void refuse_contradictions_of_fuzzing(const CLI::App& app, const Request& request) {
    const bool is_check = request.command == Command::check;
    constexpr std::array allowed{"COMMAND",  "--linux",        "--device",   "--param",       "--fabric",
                                 "--check",  "--seed",         "--jobs",     "--shard",       "--seconds",
                                 "--corpus", "--suppressions", "--out",      "--html",        "--format",
                                 "--json",   "--max-steps",    "--coverage", "--memory-model"};
    constexpr std::array of_fuzz{"--patch", "--fix", "--iwpmd", "--distil"};
    for (const CLI::Option* option : app.get_options()) {
        const std::string name = option->get_name();
        if (option->count() != 0 && std::count(allowed.begin(), allowed.end(), name) == 0 &&
            (is_check ? name != "--base" : std::count(of_fuzz.begin(), of_fuzz.end(), name) == 0)) {
            throw InputError("{} does not take {}{}", is_check ? "check" : "fuzz", name,
                             name == "--patch" ? "; name the patches as its arguments" : "");
        }
    }
    if (is_check && request.setup.linux_tree.empty()) {
        throw InputError("check needs the tree that the patch is for: --linux TREE");
    }
    if (app.count("--base") != 0 && !request.setup.targets.empty()) {
        throw InputError("check judges the patches that are named, or else the changes since --base; give one of them");
    }
}

void refuse_contradictions(const CLI::App& app, const Request& request) {
    if (request.json && request.format != Format::text) {
        throw InputError("--json and --format each choose the output; give one of them");
    }
    if (request.command == Command::fuzz || request.command == Command::check) {
        refuse_contradictions_of_fuzzing(app, request);
        return;
    }
    for (const CLI::Option* option : app.get_options()) {
        const bool aims_at_report =
            request.command == Command::repro && app.count("--linux") != 0 && option->get_name() == "--seconds";
        if (option->count() != 0 && option->get_group() == "Fuzzing" && !aims_at_report) {
            throw InputError("{} is an option of fuzz and check alone", option->get_name());
        }
    }
    if (request.command == Command::bench) {
        refuse_contradictions_of_bench(app);
        return;
    }
    if (request.command == Command::exec) {
        refuse_contradictions_of_exec(app, request);
    } else if (request.log) {
        throw InputError("--log is for exec; `run` and `replay` always show the kernel log");
    }
    const SearchOptions& search = request.search;
    if (search.preemption_bound && search.strategy != StrategyName::exhaustive) {
        throw InputError("--preemptions bounds an exhaustive search; add --strategy exhaustive");
    }
    const Setup& setup = request.setup;
    if (setup.threaded && ((request.command != Command::run && request.command != Command::exec) ||
                           setup.report_races || setup.race_timeouts || setup.step_limit != 0)) {
        throw InputError(
            "--engine threaded is for `run` alone, without --check, --race-timeouts or --max-steps: the host schedules "
            "real threads");
    }
    if (!setup.checks && !setup.threaded) {
        throw InputError("--no-checks is for timing real threads, as in `run --engine threaded`");
    }
    if ((app.count("--emit") != 0 || app.count("--report") != 0) &&
        (request.command != Command::repro || !names_report(request.setup.targets.front()))) {
        throw InputError("--emit and --report are for `repro` with a report's file, or with -");
    }
    if (!request.binaries.empty() && (request.command != Command::repro || app.count("--linux") == 0)) {
        throw InputError(
            "--vmlinux is for `repro REPORT --linux TREE`, where it says which call in the source a frame is at");
    }
    if (request.gdb && (request.command != Command::replay || request.json)) {
        throw InputError("--gdb is for `replay` alone, without --json; `run` and `explore` save a schedule to replay");
    }
    const bool has_schedules =
        !setup.threaded && request.command >= Command::run && request.command <= Command::conform;
    if (!has_schedules && (!request.html.empty() || !request.trace.empty())) {
        throw InputError("--html and --trace draw a schedule, which only the deterministic engine has");
    }
    if (request.faults && (setup.threaded || (request.command != Command::run && request.command != Command::explore &&
                                              request.command != Command::conform))) {
        throw InputError("--faults is for `run`, `explore` and `conform`, on the deterministic engine");
    }
    if (request.faults && !request.pcap.empty()) {
        throw InputError("--faults makes many runs, so --pcap cannot apply; capture the replay of a failure");
    }
    if (search.shards > 1 && search.strategy == StrategyName::exhaustive) {
        throw InputError("an exhaustive search cannot be split with --shard");
    }
    if (request.command == Command::conform && !setup.devices.empty()) {
        throw InputError("conform runs on the one device that DRIVER names, so --device cannot apply");
    }
    if (request.command == Command::conform && setup.race_timeouts) {
        throw InputError("conform waits for a driver with time-outs, so --race-timeouts would fail a correct one");
    }
    if (request.command == Command::conform && (search.shards > 1 || !request.pcap.empty())) {
        throw InputError("conform takes neither --shard nor --pcap; use --case, or capture the replay of a failure");
    }
    for (const CLI::Option* option : app.get_options()) {
        if (request.command == Command::new_driver && option->count() != 0 && option->nonpositional() &&
            option->get_name() != "--json") {
            throw InputError("new takes no option but --json, so {} cannot apply", option->get_name());
        }
        if (request.command != Command::conform && option->count() != 0 && option->get_group() == "Conformance") {
            throw InputError("{} is an option of conform alone", option->get_name());
        }
        if (request.command == Command::replay && option->count() != 0 && option->get_group() == "Machine" &&
            option->get_name() != "--linux") {
            throw InputError("replay takes its setup from the schedule file, so {} cannot apply; use explore to try it",
                             option->get_name());
        }
    }
}

}  // namespace

std::optional<Request> parse_command_line(int argc, const char* const* argv) {
    Request request;
    request.search.jobs = available_cores();
    std::vector<std::string> words;
    CLI::App app(describe_commands(), "verbsim");
    app.set_version_flag("--version", "verbsim " + std::string(version()));
    app.add_option("COMMAND", words, "The command and its arguments")->type_name("");
    app.footer(
        "The status is 0 with no finding (repro, replay: when it reproduces), 1 otherwise,\n"
        "and 2 for bad usage or input.");
    app.allow_extras();
    Options options(app, request);
    options.add_all();
    const char* const* dashes = std::find(argv, argv + argc, std::string_view("--"));
    try {
        app.parse(static_cast<int>(dashes - argv), argv);
    } catch (const CLI::Success& done) {
        app.exit(done);
        return std::nullopt;
    } catch (const CLI::Error& error) {
        throw InputError("{}", error.what());
    }
    const bool runs_program = !words.empty() && words.front() == "exec";
    if (runs_program && argv + argc - dashes < 2) {
        throw InputError("exec needs a command after `--`, as in: verbsim exec -- ibv_devinfo");
    }
    refuse_unknown_options(app);
    auto& rest = runs_program ? request.program : words;
    rest.insert(rest.end(), std::min(dashes + 1, argv + argc), argv + argc);
    request.setup.threaded = request.setup.threaded || runs_program;
    take_words(request, words);
    refuse_contradictions(app, request);
    refuse_overwriting(request);
    if (request.command == Command::conform && app.count("--schedules") == 0) {
        request.search.schedules = schedules_per_case;
    } else if (request.faults && app.count("--schedules") == 0) {
        request.search.schedules = schedules_per_fault;
    }
    return request;
}

}  // namespace verbsim::sim
