// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/compile.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/elf_file.hpp"
#include "sim/module/model.hpp"
#include "sim/module/tool.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_file_bytes = std::size_t{256} << 20U;

/// The language and the diagnostics of a kernel build. A Kbuild file may override these.
constexpr std::string_view kernel_flags =
    "-std=gnu11 -nostdinc -D__KERNEL__ -DMODULE -funsigned-char -fshort-wchar -fno-common -fno-strict-aliasing "
    "-fno-strict-overflow -fno-delete-null-pointer-checks -ftrivial-auto-var-init=zero "
    "-Wall -Wundef -Wvla -Wno-pointer-sign -Wno-trigraphs -Wno-frame-address -Wno-address-of-packed-member "
    "-Wno-format-security -Wno-format-overflow -Wno-format-truncation -Wno-stringop-truncation -Wno-stringop-overflow "
    "-Wno-array-bounds -Wno-dangling-pointer -Wno-maybe-uninitialized -Wno-unused-but-set-variable "
    "-Wno-unused-const-variable -Wno-packed-not-aligned -Wno-main -Wno-tsan "
    "-Werror=implicit-function-declaration -Werror=implicit-int -Werror=return-type -Werror=strict-prototypes "
    "-Werror=incompatible-pointer-types -Werror=designated-init -Werror=date-time -fmax-errors=20";

/// What the simulator relies on, whatever a Kbuild file says.
constexpr std::string_view simulator_flags =
    // Stacks that can be walked and named, and that cannot step over their guard page.
    "-g -fPIC -fno-plt -fno-semantic-interposition -fno-stack-protector -fno-omit-frame-pointer "
    "-fno-optimize-sibling-calls -fstack-clash-protection";
constexpr std::string_view checked_flags =
    // A hook at every access: higher levels hoist loads out of loops, and built-in memcpy has none.
    "-Og -fno-builtin -fsanitize=thread,bounds --param=tsan-instrument-func-entry-exit=0 "
    "--param=tsan-distinguish-volatile=1 "
    // With no callee-saved register, a module's live locals are all in its frames, which livelock detection hashes.
    "-ffixed-rbx -ffixed-r12 -ffixed-r13 -ffixed-r14 -ffixed-r15";
constexpr std::string_view unchecked_flags = "-O2 -Wno-builtin-declaration-mismatch -DVERBSIM_NO_CHECKS";

std::vector<std::string> command_for(const Recipe& recipe, const Recipe::Unit& unit) {
    if (recipe.options.hardware_model) {
        return model_command(recipe, unit);
    }
    std::vector<std::string> command = language_command(recipe, unit);
    const auto append = [&](const auto& flags) { command.insert(command.end(), flags.begin(), flags.end()); };
    // __FILE__, which is in some lock classes' names, is relative to the module's folder.
    command.push_back("-fmacro-prefix-map=" + (recipe.folder / "").string() + "=");
    command.push_back("-fmacro-prefix-map=" + (data_root() / "core/include").string() + "=include");
    append(split(simulator_flags, ' '));
    append(split(checks_are_on ? checked_flags : unchecked_flags, ' '));
    if (checks_are_on) {
        command.push_back("-fplugin=" + compiler_plugin().string());
    }
    if (recipe.options.coverage) {
        // gcc gives an empty first block no counter, so the entries of functions are counted apart.
        command.insert(command.end(), {"-fsanitize-coverage=trace-pc", "--param=tsan-instrument-func-entry-exit=1"});
    }
    command.insert(command.end(), {"-pipe", "-c", unit.source});
    return command;
}

std::string compiler_identity() {
    const fs::path program = fs::canonical(find_tool("gcc"));
    return fmt::format("{} {} {} {}", program.string(), fs::file_size(program),
                       fs::last_write_time(program).time_since_epoch().count(),
                       digest_of(read_file(compiler_plugin(), most_file_bytes)));
}

/// The files in the make rule that gcc's -MD wrote, for a target of one word.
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

