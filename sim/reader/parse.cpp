// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/parse.hpp"

#include <algorithm>
#include <utility>

#include "sim/reader/scan.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t most_frames = 96;
/// Lockdep itself stops at 48 held locks.
constexpr std::size_t most_locks = 64;
constexpr std::size_t most_open_reports = 64;
constexpr int linux_2_6 = 206;

/// Before Linux 2.6.30 the readers' characters came last, and + and - had each other's meaning.
std::string in_todays_notation(std::string usage) {
    std::swap(usage[1], usage[2]);
    for (char& c : usage) {
        c = c == '+' ? '-' : c == '-' ? '+' : c;
    }
    return usage;
}

bool introduces_subject(Piece piece) {
    return piece >= Piece::acquiring && piece <= Piece::changed_state;
}

/// Only reports have these, so one may begin there if its title was cut off.
bool may_open_report(Piece piece) {
    return introduces_subject(piece) || piece == Piece::already_holding || piece == Piece::chain_heading ||
           piece == Piece::chain_entry || piece == Piece::inconsistent || piece == Piece::connects ||
           piece == Piece::picture || piece == Piece::interrupt_picture || piece == Piece::asserted;
}

/// One for each thing that is whole. Half a function's name is not, nor is a lock's name with a space in it.
std::size_t score_of(const Token& token) {
    if (token.piece == Piece::frame || token.piece == Piece::site) {
        return token.number != 0 ? 1 : 0;
    }
    const std::size_t address = token.lock.address.size() % 8 == 0 ? token.lock.address.size() / 8 : 0;
    return address +
           (token.lock.name.find(' ') == std::string::npos && token.text.find(' ') == std::string::npos ? 2 : 1);
}

/// Fills in one report. Each phrase says where the next lock and the next frames belong.
class Builder {
public:
    explicit Builder(std::size_t start) : offset(start) {}
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    /// Whether the token cannot be part of this report.
    [[nodiscard]] bool is_ended_by(const Token& token) const {
        if (token.piece == Piece::title) {
            return true;
        }
        if (token.piece == Piece::other_title || token.piece == Piece::end_of_trace) {
            return section_ == Piece::call_trace || splat.kind == Kind::sleep_in_atomic;
        }
        return (introduces_subject(token.piece) && !splat.subject.name.empty()) ||
               (may_open_report(token.piece) && !splat.backtrace.empty());
    }

    void add(Token&& token) {
        // Another kind of report may break in, with a trace and held locks of its own.
        const bool could_be_theirs = token.piece >= Piece::state || token.piece == Piece::call_trace ||
                                     token.piece == Piece::holding_heading || token.piece == Piece::holding_entry;
        if (interrupted_ && could_be_theirs && (target_ == nullptr || !target_->name.empty())) {
            return;
        }
        interrupted_ = token.piece == Piece::other_title;
        switch (token.piece) {
            case Piece::frame:
                append(frames_, std::move(token.text));
                break;
            case Piece::site:
                append(latest_ != nullptr ? &latest_->site : nullptr, std::move(token.text));
                break;
            case Piece::lock:
                add_lock(std::move(token.lock));
                break;
            case Piece::state:
                add_state(token.state);
                break;
            case Piece::picture_row:
                if (in_picture() && splat.picture.size() < most_locks) {
                    splat.picture.push_back({std::move(token.text), token.state.mode, token.number != 0});
                }
                break;
            case Piece::picture_interrupt:
                splat.picture_has_interrupt = splat.picture_has_interrupt || in_picture();
                break;
            case Piece::rcu_message:
                splat.message = splat.message.empty() ? token.text : splat.message;
                break;
            case Piece::pid:
                note_whose_trace(token.text);
                break;
            case Piece::interrupts_off:
                splat.interrupts_off = token.number != 0;
                break;
            case Piece::context:
                splat.context = token.number;
                break;
            case Piece::aside:
            case Piece::other_title:
            case Piece::end_of_trace:
                frames_ = nullptr;
                break;
            case Piece::acquired_at:
                frames_ = section_ == Piece::dependencies && latest_ != nullptr ? &latest_->stack : nullptr;
                break;
            case Piece::became:
                frames_ = latest_ != nullptr ? &latest_->stack : nullptr;
                break;
            default:
                start_section(std::move(token));
        }
    }

