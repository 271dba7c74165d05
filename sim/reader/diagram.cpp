// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/diagram.hpp"

#include <utility>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t widest_line = 240;
constexpr std::size_t most_rows = 100;
constexpr std::size_t most_steps = 48;
constexpr std::size_t most_diagrams = 256;

enum class Verb : std::uint8_t { take, drop, await, signal, interrupt };

struct DiagramStep {
    Verb verb;
    std::string name = {};
    Operation operation = {};
    bool unnamed = false;
    /// A trylock, which never waits.
    bool may_fail = false;
};

using Column = std::vector<DiagramStep>;

std::string expanded(std::string_view line) {
    std::string text;
    for (const char c : line.substr(0, widest_line)) {
        text.append(c == '\t' ? 8 - text.size() % 8 : 1, c == '\t' || c == '|' ? ' ' : c);
    }
    return text;
}

/// Where the titles begin, if the line is a row of titles such as "CPU0" or "Thread A (reader)".
std::vector<std::size_t> title_positions(std::string_view raw) {
    constexpr std::string_view titles = "cpu thread task process core proc context";
    const std::size_t first = skip(raw, 0, [](char c) { return !is_word(c); });
    if (raw.size() > widest_line || !contains("ctp", lowered(raw.substr(first, 1))) || first == raw.size()) {
        return {};
    }
    const std::string line = lowered(expanded(raw));
    std::vector<std::size_t> positions;
    for (std::size_t start = skip(line, 0, [](char c) { return !is_word(c); }); start < line.size();) {
        const std::string_view rest = std::string_view(line).substr(start);
        const std::size_t letters = skip(rest, 0, is_letter);
        const std::size_t label =
            skip(rest, letters, [](char c) { return c == ' ' || c == '#' || c == '-' || c == '_'; });
        const bool labelled = label <= letters + 2 && is_word(at(rest, label)) &&
                              (is_digit(rest[label]) || !is_word(at(rest, label + 1)));
        const bool is_title =
            any_word(titles,
                     [&](std::string_view title) {
                         return rest.starts_with(title) &&
                                (letters == title.size() ? labelled
                                                         : letters == title.size() + 1 && rest[title.size()] != 's');
                     }) ||
            (letters == 1 && contains("tp", rest.substr(0, 1)) && is_digit(at(rest, 1)));
        if (is_title) {
            positions.push_back(start);
        } else if (positions.empty()) {
            return {};
        }
        start = skip(line, skip(line, start, is_word), [](char c) { return !is_word(c); });
    }
    constexpr std::size_t longest_lone_title = 10;
    return positions.size() > 1 || trimmed(line).size() <= longest_lone_title ? positions : std::vector<std::size_t>{};
}

std::string default_name(Type type) {
    switch (type) {
        case Type::rwsem:
            return "sem";
        case Type::mutex:
            return "mutex";
        case Type::work:
            return "work";
        case Type::workqueue:
            return "workqueue";
        case Type::timer:
            return "timer";
        case Type::srcu:
            return "srcu";
        default:
            return "lock";
    }
}

std::optional<DiagramStep> step_of(std::string_view function, std::string_view argument) {
    DiagramStep step{Verb::take, std::string(argument), operation_named(function)};
    Operation& operation = step.operation;
    if (operation.type == Type::rcu) {
        return std::nullopt;
    }
    if (starts_with_any(function, "wait_for_completion wait_event")) {
        step.verb = Verb::await;
        operation.function = function;
    } else if (function == "complete" || starts_with_any(function, "complete_all wake_up")) {
        step.verb = Verb::signal;
    } else if (function == "sync" || (operation.type >= Type::srcu && operation.mode != Mode::read)) {
        step.verb = Verb::await;
        operation.type = function == "sync" ? Type::srcu : operation.type;
    } else if (operation.type == Type::unknown) {
        // Wrappers, such as rtnl_lock() and lock_sock(sk), name the lock.
        const std::string padded = "_" + std::string(function) + "_";
        if (!contains_any(padded, "_lock_ _unlock_ _rlock_ _trylock_")) {
            return std::nullopt;
        }
        operation.mode = contains_any(padded, "_read_ _rlock_ _shared_") ? Mode::read : Mode::write;
        if (argument.empty() && function.size() > std::string_view("unlock").size()) {
            const std::string_view stem = function.substr(0, function.find('_', 1));
            step.name = stem == "rtnl" ? "rtnl_mutex" : std::string(stem) + "_lock";
        }
    }
    if (contains(function, "unlock") || starts_with_any(function, "up_ percpu_up_")) {
        step.verb = Verb::drop;
    }
    step.may_fail = contains(function, "trylock");
    step.unnamed = step.name.empty();
    step.name = step.unnamed ? default_name(operation.type) : step.name;
    return step;
}

