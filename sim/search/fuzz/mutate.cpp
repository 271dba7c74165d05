// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/fuzz/mutate.hpp"

#include <algorithm>

namespace verbsim::sim {
namespace {

/// Past this a workload mostly shrinks, since long ones run slowly and seldom do more.
constexpr std::size_t usual_steps = 24;

class Mutator {
public:
    Mutator(Workload& workload, const Operations& operations, Random& random)
        : workload_(workload), operations_(operations), random_(random) {}

    void change_once(const Workload& donor) {
        const std::size_t size = workload_.steps().size();
        const std::uint32_t kind = size == 0 ? 0 : random_.below(size > usual_steps ? 40 : 20);
        if (kind < 6) {
            place(new_step());
        } else if (kind < 9) {
            start_task_with(new_step());
        } else if (kind < 13) {
            change_argument(any_step());
        } else if (kind < 15) {
            borrow_from(donor);
        } else if (kind == 15) {
            random_.below(2) == 0 ? place(any_step()) : repeat_any();
        } else if (kind == 16) {
            start_task_with(take_any());
        } else if (kind == 17) {
            place(take_any());
        } else {
            take_any();
        }
    }

    void change_at(std::size_t position) {
        fuzz_step& target = workload_.steps()[position];
        if (random_.below(3) == 0) {
            change_argument(target);
            return;
        }
        fuzz_step step = step_near(random_.below(3) != 0 ? &target : nullptr);
        step.task = target.task;
        if (step.task == 0 || operations_[step.operation].is_programs == operations_[target.operation].is_programs) {
            workload_.insert(position, step);
        }
    }

    /// The workload starts empty.
    void pair(const Workload& source, const Pairing& pairing, const Workload& donor) {
        const auto draw = [&](const std::vector<int>& wanted) {
            const std::vector<int>& positions = wanted.empty() ? pairing.order : wanted;
            return positions[random_.below(positions.size())];
        };
        const std::uint32_t kind = random_.below(donor.steps().empty() ? 6 : 8);
        const int first = draw(pairing.aimed);
        const int second = kind >= 3 ? first : draw(kind == 0 ? pairing.order : pairing.partners);
        // Up to the later of the two, or now and then all that there is.
        int awaited = random_.below(4) == 0 ? -1 : first == second ? 1 : 2;
        for (auto next = pairing.order.begin(); next != pairing.order.end() && awaited != 0; ++next) {
            *next == first || *next == second ? void(--awaited) : append(source.steps()[*next], 0);
        }
        append(source.steps()[first], 1);
        if (kind < 3) {
            append(source.steps()[second], 2);
        } else if (kind < 6) {
            append(kind == 3 ? step_near(nullptr) : new_step(), 2);
        } else {
            const std::size_t position = random_.below(donor.steps().size());
            if (random_.below(2) == 0) {
                workload_ = {};
                append(source.steps()[first], 1);
            }
            for (std::size_t index = 0; index < std::min(position + 2, donor.steps().size()); ++index) {
                append(donor.steps()[index], index < position ? 0 : 2);
            }
        }
    }

private:
    void append(fuzz_step step, unsigned short task) {
        step.task = task;
        workload_.insert(workload_.steps().size(), step);
    }

    fuzz_step& any_step() { return workload_.steps()[random_.below(workload_.steps().size())]; }

    fuzz_step take_any() {
        const std::size_t position = random_.below(workload_.steps().size());
        const fuzz_step step = workload_.steps()[position];
        workload_.erase(position);
        return step;
    }

    /// The second comes while what the first has started is still pending.
    void repeat_any() {
        const std::size_t position = random_.below(workload_.steps().size());
        fuzz_step step = workload_.steps()[position];
        if (random_.below(2) == 0) {
            change_argument(step);
        }
        workload_.insert(position, step);
    }

    /// The values that the workload gives to parameters of this name, in operations of the same side.
    [[nodiscard]] std::vector<unsigned short> values_in_use(const Operation& operation,
                                                            const Operation::Parameter& wanted) const {
        std::vector<unsigned short> values;
        for (const fuzz_step& step : workload_.steps()) {
            const Operation& other = operations_[step.operation];
            for (std::size_t index = 0; index < other.parameters.size(); ++index) {
                if (other.is_programs == operation.is_programs && other.parameters[index].name == wanted.name &&
                    step.arguments[index] < wanted.values.size()) {
                    values.push_back(step.arguments[index]);
                }
            }
        }
        return values;
    }

