// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/reproducer_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <set>

#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

using Names = std::set<std::string>;

struct Paragraph {
    std::string text;
    Names defines = {};
    Names uses = {};
    bool is_needed = false;
};

Paragraph read_paragraph(std::string text) {
    static const std::regex token(R"(/\*([^*]|\*(?!/))*\*/|"(\\.|[^"\\])*"|#\w+|\w+|\S)");
    Paragraph paragraph{std::move(text)};
    std::vector<std::string> tokens;
    for (std::sregex_iterator match(paragraph.text.begin(), paragraph.text.end(), token), end; match != end; ++match) {
        if (!match->str().starts_with("/*")) {
            tokens.push_back(match->str());
        }
    }
    paragraph.uses = {tokens.begin(), tokens.end()};
    paragraph.is_needed = !tokens.empty() && (tokens.front() == "#include" || tokens.front().starts_with("#if"));
    const bool is_macros = !tokens.empty() && tokens.front() == "#define";
    int depth = 0;
    for (std::size_t index = 1; index + 1 < tokens.size(); ++index) {
        const std::string& before = tokens[index - 1];
        const std::string& word = tokens[index];
        depth += word == "(" || word == "{" ? 1 : word == ")" || word == "}" ? -1 : 0;
        const bool is_declared =
            depth == 0 && std::string_view("(=;[{").find(tokens[index + 1]) != std::string_view::npos;
        const bool is_enumerator = tokens.front() == "enum" && (before == "{" || before == ",");
        const bool is_declared_by_macro = before == "(" && tokens[index - 2].starts_with("DECLARE_");
        if (std::isalpha(static_cast<unsigned char>(word.front())) != 0 && word != "struct" && word != "union" &&
            (is_macros ? before == "#define" : is_declared || is_enumerator || is_declared_by_macro)) {
            paragraph.defines.insert(word);
        }
    }
    return paragraph;
}

/// A blank line parts paragraphs unless an indented line or a label follows it.
std::vector<Paragraph> paragraphs_of(std::string_view source) {
    std::vector<Paragraph> paragraphs;
    std::string text;
    for (const std::string_view line : split(source, '\n')) {
        if (line.starts_with("#pragma") || line.starts_with("#include \"")) {
            continue;
        }
        if (text.ends_with("\n\n") && !line.empty() && !line.starts_with('\t') && !line.ends_with(':')) {
            paragraphs.push_back(read_paragraph(std::exchange(text, {})));
        }
        text += line.empty() && (text.empty() || text.ends_with("\n\n")) ? "" : std::string(line) + "\n";
    }
    paragraphs.push_back(read_paragraph(text));
    return paragraphs;
}

std::string interpreter_file(const std::string& name) {
    constexpr std::size_t most_bytes = std::size_t{1} << 20U;
    return read_file(data_root() / "sim/workloads/fuzz/module" / name, most_bytes);
}

/// The interpreter's headers that `source` leads to, each after those that it includes.
std::string headers_of(const std::string& source, Names& seen) {
    static const std::regex include(R"re(#include "(.*)")re");
    std::string text;
    for (std::sregex_iterator match(source.begin(), source.end(), include), end; match != end; ++match) {
        if (seen.insert(match->str(1)).second) {
            const std::string header = interpreter_file(match->str(1));
            text += headers_of(header, seen) + header + "\n";
        }
    }
    return text;
}

/// The functions behind a table of operations.
std::string interpreter_source(const std::string& table_file) {
    Names seen{"table.h"};
    return headers_of(interpreter_file(table_file), seen);
}

std::string top_comment(const std::vector<std::string>& remarks) {
    std::string comment = "// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB\n/*\n";
    for (const std::string& remark : remarks) {
        std::string line = " *";
        for (const std::string_view word : split(remark, ' ')) {
            constexpr std::size_t width = 78;
            if (line.size() + word.size() > width) {
                comment += std::exchange(line, " *") + "\n";
            }
            line += " " + std::regex_replace(std::string(word), std::regex(R"(\*/)"), "* /");
        }
        comment += line + (&remark == &remarks.back() ? "\n" : "\n *\n");
    }
    return comment + " */\n\n";
}

/// The statements of each task on one side, with the set-up first.
std::vector<std::string> tasks_of(const Workload& workload, const Operations& operations, bool of_programs) {
    std::vector<std::string> tasks(1);
    unsigned short task = 0;
    for (const fuzz_step& step : workload.steps()) {
        if (operations[step.operation].is_programs == of_programs) {
            tasks.resize(tasks.size() + (std::exchange(task, step.task) != step.task ? 1 : 0));
            tasks.back() += fmt::format("\t{};\n", text_of(step, operations));
        }
    }
    return tasks;
}

std::string module_text(const std::vector<std::string>& tasks) {
    std::string functions;
    std::string starts;
    std::string waits;
    for (std::size_t task = 1; task < tasks.size(); ++task) {
        functions += fmt::format(
            "static DECLARE_COMPLETION(end_{0});\n\nstatic int task_{0}(void "
            "*unused)\n{{\n{1}\tkthread_complete_and_exit(&end_{0}, 0);\n}}\n\n",
            task, tasks[task]);
        starts +=
            fmt::format("\tif (IS_ERR(kthread_run(task_{0}, NULL, \"task{0}\")))\n\t\tcomplete(&end_{0});\n", task);
        waits += fmt::format("\twait_for_completion(&end_{});\n", task);
    }
    const std::string own = fmt::format(
        "{}static int __init reproducer_init(void)\n{{\n\tint error = start_kernel_side();\n\n\tif (error)\n\t\treturn "
        "error;\n"
        "{}{}\treturn 0;\n}}\n\nstatic void __exit reproducer_exit(void)\n{{\n{}\tstop_kernel_side();\n}}\n\n"
        "module_init(reproducer_init);\nmodule_exit(reproducer_exit);\n"
        "MODULE_DESCRIPTION(\"Reproduces a finding of verbsim's\");\nMODULE_LICENSE(\"Dual BSD/GPL\");\n",
        functions, tasks.front(), starts, waits);
    return "#include <linux/kthread.h>\n" + needed_paragraphs(interpreter_source("kernel.c"), own) + own;
}

std::string program_text(const std::vector<std::string>& tasks) {
    std::string functions;
    std::string starts;
    std::string waits;
    for (std::size_t task = 1; task < tasks.size(); ++task) {
        functions += fmt::format(
            "static pthread_t thread_{0};\n\nstatic void *task_{0}(void *unused)\n{{\n{1}\treturn 0;\n}}\n\n", task,
            tasks[task]);
        starts += fmt::format("\tpthread_create(&thread_{0}, 0, task_{0}, 0);\n", task);
        waits += fmt::format("\tpthread_join(thread_{}, 0);\n", task);
    }
    const std::string own =
        fmt::format("{}int main(void)\n{{\n{}{}{}\treturn 0;\n}}\n", functions, tasks.front(), starts, waits);
    return "#include <pthread.h>\n" + needed_paragraphs(interpreter_source("programs.c"), own) + own;
}

}  // namespace

std::string needed_paragraphs(std::string_view source, std::string_view user) {
    std::vector<Paragraph> paragraphs = paragraphs_of(source);
    Names used = read_paragraph(std::string(user)).uses;
    for (bool grew = true; std::exchange(grew, false);) {
        for (Paragraph& paragraph : paragraphs) {
            if (!paragraph.is_needed && std::any_of(paragraph.defines.begin(), paragraph.defines.end(),
                                                    [&](const std::string& name) { return used.contains(name); })) {
                used.merge(paragraph.uses);
                paragraph.is_needed = grew = true;
            }
        }
    }
    std::string text;
    for (const Paragraph& paragraph : paragraphs) {
        text += paragraph.is_needed ? paragraph.text : "";
    }
    return text;
}

ReproducerSource reproducer_source(const Workload& workload, const Operations& operations,
                                   const std::vector<std::string>& remarks) {
    const std::vector<std::string> kernels = tasks_of(workload, operations, false);
    const std::vector<std::string> programs = tasks_of(workload, operations, true);
    const bool has_module = kernels.size() > 1 || !kernels.front().empty();
    const bool has_program = programs.size() > 1 || !programs.front().empty();
    const auto comment = [&](const char* use) {
        std::vector<std::string> all = remarks;
        all.emplace_back(use);
        if (has_module && has_program) {
            all.emplace_back("The module and the program work together: start the program as the module loads.");
        }
        return top_comment(all);
    };
    return {has_module ? comment("Build it with kbuild, then load and unload it. What it does is at the end.") +
                             module_text(kernels)
                       : "",
            has_program ? comment("Build it with cc -pthread, and run it as root. What it does is at the end.") +
                              program_text(programs)
                        : ""};
}

}  // namespace verbsim::sim