/// The cache's record of one compilation. On disk: the object's digest, a "DIGEST PATH" line for each input, an
/// empty line, and the warnings.
struct Record {
    std::string object_digest;
    std::vector<Input> inputs;
    std::string warnings;

    [[nodiscard]] std::string text() const {
        std::string lines = object_digest + "\n";
        for (const Input& input : inputs) {
            lines += input.digest + " " + input.path.string() + "\n";
        }
        return lines + "\n" + warnings;
    }

    static std::optional<Record> parse(std::string_view text) {
        const std::size_t gap = text.find("\n\n");
        if (gap == std::string_view::npos) {
            return {};
        }
        const std::vector<std::string_view> lines = split(text.substr(0, gap), '\n');
        Record record{std::string(lines.front()), {}, std::string(text.substr(gap + 2))};
        for (auto line = lines.begin() + 1; line != lines.end(); ++line) {
            const std::size_t space = line->find(' ');
            record.inputs.push_back({line->substr(space + 1), std::string(line->substr(0, space))});
        }
        return record;
    }
};

std::string object_entry(const Record& record) {
    return "objects/" + record.object_digest + ".o";
}

/// gcc takes a function that our headers lack for a slip of the pen.
std::string warnings_or_throw(Tool& compiler, const fs::path& source) {
    try {
        return compiler.output_or_throw(source.string() + " does not compile");
    } catch (const InputError& error) {
        constexpr std::string_view lead = "error: implicit declaration of function '";
        std::vector<std::string> names;
        for (std::string_view line : split(error.what(), '\n')) {
            if (const std::size_t start = line.find(lead); start != std::string_view::npos) {
                line.remove_prefix(start + lead.size());
                names.push_back(std::string(line.substr(0, line.find('\''))) + "()");
            }
        }
        if (names.empty()) {
            throw;
        }
        throw InputError("{}\nUnless a name is misspelt or an #include is missing, verbsim lacks {}.", error.what(),
                         join(names, ", "));
    }
}

/// A BUILD_BUG_ON() that a checked build could not prove is judged as kbuild judges it, at -O2.
void settle_assertions(const Recipe& recipe, const Recipe::Unit& unit) {
    std::vector<std::string> command = language_command(recipe, unit);
    for (const std::string_view flag : split(unchecked_flags, ' ')) {
        command.emplace_back(flag);
    }
    command.insert(command.end(), {"-w", "-S", "-o", "/dev/null", unit.source});
    Tool(command, recipe.folder).output_or_throw(unit.source.string() + " does not compile");
}

class Compiler {
public:
    Compiler(const Recipe& recipe, const Cache& cache)
        : recipe_(recipe), cache_(cache), records_(recipe.units.size()) {}

    std::vector<Object> run() {
        const auto most_jobs = static_cast<std::size_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
        const std::string identity = compiler_identity();
        for (std::size_t index = 0; index < records_.size(); ++index) {
            const Recipe::Unit& unit = recipe_.units[index];
            const std::vector<std::string> command = command_for(recipe_, unit);
            const std::string key = Digest().add(identity).add(join(command, "\n")).add(read_source(unit.source)).hex();
            if (auto record = look_up("records/" + key)) {
                records_[index] = std::move(*record);
                continue;
            }
            if (jobs_.size() == most_jobs) {
                finish_oldest_job();
            }
            jobs_.emplace_back(index, "records/" + key, command, recipe_, cache_);
        }
        while (!jobs_.empty()) {
            finish_oldest_job();
        }
        std::vector<Object> objects;
        for (Record& record : records_) {
            fmt::print(stderr, "{}", record.warnings);
            objects.push_back({cache_.entry(object_entry(record)), std::move(record.inputs)});
        }
        return objects;
    }

private:
    struct Job {
        Job(std::size_t unit, std::string entry, std::vector<std::string> command, const Recipe& recipe,
            const Cache& cache)
            : unit(unit),
              entry(std::move(entry)),
              scratch(cache.scratch()),
              started(fs::last_write_time(scratch.path())),
              compiler(with_outputs(std::move(command)), recipe.folder) {}