class Diagram {
public:
    explicit Diagram(std::vector<std::size_t> titles)
        : titles_(std::move(titles)), columns_(titles_.size()), callers_(titles_.size()), entries_(titles_.size()) {}

    void add_row(std::string_view raw) {
        const std::string text = expanded(raw);
        const std::string_view line = text;
        for (std::size_t start = 0; start < line.size();) {
            const std::size_t end = skip(line, start, is_word);
            const std::string_view word = line.substr(start, end - start);
            if (at(line, start - 1) == '<' && starts_with_any(lowered(word), "interrupt irq softirq hardirq")) {
                add(start, {Verb::interrupt});
            }
            if (word.empty() || is_digit(word.front()) || at(line, end) != '(' || word == "if" || word == "while") {
                if (contains(word, "_") && !is_digit(word.front()) && (start < 2 || line[start - 2] == ' ') &&
                    trimmed(line.substr(end, 2)).empty()) {
                    add_call(start, word, "");
                }
                start = end + 1;
                continue;
            }
            std::size_t close = end;
            std::size_t comma = line.size();
            for (int depth = 1; depth != 0 && ++close < line.size();) {
                depth += line[close] == '(' ? 1 : line[close] == ')' ? -1 : 0;
                comma = depth == 1 && line[close] == ',' ? std::min(comma, close) : comma;
            }
            const std::string_view argument = trimmed(line.substr(end + 1, std::min(comma, close) - end - 1));
            add_call(start, word, argument == "..." ? "" : argument, contains(line.substr(0, start), "while"));
            start = close + 1;
        }
    }

    [[nodiscard]] bool has_steps() const { return steps_ != 0; }

    std::optional<Claim> claim() {
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            collect_edges(column);
        }
        for (const Edge& edge : edges_) {
            std::vector<const Edge*> path{&edge};
            if (close_cycle(path)) {
                return claim_of_cycle(path);
            }
        }
        return std::nullopt;
    }

