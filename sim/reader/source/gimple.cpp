// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/source/gimple.hpp"

#include <charconv>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

/// How far a value is followed through copies, casts and loads.
constexpr int deepest_value = 12;

int number_in(std::string_view text) {
    int number = 0;
    const std::size_t start = skip(text, 0, [](char c) { return !is_digit(c); });
    std::from_chars(text.data() + start, text.data() + text.size(), number);
    return number;
}

/// The position after the string literal that starts there.
std::size_t after_literal(std::string_view text, std::size_t position) {
    for (++position; position < text.size() && text[position] != '"'; ++position) {
        position += text[position] == '\\' ? 1 : 0;
    }
    return std::min(position + 1, text.size());
}

struct Statement {
    std::string text;
    std::string_view file;
    int line = 0;
};

/// Takes out each "[file.c:12:3] ", and keeps what the first says.
Statement without_locations(std::string_view line) {
    Statement statement;
    for (std::size_t position = 0; position < line.size();) {
        std::size_t end = line[position] == '"' ? after_literal(line, position) : position + 1;
        const std::size_t close = line[position] == '[' ? line.find("] ", position) : std::string_view::npos;
        const std::string_view inside =
            close == std::string_view::npos ? "" : line.substr(position + 1, close - position - 1);
        if (const std::size_t colon = inside.find(':');
            colon != std::string_view::npos && !contains(inside, "[") && is_digit(inside.back())) {
            if (statement.line == 0) {
                statement.file = inside.substr(0, colon);
                statement.line = number_in(inside.substr(colon));
            }
            end = close + 2;
        } else {
            statement.text += line.substr(position, end - position);
        }
        position = end;
    }
    statement.text = std::string(trimmed(statement.text));
    return statement;
}

/// Splits at the commas outside brackets and strings.
std::vector<std::string> split_list(std::string_view list) {
    std::vector<std::string> items;
    int depth = 0;
    std::size_t start = 0;
    for (std::size_t position = 0; position <= list.size() && !list.empty();) {
        const char c = at(list, position);
        depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
        if (position == list.size() || (c == ',' && depth == 0)) {
            items.emplace_back(trimmed(list.substr(start, position - start)));
            start = position + 1;
        }
        position = c == '"' ? after_literal(list, position) : position + 1;
    }
    return items;
}

/// The length of the variable that `text` starts with: "dev", "dev_3(D)", "_7" or "queue.0_7".
std::size_t variable_length(std::string_view text) {
    std::size_t end = skip(text, 0, is_word);
    if (at(text, end) == '.' && is_digit(at(text, end + 1))) {
        end = skip(text, end + 1, is_word);
    }
    return end + (text.substr(end).starts_with("(D)") ? 3 : 0);
}

class FunctionReader {
public:
    FunctionReader(Unit& unit, SourceFunction& function) : unit_(unit), function_(function) {}

    void add_line(std::string_view line) {
        if (line.starts_with(";;")) {
            add_note(trimmed(line.substr(2)));
        } else if (block_ != nullptr) {
            add_statement(without_locations(line));
        } else if (line.starts_with("  ") && line.ends_with(';')) {
            if (!trimmed(line).starts_with("static ")) {
                declare(trimmed(line.substr(0, line.size() - 1)));
            }
        } else if (const std::size_t start = line.rfind(function_.name + " (");
                   start != std::string_view::npos && line.ends_with(')')) {
            const std::size_t open = start + function_.name.size() + 2;
            for (const std::string& parameter : split_list(line.substr(open, line.size() - open - 1))) {
                parameters_.push_back(declare(parameter));
            }
        }
    }

private:
    std::string declare(std::string_view declaration) {
        const std::size_t space = declaration.rfind(' ');
        std::string name(declaration.substr(space + 1, declaration.find('[', space + 1) - space - 1));
        const std::size_t tag = std::min(declaration.find("struct "), declaration.find("union "));
        types_[name] = tag == std::string_view::npos
                           ? ""
                           : declaration.substr(tag, skip(declaration, declaration.find(' ', tag) + 1, is_word) - tag);
        return name;
    }

    void add_note(std::string_view note) {
        if (note.starts_with("basic block")) {
            block_ = &function_.blocks[number_in(note)];
            results_.clear();
            tested_.reset();
            in_successors_ = false;
        }
        in_successors_ = in_successors_ || note.starts_with("succ:");
        if (in_successors_ && block_ != nullptr && (contains(note, "EXIT") || number_in(note) != 0)) {
            block_->successors.push_back(contains(note, "EXIT") ? exit_block : number_in(note));
        }
    }