        [[nodiscard]] std::vector<std::string> with_outputs(std::vector<std::string> command) const {
            // Recorded options would name the scratch folder, and make equal objects differ.
            command.insert(command.end(), {"-gno-record-gcc-switches", "-o", scratch.path() / "unit.o", "-MD", "-MT",
                                           "unit", "-MF", scratch.path() / "unit.d"});
            return command;
        }

        std::size_t unit;
        std::string entry;
        ScratchFolder scratch;
        fs::file_time_type started;
        Tool compiler;
    };

    std::optional<Record> look_up(const std::string& entry) {
        try {
            std::optional<Record> record = Record::parse(read_file(cache_.entry(entry), most_file_bytes));
            const auto is_current = [&](const Input& input) { return known_digest(input.path) == input.digest; };
            if (record && std::all_of(record->inputs.begin(), record->inputs.end(), is_current) &&
                digest_of(read_file(cache_.entry(object_entry(*record)), most_file_bytes)) == record->object_digest) {
                return record;
            }
        } catch (const InputError&) {
            // An entry that is absent or unreadable is made afresh.
        }
        return {};
    }

    const std::string& known_digest(const fs::path& path) {
        const auto [known, is_new] = digests_.try_emplace(path);
        if (is_new) {
            known->second = digest_of_text_file(path);
        }
        return known->second;
    }

    void finish_oldest_job() {
        Job& job = jobs_.front();
        Record& record = records_[job.unit];
        record.warnings = warnings_or_throw(job.compiler, recipe_.units[job.unit].source);
        if (!ElfFile(job.scratch.path() / "unit.o").section(".verbsim.unsettled").empty()) {
            settle_assertions(recipe_, recipe_.units[job.unit]);
        }
        record.object_digest = digest_of(read_file(job.scratch.path() / "unit.o", most_file_bytes));
        bool edited_meanwhile = false;
        for (const std::string& file : prerequisites(read_file(job.scratch.path() / "unit.d", most_file_bytes))) {
            std::error_code error;
            const fs::path path = fs::weakly_canonical(recipe_.folder / file, error);
            const auto is_same = [&](const Input& input) { return input.path.native() == path.native(); };
            if (std::none_of(record.inputs.begin(), record.inputs.end(), is_same)) {
                record.inputs.push_back({path, digest_of_text_file(path)});
                const fs::file_time_type edited = fs::last_write_time(path, error);
                edited_meanwhile |= error || (edited > job.started && edited <= fs::file_time_type::clock::now());
            }
        }
        cache_.publish(job.scratch.path() / "unit.o", object_entry(record));
        if (!edited_meanwhile) {
            write_file_atomically(cache_.entry(job.entry), record.text());
        }
        jobs_.pop_front();
    }

    const Recipe& recipe_;
    const Cache& cache_;
    std::vector<Record> records_;
    std::map<std::string, std::string> digests_;
    std::deque<Job> jobs_;
};

}  // namespace

std::vector<std::string> language_command(const Recipe& recipe, const Recipe::Unit& unit) {
    const fs::path core = data_root() / "core";
    std::vector<std::string> command{
        "gcc",
        "-I" + (core / "include").string(),
        "-include",
        core / "include/linux/kconfig.h",
        fmt::format("-DKBUILD_MODNAME=\"{}\"", recipe.name),
        fmt::format("-DKBUILD_BASENAME=\"{}\"", module_name_from(unit.source.stem().string())),
    };
    const auto append = [&](const auto& flags) { command.insert(command.end(), flags.begin(), flags.end()); };
    append(split(kernel_flags, ' '));
    append(unit.flags);
    return command;
}

std::string digest_of_text_file(const fs::path& path) {
    try {
        return digest_of(with_plain_line_ends(read_file(path, most_file_bytes)));
    } catch (const InputError&) {
        return {};
    }
}

std::vector<Object> compile(const Recipe& recipe, const Cache& cache) {
    return Compiler(recipe, cache).run();
}

}  // namespace verbsim::sim
