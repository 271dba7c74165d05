// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/dump.hpp"

#include <utility>

#include "sim/reader/characters.hpp"
#include "sim/reader/phrases.hpp"
#include "sim/reader/scan.hpp"
#include "sim/reader/waits.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t most_trace_frames = 96;
constexpr int most_listed_locks = 64;
constexpr std::size_t most_open_traces = 4096;

bool is_outermost(std::string_view function) {
    return starts_with_any(
        bare(function),
        "ret_from_ entry_SYS entry_INT80 system_call el0t_ el0_sync ret_fast_syscall child_rip kernel_thread tracesys");
}

/// What one task or CPU is printing.
struct Printer {
    DumpedTask task = {};
    /// From the first that waits. They count only if the trace has no others.
    std::vector<TraceFrame> stale_frames = {};
    /// The frames belong to another kind of report.
    bool is_foreign = false;
    bool has_had_call_trace = false;
    /// Frames from /proc leave out the scheduler.
    bool is_from_proc = false;
    std::size_t last_frame_offset = 0;
    /// Whose locks are being listed, and which of them.
    int lister = 0;
    int lock_number = -1;
};

class DumpReader {
public:
    explicit DumpReader(const Log& log) : log_(log), headings_(headings_in(log.text)) {}

    Dump run() && {
        scan(log_.text, [this](Token&& token) {
            take_headings_through(token.offset);
            if (token.offset >= heading_end_) {
                add(printer_at(token.offset), std::move(token));
            }
        });
        take_headings_through(log_.text.size());
        for (auto& [caller, printer] : printers_) {
            end_trace(printer);
        }
        for (auto& [pid, task] : named_) {
            (task.first != 0 ? dump_.tasks[task.first - 1] : dump_.tasks.emplace_back()) = std::move(task.second);
        }
        for (std::size_t index = 0; index < dump_.tasks.size(); ++index) {
            dump_.tasks[index].number = index;
        }
        return std::move(dump_);
    }

private:
    Printer& printer_at(std::size_t offset) {
        for (; next_caller_ < log_.callers.size() && log_.callers[next_caller_].offset <= offset; ++next_caller_) {
            caller_ = log_.callers[next_caller_].id;
        }
        if (printers_.size() == most_open_traces && !printers_.contains(caller_)) {
            end_trace(printers_.begin()->second);
            printers_.erase(printers_.begin());
        }
        return printers_[caller_];
    }

    DumpedTask& task_named(const TaskName& id) {
        DumpedTask& task = named_[id.pid].second;
        task.id = task.id.name.empty() ? id : task.id;
        return task;
    }

    void take_headings_through(std::size_t offset) {
        for (; next_heading_ < headings_.size() && headings_[next_heading_].offset <= offset; ++next_heading_) {
            const Heading& heading = headings_[next_heading_];
            heading_end_ = heading.end;
            add(printer_at(heading.offset), heading);
        }
    }

    void add(Printer& printer, const Heading& heading) {
        switch (heading.form) {
            case Heading::Form::task:
            case Heading::Form::hung_task:
                begin_task(printer, heading);
                break;
            case Heading::Form::workqueue:
                if (!printer.task.frames.empty()) {
                    end_trace(printer);
                }
                printer.task.workqueue = heading.task.name;
                printer.task.work = {.function = heading.function, .module = heading.module};
                break;
            case Heading::Form::locks:
                if (!printer.is_foreign) {
                    end_trace(printer);
                    printer.lister = heading.task.pid;
                    task_named(heading.task).locks.clear();
                    task_named(heading.task).lock_count = heading.count;
                }
                break;
            case Heading::Form::running:
                begin_foreign(printer);
                break;
            case Heading::Form::version:
                dump_.version = heading.task.name;
        }
    }

    void begin_task(Printer& printer, const Heading& heading) {
        if (printer.task.id.pid != heading.task.pid || !printer.task.frames.empty() || !printer.stale_frames.empty() ||
            printer.is_foreign) {
            end_trace(printer);
        }
        printer.task.id = heading.task;
        if (heading.task.pid == 0) {
            return;
        }
        DumpedTask& task = task_named(heading.task);
        task.state = heading.state != 0 ? heading.state : task.state;
        task.is_hung = task.is_hung || heading.form == Heading::Form::hung_task;
        if (heading.owner.pid != 0) {
            task.owner = heading.owner;
            task.owner_mode = heading.owner_mode;
            task.owned_kind = heading.owned_kind;
            task_named(heading.owner);
        }
    }

    void begin_foreign(Printer& printer) {
        if (!printer.is_foreign || printer.has_had_call_trace) {
            end_trace(printer);
            printer.is_foreign = true;
        }
    }

    void end_trace(Printer& printer) {
        Printer ended = std::exchange(printer, {});
        DumpedTask& trace = ended.task;
        if (trace.frames.empty() && trace.id.pid != 0) {
            trace.frames = std::move(ended.stale_frames);
            trace.has_stale_frames = true;
        }
        // Lustre's watchdog heads a sleeping thread's trace as if it were running.
        if (trace.frames.empty() || (ended.is_foreign && !ended.is_from_proc)) {
            return;
        }
        if (trace.id.pid == 0) {
            if (ended.is_from_proc || wait_named(trace.frames.front().function)) {
                dump_.tasks.push_back(std::move(trace));
            }
            return;
        }
        auto& [position, task] = named_[trace.id.pid];
        // A task that hangs is not running, so this is what another CPU was printing at the time.
        if (task.is_hung && std::ranges::count(trace.frames, "dump_stack", &TraceFrame::function) +
                                    std::ranges::count(trace.frames, "dump_stack_lvl", &TraceFrame::function) !=
                                0) {
            return;
        }
        if (position == 0) {
            dump_.tasks.emplace_back();
            position = dump_.tasks.size();
        }
        const Stack before = task.stack();
        const Stack now = trace.stack();
        const auto [left, right] = std::mismatch(before.begin(), before.end(), now.begin(), now.end());
        // A paste often ends in the middle of a repeat.
        if (right != now.end()) {
            task.has_moved = task.has_moved || left != before.end();
            task.has_stale_frames = trace.has_stale_frames;
            task.frames = std::move(trace.frames);
            task.workqueue = std::move(trace.workqueue);
            task.work = std::move(trace.work);
        }
    }

