// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/headings.hpp"

#include <charconv>

#include "core/base/text.hpp"
#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

using Form = Heading::Form;

/// No heading has more words, or a longer one.
constexpr std::size_t most_heading_words = 20;
constexpr std::size_t longest_heading_word = 128;
constexpr std::size_t most_headings = 1'000'000;
/// A task's name has up to 15 characters, and may have spaces among them.
constexpr std::size_t most_name_words = 4;

bool is_number(std::string_view word) {
    return !word.empty() && skip(word, 0, is_digit) == word.size();
}

int leading_number(std::string_view text) {
    int number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return std::max(number, 0);
}

/// The words from one place on.
class Words {
public:
    Words(std::string_view text, std::size_t position) : text_(text), position_(position) {}

    std::string_view operator[](std::size_t index) {
        while (words_.size() <= std::min(index, most_heading_words)) {
            const std::string_view near = text_.substr(0, position_ + 2 * longest_heading_word);
            const std::size_t start = skip(near, position_, is_space);
            position_ = skip(near, start, [](char c) { return !is_space(c); });
            words_.push_back(near.substr(start, position_ - start));
        }
        return index <= most_heading_words ? words_[index] : words_.back().substr(0, 0);
    }

    /// The first of `count` from `first` on that passes the test; 0 if none does.
    template <class Test>
    std::size_t find(std::size_t first, std::size_t count, Test test) {
        for (std::size_t index = first; index < first + count; ++index) {
            if (test((*this)[index])) {
                return index;
            }
        }
        return 0;
    }

    std::string joined(std::size_t first, std::size_t last) {
        std::string text((*this)[first]);
        while (first++ < last) {
            text.append(" ").append((*this)[first]);
        }
        return text;
    }

    /// The heading, which ends with that word.
    Heading through(std::size_t last, Heading heading) {
        heading.end = static_cast<std::size_t>((*this)[last].data() - text_.data()) + (*this)[last].size();
        return heading;
    }

private:
    std::string_view text_;
    std::size_t position_;
    std::vector<std::string_view> words_;
};

/// "kworker/0:1:25." or "rm/194:", with the mark before the pid.
TaskName split_name(std::string_view text, char mark) {
    text = text.substr(0, text.find_last_not_of(".:,") + 1);
    const std::size_t split = text.rfind(mark);
    if (split == std::string_view::npos || !is_number(text.substr(split + 1))) {
        return {};
    }
    return {std::string(text.substr(0, split)), leading_number(text.substr(split + 1))};
}

/// The position of the last word of a name and pid that begin at `first`; 0 if there are none.
std::size_t end_of_name(Words& words, std::size_t first, char mark) {
    return words.find(first, most_name_words,
                      [mark](std::string_view word) { return split_name(word, mark).pid != 0; });
}

/// "task rm:194 blocked for more than", "task a:1 is blocked on a mutex likely owned by task b:2".
std::optional<Heading> hung_task(Words& words) {
    const std::size_t last = end_of_name(words, 1, ':');
    const std::size_t verb =
        last == 0 ? 0
                  : words.find(last + 1, 2, [](std::string_view word) { return word == "blocked" || word == "can't"; });
    if (verb == 0) {
        return std::nullopt;
    }
    Heading heading{Form::hung_task, split_name(words.joined(1, last), ':')};
    const std::size_t by =
        words[verb + 1] == "on" ? words.find(verb + 2, 6, [](std::string_view word) { return word == "by"; }) : 0;
    const std::size_t owner = by != 0 && words[by + 1] == "task" ? end_of_name(words, by + 2, ':') : 0;
    if (owner == 0) {
        return words.through(verb, heading);
    }
    heading.owner = split_name(words.joined(by + 2, owner), ':');
    heading.owner_mode = words[owner + 1] == "<reader>"   ? Mode::read
                         : words[owner + 1] == "<writer>" ? Mode::write
                                                          : Mode::unknown;
    heading.owned_kind = words[verb + 3] == "mutex"       ? WaitKind::mutex
                         : words[verb + 3] == "semaphore" ? WaitKind::semaphore
                                                          : WaitKind::rwsem;
    return words.through(owner, heading);
}

/// "task:rm state:D stack:0 pid:194", since Linux 5.10.
std::optional<Heading> labelled_task(Words& words) {
    constexpr std::size_t most_words = 10;
    const std::string text = words.joined(0, most_words);
    const std::size_t state = text.find("state:");
    const std::size_t pid = text.find("pid:", state);
    if (pid == std::string::npos) {
        return std::nullopt;
    }
    const std::string_view name = trimmed(std::string_view(text).substr(0, state).substr(text.find(':') + 1));
    return words.through(0, {Form::task,
                             {std::string(name), leading_number(trimmed(std::string_view(text).substr(pid + 4)))},
                             at(text, state + 6)});
}

