// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/workload.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <optional>

#include "core/base/text.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr std::string_view workload_heading = "verbsim-workload ";
constexpr std::string_view workload_version = "1";

std::vector<std::string> comma_separated(std::string_view list) {
    std::vector<std::string> items;
    for (const std::string_view item : split(list, ',')) {
        if (!trimmed(item).empty()) {
            items.emplace_back(trimmed(item));
        }
    }
    return items;
}

std::optional<fuzz_step> read_step(std::string_view name, std::string_view arguments, const Operations& operations) {
    const auto operation =
        std::find_if(operations.begin(), operations.end(), [&](const Operation& one) { return one.name == name; });
    const std::vector<std::string> given = comma_separated(arguments);
    if (operation == operations.end() || given.size() != operation->parameters.size()) {
        return std::nullopt;
    }
    fuzz_step step{.operation = static_cast<unsigned short>(operation - operations.begin())};
    for (std::size_t index = 0; index < given.size(); ++index) {
        const std::vector<std::string>& values = operation->parameters[index].values;
        const auto value = std::find(values.begin(), values.end(), given[index]);
        if (value == values.end()) {
            return std::nullopt;
        }
        step.arguments[index] = static_cast<unsigned short>(value - values.begin());
    }
    return step;
}

}  // namespace

Operations operations_of(const Module& interpreter) {
    const std::shared_ptr<void> library(dlopen(interpreter.binary.c_str(), RTLD_NOW | RTLD_NOLOAD), dlclose);
    Operations operations;
    for (const bool is_programs : {false, true}) {
        for (const auto* entry = static_cast<const fuzz_operation*>(
                 dlsym(library.get(), is_programs ? "fuzz_program_operations" : "fuzz_kernel_operations"));
             entry->name != nullptr; ++entry) {
            Operation& operation = operations.emplace_back(Operation{entry->name, is_programs, entry->weight});
            for (const fuzz_parameter& parameter : entry->parameters) {
                if (parameter.count != 0) {
                    operation.parameters.push_back({parameter.name, comma_separated(parameter.texts)});
                }
            }
        }
    }
    return operations;
}

void Workload::insert(std::size_t position, const fuzz_step& step) {
    if (size_ < steps_.size()) {
        steps_[size_++] = step;
        std::rotate(steps().begin() + static_cast<std::ptrdiff_t>(position), steps().end() - 1, steps().end());
    }
}

void Workload::erase(std::size_t position) {
    const auto erased = steps().begin() + static_cast<std::ptrdiff_t>(position);
    std::rotate(erased, erased + 1, steps().end());
    --size_;
}

void Workload::tidy(const Operations& operations) {
    const auto is_programs = [&](const fuzz_step& step) { return operations[step.operation].is_programs; };
    // On a real kernel the module is set up first, and then the program.
    std::stable_sort(steps().begin(), steps().end(), [&](const fuzz_step& left, const fuzz_step& right) {
        return left.task != right.task ? left.task < right.task
                                       : left.task == 0 && !is_programs(left) && is_programs(right);
    });
    for (std::size_t index = 1; index < size_; ++index) {
        const fuzz_step& step = steps_[index];
        if (step.task != 0 && step.task == steps_[index - 1].task &&
            is_programs(step) != is_programs(steps_[index - 1])) {
            erase(index--);
        }
    }
    unsigned short old_number = 0;
    unsigned short number = 0;
    for (fuzz_step& step : steps()) {
        number += std::exchange(old_number, step.task) != step.task ? 1 : 0;
        step.task = number;
    }
}

Parameter Workload::as_parameter() const {
    std::vector<std::string> words;
    for (const fuzz_step& step : steps()) {
        words.push_back(std::to_string(step.task));
        words.push_back(std::to_string(step.operation));
        for (const unsigned short argument : step.arguments) {
            words.push_back(std::to_string(argument));
        }
    }
    return {"workload.steps", words.empty() ? "0" : join(words, ",")};
}

std::string text_of(const fuzz_step& step, const Operations& operations) {
    const Operation& operation = operations[step.operation];
    std::vector<std::string> arguments;
    for (std::size_t index = 0; index < operation.parameters.size(); ++index) {
        arguments.push_back(operation.parameters[index].values[step.arguments[index]]);
    }
    return fmt::format("{}({})", operation.name, join(arguments, ", "));
}

std::string text_of(const Workload& workload, const Operations& operations) {
    std::string text = fmt::format("{}{}\n", workload_heading, workload_version);
    unsigned short task = 0;
    for (const fuzz_step& step : workload.steps()) {
        text += std::exchange(task, step.task) != step.task ? "task\n" : "";
        text += fmt::format("{}{}\n", task != 0 ? "    " : "", text_of(step, operations));
    }
    return text;
}

std::vector<Workload> read_workloads(std::string_view text, const std::string& file, const Operations& operations) {
    std::vector<Workload> workloads;
    unsigned short task = 0;
    std::size_t number = 0;
    const std::string plain = with_plain_line_ends(std::string(text));
    for (const std::string_view whole_line : split(plain, '\n')) {
        ++number;
        const std::string_view line = trimmed(whole_line.substr(0, whole_line.find('#')));
        const std::size_t bracket = line.find('(');
        if (line.empty()) {
            continue;
        }
        if (line.starts_with(workload_heading)) {
            if (line.substr(workload_heading.size()) != workload_version) {
                throw InputError("{}:{}: this verbsim reads workloads of version {} only", file, number,
                                 workload_version);
            }
            workloads.emplace_back();
            task = 0;
        } else if (workloads.empty()) {
            throw InputError("{}:{}: a workload starts with '{}{}'", file, number, workload_heading, workload_version);
        } else if (line == "task") {
            if (++task == FUZZ_MOST_TASKS) {
                throw InputError("{}:{}: a workload has at most {} tasks", file, number, FUZZ_MOST_TASKS - 1);
            }
        } else if (bracket == std::string_view::npos || !line.ends_with(')')) {
            throw InputError("{}:{}: expected 'task' or an operation, such as 'destroy_qp(0)'", file, number);
        } else if (workloads.back().steps().size() == FUZZ_MOST_STEPS) {
            throw InputError("{}:{}: a workload has at most {} operations", file, number, int{FUZZ_MOST_STEPS});
        } else if (auto step = read_step(trimmed(line.substr(0, bracket)),
                                         line.substr(bracket + 1, line.size() - bracket - 2), operations)) {
            step->task = task;
            workloads.back().insert(workloads.back().steps().size(), *step);
        }
    }
    for (Workload& workload : workloads) {
        workload.tidy(operations);
    }
    return workloads;
}

}  // namespace verbsim::sim