    /// Traces with no headings are told apart by where the next must begin.
    [[nodiscard]] bool begins_another_trace(const Printer& printer, const Token& token) const {
        const std::vector<TraceFrame>& frames = printer.task.frames;
        if (frames.empty()) {
            return false;
        }
        if (is_outermost(frames.back().function)) {
            return !is_outermost(token.text);
        }
        if (printer.is_foreign || !wait_named(token.text) || wait_named(frames.back().function) ||
            !wait_named(frames.front().function)) {
            return false;
        }
        const std::string_view between =
            std::string_view(log_.text).substr(printer.last_frame_offset, token.offset - printer.last_frame_offset);
        return printer.task.id.pid == 0
                   ? token.text == frames.front().function || token.text == "__schedule" || contains(between, "\n\n")
                   : token.text == "__schedule";
    }

    void add_frame(Printer& printer, const Token& token) {
        if (begins_another_trace(printer, token)) {
            end_trace(printer);
        }
        constexpr std::size_t near = 8;
        const std::size_t start = token.offset - std::min(token.offset, near);
        printer.is_from_proc =
            printer.is_from_proc || contains(std::string_view(log_.text).substr(start, token.offset - start), "[<0>]");
        printer.last_frame_offset = token.offset;
        // In a crash dump, the task on each CPU is under the interrupt that stopped it.
        if (printer.task.id.pid != 0 && (token.text == "end_repeat_nmi" || token.text == "nmi")) {
            printer.task.frames.clear();
        } else if (printer.task.frames.size() < most_trace_frames) {
            printer.task.frames.push_back(frame_at(log_.text, token.offset));
        }
    }

    /// Lockdep's own functions, and unlocking, are surely left over.
    void add_stale_frame(Printer& printer, const Token& token) {
        std::vector<TraceFrame>& frames = printer.stale_frames;
        if (frames.size() < most_trace_frames &&
            (wait_named(token.text) || (!frames.empty() && !operation_of({token.text}).caller.empty()))) {
            frames.push_back(frame_at(log_.text, token.offset));
        }
    }

    void add_to_list(Printer& printer, Token&& token) {
        std::map<int, Mention>& locks = named_[printer.lister].second.locks;
        if (token.piece == Piece::holding_entry) {
            printer.lock_number = token.number < most_listed_locks ? token.number : -1;
        } else if (token.piece == Piece::lock && printer.lock_number >= 0) {
            // A decoded list repeats the line for each inlined function.
            locks.try_emplace(printer.lock_number, std::move(token.lock));
        } else if (const auto lock = locks.find(printer.lock_number);
                   lock != locks.end() && lock->second.site.size() < most_trace_frames) {
            lock->second.site.push_back(std::move(token.text));
        }
    }

    void add(Printer& printer, Token&& token) {
        switch (token.piece) {
            case Piece::frame:
                add_frame(printer, token);
                break;
            case Piece::stale_frame:
                add_stale_frame(printer, token);
                break;
            case Piece::holding_entry:
            case Piece::lock:
            case Piece::site:
                if (printer.lister != 0) {
                    add_to_list(printer, std::move(token));
                }
                break;
            case Piece::call_trace:
                if (printer.is_foreign
                        ? printer.has_had_call_trace && !printer.task.frames.empty()
                        : !printer.task.frames.empty() && (printer.has_had_call_trace || printer.task.id.pid == 0)) {
                    end_trace(printer);
                }
                // Some architectures print a register or two that point at functions.
                printer.task.frames.clear();
                printer.has_had_call_trace = true;
                break;
            case Piece::end_of_trace:
                end_trace(printer);
                break;
            case Piece::other_title:
                end_trace(printer);
                printer.is_foreign = token.text != all_locks_meaning;
                break;
            case Piece::title:
            case Piece::acquiring:
            case Piece::chain_entry:
            case Piece::registered:
            case Piece::acquired_at:
            case Piece::became:
            case Piece::state:
            case Piece::backtrace:
            case Piece::preemption_site:
                end_trace(printer);
                printer.is_foreign = true;
                break;
            default:
                break;
        }
    }

    const Log& log_;
    std::vector<Heading> headings_;
    std::size_t next_heading_ = 0;
    std::size_t heading_end_ = 0;
    std::size_t next_caller_ = 0;
    std::uint64_t caller_ = 0;
    std::map<std::uint64_t, Printer> printers_;
    /// By pid, with its position in the dump, from 1, once it has a trace.
    std::map<int, std::pair<std::size_t, DumpedTask>> named_;
    Dump dump_;
};

}  // namespace

Stack DumpedTask::stack() const {
    Stack functions;
    for (const TraceFrame& frame : frames) {
        functions.push_back(frame.function);
    }
    return functions;
}

Dump read_dump(const Log& log) {
    return DumpReader(log).run();
}

}  // namespace verbsim::sim::reader
