// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/compile.hpp"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <list>
#include <optional>

#include "core/base/text.hpp"
#include "sim/module/diagnosis.hpp"
#include "sim/module/elf_file.hpp"
#include "sim/module/flags.hpp"
#include "sim/module/records.hpp"
#include "sim/support/files.hpp"
#include "sim/support/interrupt.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view plugin_flag = "-fplugin=";
/// Holds the assertions that the compiler could not fold at the level of optimization that hooks need.
constexpr std::string_view unsettled_section = ".verbsim.unsettled";

std::string fingerprint_of(const std::vector<const Inclusion*>& inputs) {
    Digest digest;
    for (const Inclusion* input : inputs) {
        digest.add_word(input->fingerprint);
    }
    return digest.hex();
}

/// A line on stderr, once there is enough to do that the user would wonder.
class CompileProgress {
public:
    CompileProgress(std::size_t total, std::string subject) : total_(total), subject_(std::move(subject)) { show(); }
    CompileProgress(const CompileProgress&) = delete;
    CompileProgress& operator=(const CompileProgress&) = delete;
    ~CompileProgress() {
        if (is_terminal_ && total_ >= fewest_files) {
            fmt::print(stderr, "\r\033[K");
        }
    }

    void advance() {
        constexpr std::size_t lines_in_a_log = 10;
        ++done_;
        if (is_terminal_ || done_ * lines_in_a_log / total_ != (done_ - 1) * lines_in_a_log / total_) {
            show();
        }
    }

private:
    static constexpr std::size_t fewest_files = 30;

    void show() const {
        if (total_ >= fewest_files) {
            fmt::print(stderr, "verbsim: compiling for {}: {} of {} files{}", subject_, done_, total_,
                       is_terminal_ ? "\r" : "\n");
        }
    }

    std::size_t total_;
    std::size_t done_ = 0;
    std::string subject_;
    bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

class Compiler {
public:
    explicit Compiler(Build& build) : build_(build) {}

    void add(const Recipe& recipe, const Recipe::Unit& unit, Object& object) {
        std::vector<std::string> command = compile_command(recipe, unit, build_.headers);
        const Records records(build_.cache, key_of(command, recipe, unit));
        Step step{recipe, unit, object, std::move(command), records};
        if (!look_up(step)) {
            waiting_.push_back(std::move(step));
        }
    }

    void run() {
        // More would scroll the first out of sight.
        constexpr std::size_t most_failures = 8;
        constexpr useconds_t poll_microseconds = 2000;
        const std::size_t most_jobs = usable_processors();
        CompileProgress progress(waiting_.size(), build_.headers.name);
        while (!waiting_.empty() || !jobs_.empty()) {
            const std::size_t left = waiting_.size() + jobs_.size();
            jobs_.remove_if([&](Job& job) { return job.compiler.has_ended() && (finish(job), true); });
            for (std::size_t tries = waiting_.size(); tries > 0 && jobs_.size() < most_jobs; --tries) {
                start_next();
            }
            for (std::size_t ended = left - waiting_.size() - jobs_.size(); ended > 0; --ended) {
                progress.advance();
            }
            if (interrupted() || (failures_.size() >= most_failures && failures_.front().recipe->is_core)) {
                waiting_.clear();
            }
            usleep(jobs_.empty() && waiting_.empty() ? 0 : poll_microseconds);
        }
        if (!failures_.empty()) {
            throw_diagnosis(build_, failures_);
        }
    }

private:
    struct Step {
        const Recipe& recipe;
        const Recipe::Unit& unit;
        Object& object;
        std::vector<std::string> command;
        Records records;
        /// Since when another run has been compiling it.
        std::int64_t blocked_ns = 0;
    };

    struct Job {
        Job(Step from, std::optional<Descriptor> lock, const Build& build)
            : step(std::move(from)),
              lock(std::move(lock)),
              scratch(build.cache.scratch()),
              compiler(with_outputs(step.command), step.recipe.folder, build.tool_options()) {}

        [[nodiscard]] std::vector<std::string> with_outputs(std::vector<std::string> command) const {
            command.insert(command.end(),
                           {"-o", scratch.path() / "unit.o", "-MD", "-MT", "unit", "-MF", scratch.path() / "unit.d"});
            return command;
        }

        Step step;
        std::optional<Descriptor> lock;
        ScratchFolder scratch;
        std::int64_t started_ns = file_clock_ns();
        Tool compiler;
    };

    Digest key_of(const std::vector<std::string>& command, const Recipe& recipe, const Recipe::Unit& unit) {
        Digest key;
        key.add(build_.headers.variable("VERSION")).add(build_.headers.variable("PATCHLEVEL")).add(recipe.folder);
        for (const std::string& word : command) {
            key.add(word.starts_with(plugin_flag) ? plugin_flag : word);
        }
        for (const SeenFile* program : programs_of(command, build_.files)) {
            key.add(build_.files.digest_of(*program));
        }
        if (!recipe.is_core) {
            read_source(build_.headers.roots.path_of(unit.source));
        }
        return key.add(build_.files.digest_of(build_.files.at(unit.source)));
    }