    void add_statement(const Statement& statement) {
        std::string_view text = statement.text;
        if (function_.file.empty()) {
            function_.file = statement.file;
        }
        if (text.starts_with("if (")) {
            tested_ = call_behind(text.substr(4, text.size() - 5), 0);
            return;
        }
        if (text.starts_with("goto <bb") && tested_) {
            // The first jump is taken if the condition holds, and the second if not.
            if (tested_->second) {
                block_->test = {tested_->first, number_in(text)};
                tested_.reset();
            } else {
                tested_->second = true;
            }
            return;
        }
        if (const std::size_t equals = text.find(" = PHI <");
            text.starts_with("# ") && equals != std::string_view::npos) {
            add_merge(std::string(text.substr(2, equals - 2)),
                      split_list(text.substr(equals + 8, text.size() - equals - 9)));
            return;
        }
        const std::size_t end = text.rfind(';');
        if (end == std::string_view::npos || starts_with_any(text, "__asm__ switch( return;")) {
            return;
        }
        text = text.substr(0, end);
        std::string target;
        if (const std::size_t equals = text.find(" = "); equals < text.find('"')) {
            target = text.substr(0, equals);
            text.remove_prefix(equals + 3);
        } else if (const std::size_t load = text.find(" ={v} "); load < text.find('"')) {
            target = text.substr(0, load);
            text.remove_prefix(load + 6);
        }
        if (const std::size_t length = variable_length(text);
            length != 0 && text.substr(length).starts_with(" (") && text.ends_with(')')) {
            add_call(text.substr(0, length), split_list(text.substr(length + 2, text.size() - length - 3)), target,
                     statement.line);
        } else if (!target.empty()) {
            add_assignment(target, text);
        }
    }

    /// Where paths join, a variable keeps a value that it has on all of them. Each source ends in its block: "_1(3)".
    void add_merge(const std::string& target, std::vector<std::string> sources) {
        std::set<std::string> names;
        for (std::string& source : sources) {
            source = source.substr(0, source.rfind('('));
            names.insert(object_of(source, 0).name);
        }
        if (names.size() == 1) {
            values_[target] = sources.front();
        }
    }

    void add_call(std::string_view callee, const std::vector<std::string>& arguments, const std::string& target,
                  int line) {
        // These give back their argument.
        if ((callee == "spinlock_check" || callee == "__builtin_expect") && !arguments.empty()) {
            values_[target] = arguments[0];
            return;
        }
        if (contains(callee, "alloc_workqueue") && !arguments.empty()) {
            const auto is_text = [](const std::string& word) { return word.starts_with('"') && word.size() > 1; };
            // create_workqueue() passes the name after a format.
            const std::string& name =
                arguments[0] == "\"%s\"" && is_text(arguments.back()) ? arguments.back() : arguments[0];
            if (is_text(name)) {
                values_[target] = name;
            }
        }
        SourceCall call{is_local(callee) ? "" : std::string(callee), {}, line};
        // A static call looks like one through a pointer.
        if (const auto value = values_.find(std::string(callee));
            value != values_.end() && value->second.starts_with("__SCT__")) {
            call.callee = value->second;
        }
        for (const std::string& argument : arguments) {
            call.arguments.push_back(object_of(argument, 0));
        }
        results_[target] = block_->calls.size();
        block_->calls.push_back(std::move(call));
    }

    void add_assignment(const std::string& target, std::string_view value) {
        if (value.starts_with('(') && value.find(") ") != std::string_view::npos) {
            value.remove_prefix(value.rfind(") ") + 2);
        }
        if (variable_length(target) == target.size() && is_local(target)) {
            // Only a variable that is assigned once has one value.
            if (!types_.contains(target) || is_temporary(target)) {
                values_[target] = value;
            }
            return;
        }
        const Object stored = object_of(value, 0);
        if (stored.name.starts_with('"')) {
            unit_.queue_names.emplace(place_of(target, 0).key, stored.name.substr(1, stored.name.size() - 2));
        } else if (stored.is_global && (target.ends_with(".func") || target.ends_with("->func"))) {
            std::string key = target.ends_with(".func") ? place_of(target.substr(0, target.rfind('.')), 0).key
                                                        : object_of(target.substr(0, target.rfind("->")), 0).key;
            unit_.work_functions.emplace(key, stored.name);
            // A delayed_work is waited for by the name of the whole.
            if (key.ends_with(".work")) {
                unit_.work_functions.emplace(key.substr(0, key.rfind('.')), stored.name);
            }
        }
    }

    static bool is_temporary(std::string_view variable) {
        return contains(variable, ".") || (variable.starts_with('_') && skip(variable, 1, is_digit) == variable.size());
    }

    /// "dev" for "dev_3(D)".
    [[nodiscard]] std::string declared_name(std::string_view variable) const {
        const std::string stem(variable.substr(0, variable.rfind('_')));
        return !types_.contains(std::string(variable)) && is_digit(at(variable, stem.size() + 1)) &&
                       types_.contains(stem)
                   ? stem
                   : std::string(variable);
    }

