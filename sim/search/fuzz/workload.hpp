// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/module/module.hpp"
#include "sim/workloads/fuzz/module/table.h"

namespace verbsim::sim {

/// Something that a workload's task can do.
struct Operation {
    struct Parameter {
        std::string name;
        /// As C source. The first is the most ordinary.
        std::vector<std::string> values;
    };

    std::string name;
    /// A program makes it through system calls; the others are calls inside the kernel.
    bool is_programs = false;
    unsigned weight = 0;
    std::vector<Parameter> parameters = {};
};

using Operations = std::vector<Operation>;

/// What the loaded interpreter offers.
Operations operations_of(const Module& interpreter);

/// Task 0 sets things up, and then the others run at once. Each of those is all a program's or all the kernel's.
/// It is plain data, so that processes can share it.
class Workload {
public:
    [[nodiscard]] std::span<const fuzz_step> steps() const { return {steps_.data(), size_}; }
    [[nodiscard]] std::span<fuzz_step> steps() { return {steps_.data(), size_}; }

    /// Does nothing if it is full.
    void insert(std::size_t position, const fuzz_step& step);
    void erase(std::size_t position);
    /// Puts the steps in order of their tasks, numbers those from 1, and drops steps that are in the wrong kind of
    /// task.
    void tidy(const Operations& operations);

    /// The interpreter's parameter.
    [[nodiscard]] Parameter as_parameter() const;

private:
    std::array<fuzz_step, FUZZ_MOST_STEPS> steps_{};
    std::size_t size_ = 0;
};

/// Such as "post_receive(0, 300)", which is C too.
std::string text_of(const fuzz_step& step, const Operations& operations);
/// As a corpus file has it.
std::string text_of(const Workload& workload, const Operations& operations);

/// The workloads of a corpus file. A step that this interpreter does not have is left out, so that a corpus outlasts
/// the operations. Throws InputError, naming `file` and the line.
std::vector<Workload> read_workloads(std::string_view text, const std::string& file, const Operations& operations);

}  // namespace verbsim::sim
