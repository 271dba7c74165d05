// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/diagnosis.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/module/flags.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

void add_once(std::vector<std::string>& names, const std::string& name) {
    if (std::find(names.begin(), names.end(), name) == names.end()) {
        names.push_back(name);
    }
}

class Lacks {
public:
    explicit Lacks(const Build& build) : build_(build), scratch_(build.cache.scratch()) {}

    /// Parses the file again, with an empty header in the place of each missing one.
    void add(const CompileFailure& failure) {
        const fs::path rule = scratch_.path() / "rule";
        if (parse(failure, {"-M", "-MG", "-MT", "unit", "-MF", rule}); fs::exists(rule)) {
            for (const std::string& file : prerequisites(read_file(rule, SIZE_MAX))) {
                if (!fs::exists(build_.headers.roots.path_of(name_from(failure.recipe->folder, file)))) {
                    add_header(file);
                }
            }
        }
        const std::string messages = parse(failure, {"-idirafter", scratch_.path() / "empty", "-fsyntax-only"});
        constexpr std::string_view lead = "implicit declaration of function '";
        for (std::string_view line : split(messages, '\n')) {
            if (const std::size_t start = line.find(lead); start != std::string_view::npos) {
                line.remove_prefix(start + lead.size());
                add_once(functions_, std::string(line.substr(0, line.find('\''))) + "()");
            }
        }
    }

    [[nodiscard]] std::string sentences() const {
        const std::string subject = build_.headers.are_of_a_tree() ? build_.headers.name : "verbsim";
        std::string text;
        if (!headers_.empty()) {
            text += fmt::format("\nUnless a name is misspelt or an -I is missing, {} lacks {}.", subject,
                                join(headers_, ", "));
        }
        if (!functions_.empty()) {
            text += fmt::format("\nUnless a name is misspelt or an #include is missing, {} lacks {}.", subject,
                                join(functions_, ", "));
        }
        if (!text.empty() && !build_.headers.are_of_a_tree()) {
            text += "\nWith --linux TREE, a module is compiled against that tree's headers.";
        }
        return text;
    }

private:
    std::string parse(const CompileFailure& failure, const std::vector<std::string>& flags) {
        std::vector<std::string> command = language_command(*failure.recipe, *failure.unit);
        command.insert(command.end(), flags.begin(), flags.end());
        command.insert(command.end(), {"-fno-builtin", "-fmax-errors=0", "-Wno-fatal-errors",
                                       "-fdiagnostics-plain-output", failure.unit->source});
        return Tool(command, failure.recipe->folder, build_.tool_options()).wait().output;
    }

    void add_header(const std::string& name) {
        add_once(headers_, "<" + name + ">");
        if (!name.starts_with('/') && name.find("..") == std::string::npos) {
            write_file_atomically(scratch_.path() / "empty" / name, "");
        }
    }

    const Build& build_;
    ScratchFolder scratch_;
    std::vector<std::string> headers_;
    std::vector<std::string> functions_;
};

/// One lost brace gives hundreds.
std::string first_errors(const std::string& messages) {
    constexpr unsigned most_errors = 20;
    std::size_t next = 0;
    for (unsigned count = 0; count <= most_errors && next != std::string::npos; ++count) {
        next = messages.find(" error: ", next + 1);
    }
    return next == std::string::npos ? messages.substr(0, messages.find_last_not_of('\n') + 1)
                                     : messages.substr(0, messages.rfind('\n', next) + 1) + "(More errors follow.)";
}

}  // namespace

void throw_diagnosis(const Build& build, std::span<const CompileFailure> failures) {
    // The lists at the end cover the other files too.
    constexpr std::size_t most_quoted = 8;
    Lacks lacks(build);
    std::vector<std::string> parts;
    for (const CompileFailure& failure : failures) {
        const std::string& source = failure.unit->source;
        parts.push_back(source + " does not compile" +
                        (parts.size() < most_quoted ? ":\n" + first_errors(failure.messages) : "."));
        if (!failure.recipe->is_core && !failure.recipe->options.hardware_model &&
            failure.messages.find("error") != std::string::npos) {
            lacks.add(failure);
        }
    }
    throw InputError("{}", build.headers.roots.shown(join(parts, "\n") + lacks.sentences()));
}

}  // namespace verbsim::sim
