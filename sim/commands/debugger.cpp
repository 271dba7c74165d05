// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/debugger.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "core/base/text.hpp"
#include "core/check/hang/story.hpp"
#include "core/check/lockdep/explain.hpp"
#include "core/engine/deterministic/inspect.hpp"
#include "sim/module/headers.hpp"
#include "sim/output/page.hpp"
#include "sim/output/places.hpp"
#include "sim/support/installation.hpp"

/// All that verbsim.gdb reads. The program has no types in its debug information, so these are plain words.
extern "C" {
const char* verbsim_gdb_finding;
const char* verbsim_gdb_tasks;
unsigned long verbsim_gdb_culprit;
/// The culprit again if it was dropped at a trap, or else 0.
unsigned long verbsim_gdb_trapped;
/// For each task: its number, then rip, rsp and rbp in its innermost frame of interest. A 0 ends them.
const unsigned long* verbsim_gdb_frames;

[[gnu::noinline]] void verbsim_gdb_stop() {
    asm volatile("" ::: "memory");
}
}

namespace verbsim::sim {
namespace {

constexpr const char* inside_gdb_variable = "VERBSIM_INSIDE_GDB";

class Stop {
public:
    Stop(Session& session, const Finding& finding) : finding_(finding), places_(session.symbols(), *machine().history) {
        std::map<std::uint32_t, const engine::Task*> tasks;
        for (const engine::Task* task : engine::live_tasks()) {
            tasks[task->id] = task;
        }
        for (const auto& [id, task] : tasks) {
            describe(*task);
        }
        frames_.push_back(0);
    }

    void pass_breakpoint() const {
        Page heading(false);
        heading.paragraph(0, fmt::format("{}: {}", name_of(finding_.kind), finding_.summary));
        const std::string finding = heading.text();
        const std::string tasks = listing_.text();
        verbsim_gdb_finding = finding.c_str();
        verbsim_gdb_tasks = tasks.c_str();
        verbsim_gdb_culprit = finding_.origin.task;
        verbsim_gdb_trapped = trapped_;
        verbsim_gdb_frames = frames_.data();
        verbsim_gdb_stop();
    }

private:
    static std::string condition_of(const engine::Task& task) {
        if (task.wait != nullptr) {
            return "waits for " + (task.wait->acquires        ? check::awaited_lock(task)
                                   : *task.wait->what != '\0' ? task.wait->what
                                                              : "work");
        }
        if (task.interrupted_by != nullptr) {
            return fmt::format("is interrupted by {}", task.interrupted_by->name.data());
        }
        return task.stack.empty() ? "has not started" : "can run";
    }

    /// The task's stack as it stands. Notes the registers of its innermost frame of interest too.
    Origin walk(const engine::Task& task) {
        if (task.stack.empty()) {
            return {};
        }
        engine::Backtrace trace;
        bool noted = false;
        engine::walk_frames(engine::innermost_frame(task), task.stack, [&](const engine::FrameRecord& frame) {
            if (!noted && places_.is_shown(frame.return_address)) {
                noted = true;
                frames_.insert(frames_.end(), {task.id, frame.return_address - 1, reinterpret_cast<Site>(&frame + 1),
                                               reinterpret_cast<Site>(frame.caller)});
            }
            return !noted || trace.add(frame.return_address);
        });
        return {{"", noted ? trace.sites().front() : 0}, machine().history->intern(trace.sites())};
    }

    void describe(const engine::Task& task) {
        const bool is_culprit = task.id == finding_.origin.task;
        // A task that trapped was dropped with no registers saved, but the finding has its stack.
        const bool has_trapped = is_culprit && !engine::in_task();
        const bool has_crashed = has_trapped && finding_.kind == Kind::crash;
        trapped_ = has_crashed ? task.id : trapped_;
        listing_.line(0, fmt::format("{} {} {} {}", is_culprit ? '*' : ' ', task.id, task.name.data(),
                                     has_crashed ? "has crashed" : condition_of(task)));
        for (const check::HeldLock& lock : check::really_held_by(task)) {
            listing_.line(4, "holds " + check::describe(lock));
        }
        for (const Frame& frame : places_.stack(has_trapped ? finding_.origin : walk(task))) {
            listing_.line(6, fmt::format("{} {}:{}", frame.function, frame.file, frame.line));
        }
    }

    const Finding& finding_;
    Places places_;
    Page listing_{false};
    std::vector<unsigned long> frames_;
    unsigned long trapped_ = 0;
};

}  // namespace

void enter_debugger(const std::string& schedule_path, const Core& core) {
    if (std::getenv(inside_gdb_variable) != nullptr) {
        return;
    }
    setenv(inside_gdb_variable, "1", 1);
    const std::string script = data_root() / "sim/commands/verbsim.gdb";
    const std::string program = std::filesystem::canonical("/proc/self/exe");
    const std::string schedule = std::filesystem::absolute(schedule_path);
    // The build records verbsim's own sources as relative to a folder one below the root.
    const std::string sources = data_root() / "sim";
    const auto substitution = [&](std::string_view root) {
        return fmt::format("set substitute-path {} \"{}\"", root, core.headers().roots.path_of(root));
    };
    const std::string ours = substitution(Roots::verbsim_name);
    const std::string tree = substitution(Roots::tree_name);
    const std::string generated = substitution(Roots::generated_name);
    // The engine's watchdog would outlive the exec, and end gdb.
    const itimerval never{};
    setitimer(ITIMER_VIRTUAL, &never, nullptr);
    execlp("gdb", "gdb", "--quiet", "--directory", data_root().c_str(), "--directory", sources.c_str(),
           "--eval-command", ours.c_str(), "--eval-command", tree.c_str(), "--eval-command", generated.c_str(),
           "--command", script.c_str(), "--eval-command", "run", "--args", program.c_str(), "replay", "--gdb",
           schedule.c_str(), nullptr);
    throw InputError("--gdb cannot start gdb: {}; Debian's package is gdb", std::strerror(errno));
}

void stop_at_findings(Session& session) {
    session.on_new_finding = [&session](const Finding& finding) { Stop(session, finding).pass_breakpoint(); };
}

}  // namespace verbsim::sim