    Splat splat;
    std::size_t offset;

private:
    [[nodiscard]] bool in_picture() const { return section_ == Piece::picture || section_ == Piece::interrupt_picture; }

    static void append(Stack* stack, std::string&& function) {
        if (stack != nullptr && stack->size() < most_frames) {
            stack->push_back(std::move(function));
        }
    }

    static Mention* entry(std::map<int, Mention>& list, int number) {
        return static_cast<std::size_t>(number) < most_locks ? &list[number] : nullptr;
    }

    /// Another CPU may be printing a trace too, and only the line above each says whose it is.
    void note_whose_trace(const std::string& pid) {
        if (!contains(splat.task, "/") || pid.empty() || (section_ == Piece::call_trace && !is_anothers_trace_)) {
            return;
        }
        is_anothers_trace_ = !splat.task.ends_with("/" + pid);
    }

    void start_section(Token&& token) {
        // The lines between the two headings name a work item's function, which is no frame.
        if (section_ == Piece::backtrace && token.piece == Piece::call_trace && splat.backtrace.size() <= 2) {
            splat.backtrace.clear();
        }
        section_ = token.piece;
        target_ = latest_ = nullptr;
        frames_ = nullptr;
        if (!splat.kind && (token.piece == Piece::title || token.kind != Kind{})) {
            splat.kind = token.kind;
        }
        if (introduces_subject(token.piece) || token.piece == Piece::asserted) {
            splat.subject = std::move(token.lock);
            target_ = latest_ = &splat.subject;
        }
        if (splat.task.empty()) {
            splat.task = std::move(token.text);
        }
        switch (token.piece) {
            case Piece::title:
                splat.titled = true;
                splat.version = token.number;
                break;
            case Piece::asserted:
                frames_ = &splat.subject.site;
                break;
            case Piece::already_holding:
                target_ = &splat.held;
                break;
            case Piece::chain_heading:
                splat.chain_from_top = true;
                break;
            case Piece::chain_entry:
                splat.kind = splat.kind.value_or(Kind::circular_locking);
                target_ = entry(splat.chain, token.number);
                frames_ = target_ != nullptr && target_->stack.empty() ? &target_->stack : nullptr;
                break;
            case Piece::holding_entry:
                target_ = splat.backtrace.empty() ? entry(splat.holding, token.number) : nullptr;
                break;
            case Piece::registered:
                frames_ = &splat.registered;
                break;
            case Piece::connects:
            case Piece::taken_by_safe:
            case Piece::took_unsafe:
                target_ = token.piece == Piece::took_unsafe ? &splat.unsafe : &splat.safe;
                if (token.piece != Piece::connects) {
                    splat.subject_is_safe = token.piece == Piece::took_unsafe;
                }
                break;
            case Piece::dependencies:
                splat.dependencies.resize(std::min(splat.dependencies.size() + 1, most_locks));
                break;
            case Piece::picture:
            case Piece::interrupt_picture:
                splat.picture.clear();
                break;
            case Piece::preemption_site:
                frames_ = &splat.preemption_site;
                break;
            case Piece::backtrace:
            case Piece::call_trace:
                frames_ = splat.backtrace.empty() && !is_anothers_trace_ ? &splat.backtrace : nullptr;
                break;
            default:
                break;
        }
    }