    [[nodiscard]] bool is_local(std::string_view variable) const { return types_.contains(declared_name(variable)); }

    /// The call of this block whose result a condition tests, and whether the condition holds if that is not zero.
    [[nodiscard]] std::optional<std::pair<std::size_t, bool>> call_behind(std::string_view condition, int depth) const {
        const bool is_negated = condition.starts_with('~');
        condition.remove_prefix(is_negated ? 1 : 0);
        const std::string variable(condition.substr(0, variable_length(condition)));
        const std::string_view rest = condition.substr(variable.size());
        if (depth == deepest_value || (!rest.empty() && rest != " == 0" && rest != " != 0")) {
            return std::nullopt;
        }
        std::optional<std::pair<std::size_t, bool>> found;
        if (const auto result = results_.find(variable); result != results_.end() && !variable.empty()) {
            found = {result->second, true};
        } else if (const auto value = values_.find(variable); value != values_.end()) {
            found = call_behind(value->second, depth + 1);
        }
        if (found && is_negated != (rest == " == 0")) {
            found->second = !found->second;
        }
        return found;
    }

    /// For a variable, or a path from one such as "_1->cache.locks[i_2]".
    [[nodiscard]] Object place_of(std::string_view place, int depth) const {
        const std::string variable(place.substr(0, variable_length(place)));
        std::string path;
        for (std::size_t position = variable.size(); position < place.size(); ++position) {
            path += place[position] == '[' ? "[]" : std::string(1, place[position]);
            position = place[position] == '[' ? std::min(place.find(']', position), place.size()) : position;
        }
        // The members of an anonymous structure or union come after a name that the compiler makes up.
        for (std::size_t made_up = 0; (made_up = std::min(path.find(".D."), path.find(">D."))) != std::string::npos;) {
            path.erase(made_up + 1, skip(path, made_up + 3, is_digit) - made_up);
        }
        if (variable.empty() || contains(path, " ")) {
            return {};
        }
        const std::string name = declared_name(variable);
        if (!path.starts_with("->")) {
            return is_local(variable) ? Object{name + path, function_.name + "::" + name + path}
                                      : Object{name + path, name + path, !contains(path, "[")};
        }
        const Object base = is_temporary(variable) ? object_of(variable, depth + 1) : Object{name};
        const auto type = types_.find(name);
        return {(base.name.empty() ? "p" : base.name.substr(base.name.starts_with('&') ? 1 : 0)) + path,
                type == types_.end() || type->second.empty() ? "" : type->second + "." + path.substr(2)};
    }

    [[nodiscard]] Object object_of(std::string_view value, int depth) const {
        if (value.starts_with('"') || depth >= deepest_value || is_digit(at(value, 0))) {
            return {std::string(value.starts_with('"') ? value : "")};
        }
        if (value.starts_with('&')) {
            Object object = place_of(value.substr(1), depth);
            object.name.insert(0, object.name.empty() || (object.is_global && !contains(object.name, ".")) ? "" : "&");
            return object;
        }
        if (variable_length(value) != value.size() || !is_local(value)) {
            return place_of(value, depth);
        }
        const std::string name = declared_name(value);
        if (const auto parameter = std::find(parameters_.begin(), parameters_.end(), name);
            parameter != parameters_.end() && value.ends_with("(D)")) {
            return {.name = name, .parameter = parameter - parameters_.begin()};
        }
        const auto known = values_.find(std::string(value));
        Object object = known == values_.end() ? Object{} : object_of(known->second, depth + 1);
        return object.name.empty() && !is_temporary(value) ? Object{name} : object;
    }

    Unit& unit_;
    SourceFunction& function_;
    BasicBlock* block_ = nullptr;
    bool in_successors_ = false;
    std::vector<std::string> parameters_;
    /// Of each parameter and local variable: "struct x" if it is or points at one, and otherwise empty.
    std::map<std::string, std::string> types_;
    std::map<std::string, std::string> values_;
    /// Which of the block's calls gave a variable its value.
    std::map<std::string, std::size_t> results_;
    std::optional<std::pair<std::size_t, bool>> tested_;
};

}  // namespace

Unit read_gimple(std::string file, std::string_view dump) {
    constexpr std::string_view start = ";; Function ";
    Unit unit{std::move(file)};
    std::optional<FunctionReader> reader;
    while (!dump.empty()) {
        if (const std::string_view line = take_line(dump); line.starts_with(start)) {
            const std::string name(line.substr(start.size(), skip(line, start.size(), is_word) - start.size()));
            reader.emplace(unit, unit.functions[name] = {name, "", {}});
        } else if (reader) {
            reader->add_line(line);
        }
    }
    return unit;
}

}  // namespace verbsim::sim::reader