    bool look_up(Step& step) {
        std::vector<const Inclusion*> inputs;
        const std::optional<Record> record = step.records.find([&](const Record& each) {
            inputs = build_.includes.of(step.command, step.recipe.folder, each.inputs);
            return fingerprint_of(inputs);
        });
        if (!record || !build_.cache.holds(record->result)) {
            return false;
        }
        // Linux's own warnings are worth reading once.
        step.object = {record->result, std::move(inputs), step.recipe.is_core ? "" : record->messages};
        return true;
    }

    void start_next() {
        // The other run may have been suspended.
        constexpr std::int64_t longest_wait_ns = 120'000'000'000;
        Step step = std::move(waiting_.front());
        waiting_.pop_front();
        std::optional<Descriptor> lock = build_.cache.try_lock(step.records.entry());
        step.blocked_ns = lock || step.blocked_ns != 0 ? step.blocked_ns : file_clock_ns();
        if (!lock && file_clock_ns() - step.blocked_ns < longest_wait_ns) {
            waiting_.push_back(std::move(step));
        } else if (!look_up(step)) {
            jobs_.emplace_back(std::move(step), std::move(lock), build_);
        }
    }

    Tool::Result settle_assertions(const Step& step) {
        std::vector<std::string> command = optimizing_command(step.recipe, step.unit, build_.headers);
        command.insert(command.end(), {"-w", "-S", "-o", "/dev/null"});
        return Tool(command, step.recipe.folder, build_.tool_options()).wait();
    }

    void finish(Job& job) {
        constexpr std::size_t most_rule_bytes = std::size_t{64} << 20U;
        Step& step = job.step;
        const fs::path file = job.scratch.path() / "unit.o";
        Tool::Result result = job.compiler.wait();
        if (result.succeeded && !ElfFile(file).section(unsettled_section).empty()) {
            const Tool::Result second = settle_assertions(step);
            result = second.succeeded ? result : second;
        }
        if (!result.succeeded) {
            failures_.push_back({&step.recipe, &step.unit, std::move(result.output)});
            return;
        }
        const Record record{build_.cache.keep(file, "objects/", ".o"),
                            prerequisites(read_file(job.scratch.path() / "unit.d", most_rule_bytes)), result.output};
        Object& object = step.object;
        object = {record.result, build_.includes.of(step.command, step.recipe.folder, record.inputs), record.messages};
        const auto is_as_compiled = [&](const SeenFile* seen) {
            return seen->stamp == 0 || build_.files.is_unchanged_since(*seen, job.started_ns);
        };
        object.is_reusable = std::all_of(object.inputs.begin(), object.inputs.end(), [&](const Inclusion* input) {
            return !input->is_opaque && input->file->is_regular && is_as_compiled(input->file) &&
                   std::all_of(input->tried.begin(), input->tried.end(), is_as_compiled);
        });
        if (object.is_reusable) {
            step.records.add(record, fingerprint_of(object.inputs));
        }
    }

    Build& build_;
    std::deque<Step> waiting_;
    std::list<Job> jobs_;
    std::vector<CompileFailure> failures_;
};

}  // namespace

std::vector<std::string> prerequisites(std::string_view rule) {
    std::vector<std::string> files(1);
    for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
        const std::string_view pair = rule.substr(at, 2);
        if (pair == "\\ " || pair == "\\\t" || pair == "\\#" || pair == "$$") {
            files.back() += rule[++at];
        } else if (pair == "\\\n" || pair[0] == ' ' || pair[0] == '\n') {
            files.emplace_back();
        } else {
            files.back() += pair[0];
        }
    }
    std::erase(files, "");
    return files;
}

std::vector<const SeenFile*> programs_of(std::span<const std::string> command, SeenFiles& files) {
    static const std::string compiler = find_tool("gcc");
    std::vector<const SeenFile*> programs{&files.at(compiler)};
    for (const std::string& word : command) {
        if (word.starts_with(plugin_flag)) {
            programs.push_back(&files.at(word.substr(plugin_flag.size())));
        }
    }
    return programs;
}

std::vector<std::vector<Object>> compile(Build& build, std::span<const Recipe* const> recipes) {
    std::vector<std::vector<Object>> objects(recipes.size());
    Compiler compiler(build);
    for (std::size_t index = 0; index < recipes.size(); ++index) {
        const Recipe& recipe = *recipes[index];
        objects[index].resize(recipe.units.size());
        for (std::size_t unit = 0; unit < recipe.units.size(); ++unit) {
            compiler.add(recipe, recipe.units[unit], objects[index][unit]);
        }
    }
    compiler.run();
    const auto is_missing = [](const Object& object) { return object.entry.empty(); };
    for (const std::vector<Object>& some : objects) {
        if (std::any_of(some.begin(), some.end(), is_missing)) {
            throw InputError("the build was interrupted; the next one goes on from here");
        }
    }
    return objects;
}

}  // namespace verbsim::sim
