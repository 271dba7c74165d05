// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Generates a module with every pairing of lock kind, mode, context and order of events, and compares each case's first
// finding with what the rules of locking say it must be.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

struct Way {
    const char* take;
    const char* drop;
    bool shared = false;
    bool recursive = false;
};

struct LockKind {
    const char* define;
    std::vector<Way> ways;
};

// The rwlock's cases run with bottom halves off in one table and on in the other.
const std::vector<LockKind> lock_kinds{
    {"DEFINE_MUTEX", {{"mutex_lock", "mutex_unlock"}}},
    {"DEFINE_SPINLOCK", {{"spin_lock", "spin_unlock"}}},
    {"DEFINE_RAW_SPINLOCK", {{"raw_spin_lock", "raw_spin_unlock"}}},
    {"DECLARE_RWSEM", {{"down_write", "up_write"}, {"down_read", "up_read", true}}},
    {"DEFINE_RWLOCK", {{"write_lock", "write_unlock"}, {"read_lock", "read_unlock", true}}},
    {"DEFINE_RWLOCK", {{"write_lock_bh", "write_unlock_bh"}, {"read_lock_bh", "read_unlock_bh", true, true}}},
};

constexpr const char* prologue = R"(#include <linux/module.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/spinlock.h>
static void (*body)(void);
static void on_irq(struct irq_work *work) { body(); }
static void on_tasklet(struct tasklet_struct *tasklet) { body(); }
static DEFINE_IRQ_WORK(irq, on_irq);
static DECLARE_TASKLET(tasklet, on_tasklet);
static void in_task_(void (*f)(void)) { f(); }
static void in_hard_(void (*f)(void)) { body = f; irq_work_queue(&irq); irq_work_sync(&irq); }
static void in_soft_(void (*f)(void)) { body = f; tasklet_schedule(&tasklet); tasklet_kill(&tasklet); }
MODULE_LICENSE("GPL");
)";

struct Event {
    std::string context;
    /// Names the case's locks as A and B.
    std::string code;
};

class Matrix {
public:
    void add(const char* define, const std::vector<Event>& events, const std::string& verdict) {
        const std::string name = fmt::format("m{}", verdicts_.size());
        source_ += fmt::format("static __maybe_unused {0}({1}_a);\nstatic __maybe_unused {0}({1}_b);\n", define, name);
        source_ += fmt::format("#define A (&{0}_a)\n#define B (&{0}_b)\n", name);
        std::string description;
        for (std::size_t index = 0; index < events.size(); ++index) {
            source_ += fmt::format("static void {}_{}(void) {{ {} }}\n", name, index, events[index].code);
            calls_ += fmt::format("in_{}_({}_{});\n", events[index].context, name, index);
            description += fmt::format("{}: {} ", events[index].context, events[index].code);
        }
        source_ += "#undef A\n#undef B\n";
        verdicts_[name] = {verdict, description};
    }

    void check() const {
        TemporaryFolder folder;
        const auto file = folder.write("matrix.c", source_ + "static int __init matrix_init(void) {\n" + calls_ +
                                                       "return 0; }\nmodule_init(matrix_init);\n");
        const Outcome outcome = run_verbsim({"run", file, "--json"});
        ASSERT_EQ(outcome.status, 1) << outcome;
        std::map<std::string, std::string> first;
        for (const ReportedFinding& finding : outcome.findings()) {
            ASSERT_FALSE(finding.locks.empty()) << finding.kind;
            first.try_emplace(finding.locks[0].substr(0, finding.locks[0].find('_')), finding.kind);
        }
        for (const auto& [name, verdict] : verdicts_) {
            EXPECT_EQ(first[name], verdict.first) << verdict.second;
        }
    }

private:
    std::string source_ = prologue;
    std::string calls_;
    std::map<std::string, std::pair<std::string, std::string>> verdicts_;
};

std::string hold(const Way& way, const char* lock, const std::string& inside = "") {
    return fmt::format("{}({}); {} {}({});", way.take, lock, inside, way.drop, lock);
}

bool can_block(const Way& wanted, const Way& held) {
    return !wanted.recursive || !held.shared;
}

TEST(LockMatrix, Orders) {
    Matrix matrix;
    for (const auto& [define, ways] : lock_kinds) {
        const std::size_t count = ways.size();
        for (std::size_t combination = 0; combination < count * count * count * count; ++combination) {
            const Way& first_a = ways[combination % count];
            const Way& then_b = ways[combination / count % count];
            const Way& first_b = ways[combination / count / count % count];
            const Way& then_a = ways[combination / count / count / count];
            const Event a_b{"task", hold(first_a, "A", hold(then_b, "B"))};
            matrix.add(define, {a_b, {"task", hold(first_b, "B", hold(then_a, "A"))}},
                       can_block(then_b, first_b) && can_block(then_a, first_a) ? "circular-locking" : "");
            matrix.add(define, {a_b, {"task", hold(then_a, "A", hold(first_b, "B"))}}, "");
        }
        if (const Way& reader = ways.back(); reader.shared) {
            matrix.add(define, {{"task", hold(reader, "A", hold(reader, "A"))}},
                       reader.recursive ? "" : "recursive-locking");
        }
    }
    matrix.check();
}

TEST(LockMatrix, Interrupts) {
    const Way spin{"spin_lock", "spin_unlock"};
    const Way read{"read_lock", "read_unlock", true};
    const Way write{"write_lock", "write_unlock"};
    Matrix matrix;
    for (const std::string handler : {"hard", "soft"}) {
        for (const std::string mask : {"", "bh", "irq"}) {
            const auto masked = [&](const std::string& code) {
                return Event{"task", mask.empty()
                                         ? code
                                         : fmt::format("local_{0}_disable(); {1} local_{0}_enable();", mask, code)};
            };
            const bool exposed = mask.empty() || (mask == "bh" && handler == "hard");
            const auto in_each_order = [&](const char* define, const std::vector<Event>& events, const char* verdict) {
                std::vector<std::size_t> order{0, 1, 2};
                order.resize(events.size());
                do {
                    std::vector<Event> permuted;
                    std::transform(order.begin(), order.end(), std::back_inserter(permuted),
                                   [&](std::size_t i) { return events[i]; });
                    matrix.add(define, permuted, exposed ? verdict : "");
                } while (std::next_permutation(order.begin(), order.end()));
            };
            in_each_order("DEFINE_SPINLOCK", {{handler, hold(spin, "A")}, masked(hold(spin, "A"))}, "irq-inconsistent");
            in_each_order("DEFINE_SPINLOCK",
                          {{handler, "if (spin_trylock(A)) spin_unlock(A);"}, masked(hold(spin, "A"))}, "");
            for (const Way& inside : {read, write}) {
                for (const Way& outside : {read, write}) {
                    in_each_order("DEFINE_RWLOCK", {{handler, hold(inside, "A")}, masked(hold(outside, "A"))},
                                  inside.shared && outside.shared ? "" : "irq-inconsistent");
                }
            }
            for (const bool safe_first : {true, false}) {
                const std::string nested = hold(spin, safe_first ? "A" : "B", hold(spin, safe_first ? "B" : "A"));
                in_each_order("DEFINE_SPINLOCK",
                              {{handler, hold(spin, "A")},
                               {"task", "local_irq_disable(); " + nested + " local_irq_enable();"},
                               masked(hold(spin, "B"))},
                              safe_first ? "irq-inversion" : "");
            }
        }
    }
    matrix.check();
}

}  // namespace
}  // namespace verbsim::test