/// "D ffff8800be1d93a0 0 2863 2 0x00000000", after the name, in older kernels.
std::optional<Heading> task_in_columns(Words& words, std::string_view name) {
    // The free stack, if it is measured, follows the state with no space.
    if (words[0].size() > 1) {
        const bool fits = is_number(words[1]) && is_number(words[2]) && words[3].starts_with("0x");
        return fits ? std::optional(
                          words.through(2, {Form::task, {std::string(name), leading_number(words[1])}, words[0][0]}))
                    : std::nullopt;
    }
    std::size_t first = words[1] == "running" ? 3 : 1;
    first += words[first].size() >= 8 && skip(words[first], 0, is_hex) == words[first].size() ? 1 : 0;
    if (!is_number(words[first]) || !is_number(words[first + 1]) || !is_number(words[first + 2]) ||
        words.find(first + 3, 4, [](std::string_view word) { return starts_with_any(word, "0x (NOTLB) (L-TLB)"); }) ==
            0) {
        return std::nullopt;
    }
    return words.through(first + 2, {Form::task, {std::string(name), leading_number(words[first + 1])}, words[0][0]});
}

/// `PID: 5166 TASK: ffff88033c779040 CPU: 0 COMMAND: "mlx4"`
std::optional<Heading> task_in_crash(Words& words) {
    const std::size_t label = words.find(2, 6, [](std::string_view word) { return word == "COMMAND:"; });
    const std::size_t last =
        label == 0 ? 0
                   : words.find(label + 1, most_name_words, [](std::string_view word) { return word.ends_with('"'); });
    if (last == 0) {
        return std::nullopt;
    }
    std::string name = words.joined(label + 1, last);
    std::erase(name, '"');
    return words.through(last, {Form::task, {name, leading_number(words[1])}});
}

/// "/proc/12/stack" or "/proc/12/task/13/stack".
std::optional<Heading> task_in_proc(Words& words) {
    const std::string_view path = words[0].substr(0, words[0].find("/stack"));
    const int pid = path.size() < words[0].size() ? leading_number(path.substr(path.rfind('/') + 1)) : 0;
    return pid == 0 ? std::nullopt : std::optional(words.through(0, {Form::task, {"", pid}}));
}

/// "Workqueue: iw_cm_wq cm_work_handler [iw_cm]"
Heading workqueue_line(Words& words) {
    Heading heading{Form::workqueue, {std::string(words[1])}};
    heading.function = words[2].substr(0, skip(words[2], 0, is_word));
    const bool has_module = words[3].starts_with('[') && is_word(at(words[3], 1));
    heading.module = has_module ? words[3].substr(1, skip(words[3], 1, is_word) - 1) : "";
    return words.through(has_module ? 3 : 2, heading);
}

std::optional<Heading> version_line(Words& words) {
    const std::size_t version = words.find(1, 8, [](std::string_view word) {
        return is_digit(at(word, 0)) && at(word, 1) == '.' && is_digit(at(word, 2));
    });
    return version == 0 ? std::nullopt
                        : std::optional(words.through(0, {Form::version, {std::string(words[version])}}));
}

std::optional<Heading> heading_at(Words words, std::string_view word, std::string_view previous) {
    if (word == "task") {
        return hung_task(words);
    }
    if (word.starts_with("task:")) {
        return labelled_task(words);
    }
    if (contains("DRSITtXZP", word.substr(0, 1)) && (word.size() == 1 || is_number(word.substr(1)))) {
        return task_in_columns(words, previous);
    }
    if (word == "PID:") {
        return task_in_crash(words);
    }
    if (word.starts_with("/proc/")) {
        return task_in_proc(words);
    }
    if (word == "Workqueue:") {
        return workqueue_line(words);
    }
    if (word == "tainted" || word == "Tainted:") {
        return version_line(words);
    }
    if (word == "Comm:" || word == "comm:") {
        return words.through(0, {Form::running});
    }
    if ((word == "locks" || word == "lock") && is_number(previous) && words[1] == "held" && words[2] == "by") {
        if (const std::size_t last = end_of_name(words, 3, '/'); last != 0) {
            return words.through(last, {.form = Form::locks,
                                        .task = split_name(words.joined(3, last), '/'),
                                        .count = leading_number(previous)});
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<Heading> headings_in(std::string_view text) {
    std::vector<Heading> headings;
    std::string_view previous;
    for (std::size_t start = skip(text, 0, is_space); start < text.size();) {
        std::size_t end = skip(text, start, [](char c) { return !is_space(c); });
        const std::string_view word = text.substr(start, end - start);
        if (std::optional<Heading> heading =
                heading_at({text, start}, word, previous.substr(0, longest_heading_word))) {
            if (headings.size() == most_headings) {
                throw InputError("it has more than {} about tasks; cut out the part with one dump",
                                 counted(most_headings, "line"));
            }
            heading->offset = start;
            end = std::max(end, heading->end);
            headings.push_back(std::move(*heading));
        }
        previous = word;
        start = skip(text, end, is_space);
    }
    return headings;
}

}  // namespace verbsim::sim::reader