    void add_lock(Mention&& lock) {
        if (splat.version == linux_2_6 && lock.usage.size() == 4) {
            lock.usage = in_todays_notation(lock.usage);
        }
        latest_ = nullptr;
        if (section_ == Piece::dependencies) {
            frames_ = nullptr;
            if (auto& list = splat.dependencies.back(); list.size() < most_locks) {
                latest_ = &list.emplace_back(std::move(lock));
            }
        } else if (target_ != nullptr && (target_->name.empty() || target_->name == lock.name)) {
            // A decoded report repeats the line for each inlined function.
            lock.site = std::move(target_->site);
            lock.stack = std::move(target_->stack);
            *target_ = std::move(lock);
            latest_ = target_;
        }
    }

    void add_state(const State& state) {
        if (section_ == Piece::dependencies) {
            frames_ =
                latest_ != nullptr ? &(state.inside ? latest_->inside : latest_->enabled)[state.interrupt] : nullptr;
        } else if (section_ == Piece::connects && !state.inside && target_ != &splat.unsafe) {
            target_ = &splat.unsafe;
            frames_ = nullptr;
        }
        if (section_ != Piece::dependencies && splat.states.size() < most_locks) {
            splat.states.push_back(state);
        }
    }

    Piece section_ = Piece::title;
    bool interrupted_ = false;
    bool is_anothers_trace_ = false;
    /// These point into `splat`.
    Mention* target_ = nullptr;
    Mention* latest_ = nullptr;
    Stack* frames_ = nullptr;
};

class Parser {
public:
    Parser(const Log& log, const std::function<void(Splat&&, std::size_t)>& take) : log_(log), take_(take) {}

    Survey run() && {
        scan(log_.text, [this](Token&& token) { add(std::move(token)); });
        while (!open_.empty()) {
            close(open_.begin());
        }
        return std::move(survey_);
    }

private:
    using Builders = std::map<std::uint64_t, Builder>;

    void close(Builders::iterator builder) {
        Splat& splat = builder->second.splat;
        for (auto* list : {&splat.chain, &splat.holding}) {
            std::erase_if(*list, [](const auto& entry) { return entry.second.name.empty(); });
        }
        take_(std::move(splat), builder->second.offset);
        open_.erase(builder);
    }

    void add(Token&& token) {
        if (token.piece == Piece::stale_frame) {
            return;
        }
        for (; next_caller_ < log_.callers.size() && log_.callers[next_caller_].offset <= token.offset;
             ++next_caller_) {
            caller_ = log_.callers[next_caller_].id;
        }
        survey_.score += score_of(token);
        if (token.piece == Piece::other_title) {
            survey_.others.insert(std::exchange(token.text, ""));
        }
        auto builder = open_.find(caller_);
        if (builder != open_.end() && builder->second.is_ended_by(token)) {
            close(builder);
            builder = open_.end();
        }
        if (builder == open_.end() && (token.piece == Piece::title || may_open_report(token.piece))) {
            if (open_.size() == most_open_reports) {
                close(open_.begin());
            }
            builder = open_.try_emplace(caller_, token.offset).first;
            // The states of "SOFTIRQ-safe -> SOFTIRQ-unsafe" come before the words that make it a title.
            if (token.kind == Kind::irq_inversion) {
                builder->second.splat.states = latest_states_;
            }
        }
        if (token.piece != Piece::state || latest_states_.size() == 2) {
            latest_states_.clear();
        }
        if (token.piece == Piece::state) {
            latest_states_.push_back(token.state);
        }
        if (builder != open_.end()) {
            if (auto& modules = builder->second.splat.modules;
                token.piece == Piece::frame && modules.size() < most_locks * most_frames) {
                modules.try_emplace(token.text, frame_at(log_.text, token.offset).module);
            }
            builder->second.add(std::move(token));
        }
    }

    const Log& log_;
    const std::function<void(Splat&&, std::size_t)>& take_;
    Survey survey_;
    Builders open_;
    std::vector<State> latest_states_;
    std::size_t next_caller_ = 0;
    std::uint64_t caller_ = 0;
};

}  // namespace

Survey parse(const Log& log, const std::function<void(Splat&&, std::size_t)>& take) {
    return Parser(log, take).run();
}

}  // namespace verbsim::sim::reader
