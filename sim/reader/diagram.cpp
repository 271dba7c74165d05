// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/diagram.hpp"

#include <span>
#include <utility>

#include "core/base/text.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/diagram_layout.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t most_steps = 48;
constexpr std::size_t most_diagrams = 256;

enum class Verb : std::uint8_t { take, drop, await, signal, reset, interrupt };

struct DiagramStep {
    Verb verb;
    std::string name = {};
    Operation operation = {};
    bool unnamed = false;
    /// A trylock, which never waits.
    bool may_fail = false;
    /// Its place in time, among all columns.
    std::size_t number = 0;
    /// It runs only if the trylock before it has failed.
    bool on_failure = false;
    /// For a trylock that is repeated: the locks that are released between tries.
    std::set<std::string, std::less<>> released = {};
};

/// What a column does when a trylock fails: the body of its `while` or `if`.
struct FailureBranch {
    std::size_t trylock;
    /// Where that keyword is. Without braces, the body is what is indented further.
    std::size_t indent;
    int braces = 0;
    bool has_body = false;
};

/// The `while`, `if` or `do` that a row is in. All of it is in one column, however far to the right it runs.
struct Statement {
    std::string_view keyword;
    std::size_t position;
};

using Column = std::vector<DiagramStep>;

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
    } else if (function == "init_completion" || function == "reinit_completion") {
        step.verb = Verb::reset;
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
    explicit Diagram(const Layout& layout)
        : layout_(&layout),
          columns_(layout.columns.size()),
          callers_(columns_.size()),
          entries_(columns_.size()),
          branches_(columns_.size()),
          do_starts_(columns_.size()) {}

    void add_row(std::string_view line) {
        std::optional<Statement> statement;
        for (std::size_t start = 0; start < line.size();) {
            const std::size_t end = skip(line, start, is_word);
            const std::string_view word = line.substr(start, end - start);
            if (statement && line[start] != ' ' && line.substr(0, start).ends_with("  ") &&
                column_at(start) != column_at(statement->position)) {
                statement.reset();
            }
            const std::size_t position = statement ? statement->position : start;
            const std::size_t column = column_at(position);
            if (word == "while" || word == "if" || word == "do") {
                statement = {word, position};
            }
            if (!word.empty()) {
                follow_word(column, word, start);
            }
            if (at(line, start - 1) == '<' && starts_with_any(lowered(word), "interrupt irq softirq hardirq")) {
                add(start, {Verb::interrupt});
            }
            if (starts_with_any(lowered(word), "retry again restart_syscall loop") && at(line, end) != ':') {
                repeat_trylock(columns_[column]);
            }
            if (word.empty() || is_digit(word.front()) || at(line, end) != '(' || word == "if" || word == "while") {
                if (contains(word, "_") && !is_digit(word.front()) && (start < 2 || line[start - 2] == ' ') &&
                    trimmed(line.substr(end, 2)).empty()) {
                    add_call(start, word, "");
                }
                follow_punctuation(column, at(line, end));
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
            const std::size_t index = columns_[column].size();
            add_call(position, word, argument == "..." ? "" : argument);
            if (statement && index < columns_[column].size() && columns_[column].back().may_fail) {
                begin_failure(*statement, line.substr(0, start), line.substr(std::min(close + 1, line.size())));
            }
            start = close + 1;
        }
    }

    [[nodiscard]] bool is_inside_braces() const {
        return std::ranges::any_of(branches_, [](const auto& branch) { return branch && branch->braces > 0; });
    }

    /// Why the diagram cannot be read in only one way, if it cannot.
    [[nodiscard]] const std::string& ambiguity() const { return ambiguity_; }

    /// Words for a loop that releases a lock between its tries, if there is one.
    [[nodiscard]] std::string back_off() const {
        for (const Column& column : columns_) {
            for (const DiagramStep& step : column) {
                if (step.operation.polls && !step.released.empty()) {
                    return "a diagram with no deadlock: the loop that tries for " + std::string(key(step)) +
                           " backs off, releasing " + *step.released.begin() + " between tries";
                }
            }
        }
        return "";
    }

    [[nodiscard]] bool has_steps() const { return steps_ != 0; }

    /// The wait for a completion that no step signals after it was last set up.
    [[nodiscard]] std::optional<Claim> lost_wake_up() const {
        for (const Column& column : columns_) {
            for (const DiagramStep& wait : column) {
                const DiagramStep* reset = last_step(Verb::reset, wait);
                const DiagramStep* signal = last_step(Verb::signal, wait);
                if (wait.verb == Verb::await && wait.operation.function.starts_with("wait_for_completion") &&
                    !contains(wait.operation.function, "timeout") && columns_.size() > 1 &&
                    (signal == nullptr ||
                     (reset != nullptr && signal->number < reset->number && wait.number > signal->number))) {
                    return Claim{.kind = Kind::deadlock,
                                 .source = Source::diagram,
                                 .locks = {wait.name},
                                 .links = {{.lock = {wait.name},
                                            .taken = wait.operation,
                                            .holder = reset != nullptr ? reset->operation.caller : ""}}};
                }
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::size_t busy_columns() const {
        return static_cast<std::size_t>(
            std::ranges::count_if(columns_, [](const Column& column) { return !column.empty(); }));
    }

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

    [[nodiscard]] std::size_t column_at(std::size_t position) const { return layout_->column_at(position); }

    [[nodiscard]] const DiagramStep* last_step(Verb verb, const DiagramStep& like) const {
        const DiagramStep* last = nullptr;
        for (const Column& column : columns_) {
            for (const DiagramStep& step : column) {
                last = step.verb == verb && key(step) == key(like) && (last == nullptr || step.number > last->number)
                           ? &step
                           : last;
            }
        }
        return last;
    }

    /// Makes a loop of the last trylock, if all that has happened since is what its failure leads to.
    static void repeat_trylock(Column& column) {
        const auto trylock = std::find_if(column.rbegin(), column.rend(), [](const DiagramStep& step) {
            return !step.on_failure && step.verb != Verb::drop;
        });
        if (trylock == column.rend() || !trylock->may_fail) {
            return;
        }
        note_releases(*trylock, {trylock.base(), column.end()});
        // One that is released again has succeeded.
        if (!trylock->released.contains(key(*trylock)) || column.back().on_failure) {
            trylock->may_fail = false;
            trylock->operation.polls = true;
        }
    }

    static void note_releases(DiagramStep& trylock, std::span<const DiagramStep> steps) {
        for (const DiagramStep& step : steps) {
            if (step.verb == Verb::drop) {
                trylock.released.emplace(key(step));
            }
        }
    }

    /// The column's last step is a trylock in the statement's condition, with this text before and after it.
    void begin_failure(const Statement& statement, std::string_view before, std::string_view after) {
        const std::size_t column = column_at(statement.position);
        Column& steps = columns_[column];
        const bool loops = statement.keyword == "while";
        if (loops) {
            steps.back().may_fail = false;
            steps.back().operation.polls = true;
        }
        const bool ends_do = loops && trimmed(before.substr(0, before.rfind("while"))).ends_with('}');
        if (const auto first = do_starts_[column]; first && ends_do) {
            note_releases(steps.back(), std::span(steps).subspan(*first));
            do_starts_[column].reset();
        } else if (!branches_[column] &&
                   (loops || trimmed(before).ends_with('!') || trimmed(after).starts_with("== 0"))) {
            branches_[column] = FailureBranch{steps.size() - 1, statement.position};
        }
    }

    void follow_word(std::size_t column, std::string_view word, std::size_t position) {
        if (word == "do") {
            do_starts_[column] = columns_[column].size();
        }
        std::optional<FailureBranch>& branch = branches_[column];
        if (!branch) {
            return;
        }
        if (branch->braces > 0 || position > branch->indent) {
            branch->has_body = true;
            return;
        }
        if (const auto step = step_of(word, ""); !branch->has_body && step && step->verb == Verb::drop) {
            ambiguity_ = "a diagram that has neither braces nor indentation to show whether " + std::string(word) +
                         "() runs when the trylock before it fails, or after it succeeds";
        }
        branch.reset();
    }

    void follow_punctuation(std::size_t column, char mark) {
        if (std::optional<FailureBranch>& branch = branches_[column]) {
            branch->has_body = branch->has_body || mark == ';';
            branch->braces += mark == '{' ? 1 : 0;
            if (mark == '}' && --branch->braces <= 0) {
                branch.reset();
            }
        }
    }

    void add_call(std::size_t position, std::string_view function, std::string_view argument) {
        if (std::optional<DiagramStep> step = step_of(function, argument)) {
            step->operation.caller = callers_[column_at(position)];
            add(position, std::move(*step));
        } else if (!contains_any(function, "local_ preempt_ rcu_read_ sleep _bit")) {
            const std::size_t column = column_at(position);
            callers_[column] = function;
            entries_[column] = entries_[column].empty() ? function : entries_[column];
        }
    }

    void add(std::size_t position, DiagramStep&& step) {
        if (steps_ < most_steps) {
            step.number = steps_++;
            const std::size_t column = column_at(position);
            if (const std::optional<FailureBranch>& branch = branches_[column]) {
                step.on_failure = true;
                note_releases(columns_[column][branch->trylock], {&step, 1});
            }
            columns_[column].push_back(std::move(step));
        }
    }

    /// The function with which a column begins, if it calls one before its first step.
    [[nodiscard]] std::string entry_of(std::size_t column) const {
        return columns_[column].front().operation.caller.empty() ? "" : entries_[column];
    }

    /// Whether a column can be the work item or timer that `waiter` waits for: any can, unless one is named like it.
    [[nodiscard]] bool may_be_callback(std::size_t column, std::size_t waiter) const {
        const auto looks_so = [&](const std::string& entry) {
            return &entry != &entries_[waiter] && contains_any(entry, "work task timer timeout");
        };
        return looks_so(entries_[column]) || std::none_of(entries_.begin(), entries_.end(), looks_so);
    }

    /// Whether a column can be the one that would have signalled: it is drawn as stuck before it could.
    [[nodiscard]] bool may_owe_signal(std::size_t column, const DiagramStep& wait) const {
        const Column& steps = columns_[column];
        return !steps.empty() && (steps.back().verb == Verb::take || steps.back().verb == Verb::await) &&
               key(steps.back()) != key(wait);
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
                    (is_named                                       ? has(columns_[column], Verb::signal, step)
                     : step.operation.function.starts_with("wait_") ? may_owe_signal(column, step)
                                                                    : may_be_callback(column, other))) {
                    held.push_back({Verb::take, step.name});
                }
            }
        }
        return held;
    }

    void collect_edges(std::size_t column) {
        Column held_on_success = awaited_from(column);
        Column held_on_failure;
        Column interrupted;
        for (const DiagramStep& step : columns_[column]) {
            if (!step.on_failure) {
                held_on_failure = held_on_success;
            }
            Column& held = step.on_failure ? held_on_failure : held_on_success;
            if (step.verb == Verb::interrupt) {
                interrupted = std::exchange(held, {});
            } else if (step.verb == Verb::drop || step.verb == Verb::signal) {
                std::erase_if(held, [&](const DiagramStep& entry) { return key(entry) == key(step); });
            } else if (step.verb != Verb::reset) {
                for (const Column* outer : {&held, &interrupted}) {
                    for (const DiagramStep& entry : *outer) {
                        if (!step.may_fail && !step.released.contains(key(entry)) &&
                            (step.operation.type != Type::srcu || step.verb == Verb::await)) {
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

    [[nodiscard]] Claim claim_of_cycle(std::vector<const Edge*> path) const {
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
                                   .holder = held.operation.caller,
                                   .entry = path[index]->across_interrupt ? "" : entry_of(path[index]->column)});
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

    const Layout* layout_;
    std::vector<Column> columns_;
    /// For each column, the last function that it called that is no locking function.
    std::vector<std::string> callers_;
    /// And the first.
    std::vector<std::string> entries_;
    std::vector<std::optional<FailureBranch>> branches_;
    /// For each column, the first step of the `do` loop that it is in.
    std::vector<std::optional<std::size_t>> do_starts_;
    std::string ambiguity_;
    std::vector<Edge> edges_;
    std::size_t steps_ = 0;
    /// Edges left to try, since a search for such a cycle can take exponential time.
    std::size_t budget_ = 100'000;
};

Reading read_layout(Layout layout) {
    const std::string unfinished = mend_wrapped_calls(layout);
    Diagram diagram(layout);
    for (const std::string& row : layout.rows) {
        for (std::string_view lines = row; !lines.empty();) {
            diagram.add_row(take_line(lines));
        }
        // Prose follows a diagram and may mention the same calls, so stop at the first gap after a deadlock.
        if (trimmed(row).empty() && diagram.has_steps() && !diagram.is_inside_braces() && Diagram(diagram).claim()) {
            break;
        }
    }
    if (diagram.busy_columns() < (layout.has_titles ? 1 : 2)) {
        return {};
    }
    if (!unfinished.empty() && step_of(unfinished.substr(0, unfinished.find('(')), "")) {
        return {{}, "a diagram in which the argument of \"" + unfinished + "\" is cut off"};
    }
    if (!diagram.ambiguity().empty()) {
        return {{}, diagram.ambiguity()};
    }
    Reading reading{diagram.claim(),
                    "a CPU diagram in which no task waits, directly or through others, for a lock that it holds"};
    reading.claim = reading.claim ? reading.claim : diagram.lost_wake_up();
    if (reading.claim) {
        reading.claim->untitled = !layout.has_titles;
    } else if (std::string back_off = diagram.back_off(); !back_off.empty()) {
        return {{}, std::move(back_off)};
    }
    return reading.claim || layout.has_titles ? reading : Reading{};
}

/// Those layouts that show a deadlock have to show the same one.
Reading read_layouts(std::vector<Layout> layouts) {
    Reading best;
    for (Layout& layout : layouts) {
        Reading reading = read_layout(std::move(layout));
        if (best.claim && reading.claim && !std::ranges::is_permutation(best.claim->locks, reading.claim->locks)) {
            throw InputError(
                "the diagram mixes tabs and spaces, and shows different deadlocks depending on how much of its "
                "indentation was added later; run it through `expand` as it was first written");
        }
        best = best.claim || reading.complaint.empty() ? best : reading;
    }
    return best;
}

}  // namespace

Reading read_diagram(std::string_view whole) {
    Reading reading;
    for (const auto take : {take_titled_diagram, take_untitled_diagram}) {
        std::size_t tried = 0;
        for (std::string_view text = whole; !text.empty() && tried < most_diagrams && !reading.claim;) {
            std::vector<Layout> layouts = take(text);
            tried += layouts.empty() ? 0 : 1;
            if (Reading next = read_layouts(std::move(layouts)); !next.complaint.empty()) {
                reading = std::move(next);
            }
        }
        if (!reading.complaint.empty()) {
            break;
        }
    }
    return reading;
}

}  // namespace verbsim::sim::reader