    /// A parameter with few values names an object, which had better be one that exists.
    unsigned short new_argument(const Operation& operation, const Operation::Parameter& parameter) {
        constexpr std::size_t few_values = 5;
        if (parameter.values.size() <= few_values && random_.below(3) != 0) {
            const std::vector<unsigned short> used = values_in_use(operation, parameter);
            return used.empty() || random_.below(4) == 0 ? 0 : used[random_.below(used.size())];
        }
        return static_cast<unsigned short>(random_.below(parameter.values.size()));
    }

    fuzz_step new_step() {
        return step_near(!workload_.steps().empty() && random_.below(4) != 0 ? &any_step() : nullptr);
    }

    /// The table keeps related operations together, so one near another is likely to find its objects. Null for any.
    fuzz_step step_near(const fuzz_step* other) {
        constexpr std::size_t reach = 14;
        std::size_t first = 0;
        std::size_t end = operations_.size();
        if (other != nullptr) {
            const std::size_t middle = other->operation;
            first = middle - std::min(middle, reach);
            end = std::min(end, middle + reach);
        }
        constexpr unsigned heaviest = 10;
        fuzz_step step{};
        do {
            step.operation = static_cast<unsigned short>(first + random_.below(end - first));
        } while (random_.below(heaviest) >= operations_[step.operation].weight);
        const Operation& operation = operations_[step.operation];
        for (std::size_t index = 0; index < operation.parameters.size(); ++index) {
            step.arguments[index] = new_argument(operation, operation.parameters[index]);
        }
        return step;
    }

    void change_argument(fuzz_step& step) {
        const Operation& operation = operations_[step.operation];
        if (!operation.parameters.empty()) {
            const std::size_t index = random_.below(operation.parameters.size());
            step.arguments[index] =
                static_cast<unsigned short>(random_.below(operation.parameters[index].values.size()));
        }
    }

    /// Beside a step of its own side, or else in a task of its own.
    void place(fuzz_step step) {
        std::vector<std::size_t> neighbours;
        for (std::size_t position = 0; position < workload_.steps().size(); ++position) {
            if (operations_[workload_.steps()[position].operation].is_programs ==
                operations_[step.operation].is_programs) {
                neighbours.push_back(position);
            }
        }
        if (neighbours.empty()) {
            start_task_with(step);
            return;
        }
        // Later steps find more objects.
        const std::size_t neighbour =
            neighbours[std::max(random_.below(neighbours.size()), random_.below(neighbours.size()))];
        step.task = workload_.steps()[neighbour].task;
        workload_.insert(neighbour + (random_.below(3) != 0 ? 1 : 0), step);
    }

    [[nodiscard]] unsigned short free_task() const {
        const int last = workload_.steps().empty() ? 0 : workload_.steps().back().task;
        return static_cast<unsigned short>(std::min(last + 1, FUZZ_MOST_TASKS - 1));
    }

    void start_task_with(const fuzz_step& step) { append(step, free_task()); }

    /// One of the donor's tasks, or a stretch of its set-up.
    void borrow_from(const Workload& donor) {
        if (donor.steps().empty()) {
            return;
        }
        const std::size_t start = random_.below(donor.steps().size());
        const unsigned short source = donor.steps()[start].task;
        const unsigned short task = source == 0 && random_.below(2) == 0 ? 0 : free_task();
        for (std::size_t position = 0; position < donor.steps().size(); ++position) {
            if (const fuzz_step& step = donor.steps()[position];
                step.task == source && (source != 0 || position <= start)) {
                append(step, task);
            }
        }
    }

    Workload& workload_;
    const Operations& operations_;
    Random& random_;
};

}  // namespace

Workload mutated(Workload workload, const Workload& donor, const Operations& operations, Random& random) {
    Mutator mutator(workload, operations, random);
    do {
        mutator.change_once(donor);
        workload.tidy(operations);
    } while (random.below(3) != 0);
    return workload;
}

Workload altered_at(Workload workload, std::size_t position, const Operations& operations, Random& random) {
    Mutator(workload, operations, random).change_at(position);
    workload.tidy(operations);
    return workload;
}

Workload paired(const Workload& workload, const Pairing& pairing, const Workload& donor, const Operations& operations,
                Random& random) {
    Workload result;
    Mutator(result, operations, random).pair(workload, pairing, donor);
    result.tidy(operations);
    return random.below(4) == 0 ? mutated(result, donor, operations, random) : result;
}

}  // namespace verbsim::sim