private:
    struct Edge {
        std::size_t column;
        DiagramStep held;
        DiagramStep wanted;
        bool across_interrupt;
    };

    static std::string_view key(const DiagramStep& step) {
        return std::string_view(step.name).substr(step.name.starts_with('&') ? 1 : 0);
    }

    /// A cell may begin to the left of its title, which is often centred, or be indented far to its right.
    [[nodiscard]] std::size_t column_at(std::size_t position) const {
        std::size_t column = 0;
        while (column + 1 < titles_.size() &&
               position + (titles_[column + 1] - titles_[column]) / 2 > titles_[column + 1]) {
            ++column;
        }
        return column;
    }

    void add_call(std::size_t position, std::string_view function, std::string_view argument, bool in_loop = false) {
        if (std::optional<DiagramStep> step = step_of(function, argument)) {
            step->operation.caller = callers_[column_at(position)];
            step->may_fail = step->may_fail && !in_loop;
            add(position, std::move(*step));
        } else if (!contains_any(function, "local_ preempt_ rcu_read_ sleep")) {
            const std::size_t column = column_at(position);
            callers_[column] = function;
            entries_[column] = entries_[column].empty() ? function : entries_[column];
        }
    }

    void add(std::size_t position, DiagramStep&& step) {
        if (steps_ < most_steps) {
            ++steps_;
            columns_[column_at(position)].push_back(std::move(step));
        }
    }

    /// Whether a column can be the work item or timer that `waiter` waits for: any can, unless one is named like it.
    [[nodiscard]] bool may_be_callback(std::size_t column, std::size_t waiter) const {
        const auto looks_so = [&](const std::string& entry) {
            return &entry != &entries_[waiter] && contains_any(entry, "work task timer timeout");
        };
        return looks_so(entries_[column]) || std::none_of(entries_.begin(), entries_.end(), looks_so);
    }

    /// What another column waits for is, in effect, held by this one until it signals it.
    [[nodiscard]] Column awaited_from(std::size_t column) const {
        const auto has = [](const Column& steps, Verb verb, const DiagramStep& other) {
            return std::any_of(steps.begin(), steps.end(),
                               [&](const DiagramStep& step) { return step.verb == verb && key(step) == key(other); });
        };
        Column held;
        for (std::size_t other = 0; other < columns_.size(); ++other) {
            for (const DiagramStep& step : columns_[other]) {
                const bool is_named = std::any_of(columns_.begin(), columns_.end(), [&](const Column& steps) {
                    return has(steps, Verb::signal, step) || has(steps, Verb::take, step);
                });
                if (other != column && step.verb == Verb::await &&
                    (is_named ? has(columns_[column], Verb::signal, step) : may_be_callback(column, other))) {
                    held.push_back({Verb::take, step.name});
                }
            }
        }
        return held;
    }

    void collect_edges(std::size_t column) {
        Column held = awaited_from(column);
        Column interrupted;
        for (const DiagramStep& step : columns_[column]) {
            if (step.verb == Verb::interrupt) {
                interrupted = std::exchange(held, {});
            } else if (step.verb == Verb::drop || step.verb == Verb::signal) {
                std::erase_if(held, [&](const DiagramStep& entry) { return key(entry) == key(step); });
            } else {
                for (const Column* outer : {&held, &interrupted}) {
                    for (const DiagramStep& entry : *outer) {
                        if (!step.may_fail && (step.operation.type != Type::srcu || step.verb == Verb::await)) {
                            edges_.push_back({column, entry, step, outer == &interrupted});
                        }
                    }
                }
                if (step.verb == Verb::take) {
                    held.push_back(step);
                }
            }
        }
    }

    /// Extends the path to a cycle that has no two edges from one column.
    bool close_cycle(std::vector<const Edge*>& path) {
        if (key(path.back()->wanted) == key(path.front()->held)) {
            return true;
        }
        for (const Edge& edge : edges_) {
            if (budget_ == 0) {
                break;
            }
            --budget_;
            if (key(edge.held) == key(path.back()->wanted) &&
                std::none_of(path.begin(), path.end(), [&](const Edge* old) {
                    return old->column == edge.column || key(old->held) == key(edge.held);
                })) {
                path.push_back(&edge);
                if (close_cycle(path)) {
                    return true;
                }
                path.pop_back();
            }
        }
        return false;
    }

    static Claim claim_of_cycle(std::vector<const Edge*> path) {
        const auto crossing =
            std::find_if(path.begin(), path.end(), [](const Edge* edge) { return edge->across_interrupt; });
        const bool interrupts = crossing != path.end();
        std::rotate(path.begin(), interrupts ? crossing : path.begin(), path.end());
        Claim claim{.source = Source::diagram};
        for (std::size_t index = 0; index < path.size(); ++index) {
            const DiagramStep& wanted = path[index]->wanted;
            const DiagramStep& held = path[(index + 1) % path.size()]->held;
            claim.links.push_back({.lock = {.name = wanted.name, .wait_type = wanted.verb == Verb::await ? 0 : -1},
                                   .taken = wanted.operation,
                                   .held_mode = held.operation.mode,
                                   .holder = held.operation.caller});
            claim.locks.push_back(wanted.name);
            claim.unnamed = claim.unnamed || wanted.unnamed;
        }
        if (interrupts) {
            claim.kind = path.size() == 1 ? Kind::irq_inconsistent : Kind::irq_inversion;
            claim.handler.taken = path.front()->wanted.operation;
            claim.interrupted.taken = path.front()->held.operation;
        } else if (path.size() == 1) {
            claim.kind = Kind::recursive_locking;
            claim.locks.push_back(claim.locks.front());
        } else {
            claim.kind = Kind::circular_locking;
        }
        return claim;
    }

    std::vector<std::size_t> titles_;
    std::vector<Column> columns_;
    /// For each column, the last function that it called that is no locking function.
    std::vector<std::string> callers_;
    /// And the first.
    std::vector<std::string> entries_;
    std::vector<Edge> edges_;
    std::size_t steps_ = 0;
    /// Edges left to try, since a search for such a cycle can take exponential time.
    std::size_t budget_ = 100'000;
};

}  // namespace

Reading read_diagram(std::string_view text) {
    Reading reading;
    for (std::size_t tried = 0; !text.empty() && tried < most_diagrams && !reading.claim;) {
        std::vector<std::size_t> titles = title_positions(take_line(text));
        if (titles.empty()) {
            continue;
        }
        Diagram diagram(std::move(titles));
        for (std::size_t row = 0; row < most_rows && !text.empty(); ++row) {
            std::string_view rest = text;
            const std::string_view line = take_line(rest);
            if (!title_positions(line).empty()) {
                break;
            }
            diagram.add_row(line);
            text = rest;
            // Prose follows a diagram and may mention the same calls, so stop at the first gap after a deadlock.
            if (trimmed(line).empty() && diagram.has_steps() && Diagram(diagram).claim()) {
                break;
            }
        }
        if (diagram.has_steps()) {
            ++tried;
            reading = {diagram.claim(),
                       "a CPU diagram in which no task waits, directly or through others, for a lock that it holds"};
        }
    }
    return reading;
}

}  // namespace verbsim::sim::reader
