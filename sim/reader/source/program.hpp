// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <list>

#include "sim/reader/source/gimple.hpp"
#include "sim/reader/waits.hpp"

namespace verbsim::sim::reader {

/// A lock that is held, or anything that is waited for, and the call in question.
struct SourceUse {
    Object object;
    Wait wait;
    std::string function = {};
    /// "file:line".
    std::string place = {};
    /// The class of the guard() that took it, if one did.
    std::string guard = {};
    /// The trace fits several calls, and not all of them have it.
    bool is_uncertain = false;
};

/// One call at which a stack's innermost function may be waiting, and what the stack holds then, outermost first.
struct SourceWait {
    SourceUse awaited;
    std::vector<SourceUse> held;
};

struct SourceTrace {
    std::vector<SourceWait> waits;
    /// What is held whichever it is, or if none was found.
    std::vector<SourceUse> held;
    /// Sentences on where the source does not fit the stack.
    std::vector<std::string> misfits;
};

/// Where C files come from. Each call gives those that it has not given before.
struct SourceSupplier {
    /// Those that may define the functions.
    std::function<std::vector<Unit>(const std::set<std::string>& functions)> definers;
    /// Those near `file`, or for an empty one anywhere, that may set up or signal a variable or member of that name.
    std::function<std::vector<Unit>(const std::string& name, const std::string& file)> users;
    /// The line, in the frame's own function, of its call; 0 if unknown.
    std::function<int(const TraceFrame& frame)> line_of;
    /// The kinds of device with which `--linux` runs some of these files: "any" for those that are no part of RDMA.
    std::function<std::vector<std::string>(const std::set<std::string>& files)> devices_for;
    /// Such as "6.12.122".
    std::string version;
};

/// The part of a kernel's source that some stacks run through.
///
/// A lock counts as held at a call if every path from the function's entry to that call takes it and does not release
/// it, itself or in a callee whose file has been read.
class Program {
public:
    explicit Program(SourceSupplier supplier) : supplier_(std::move(supplier)) {}

    /// Reads the files that have these functions. Call it once, with those of all stacks.
    void read(std::set<std::string> functions);

    /// `frames` starts at the function that waits or locks, in the way that `wait` says.
    SourceTrace follow(const std::vector<TraceFrame>& frames, const Wait& wait);

    /// For a workqueue its names, for a work item its functions, and otherwise the functions that signal it.
    std::set<std::string> counterparts_of(const SourceUse& awaited);

    /// The kinds of device with which `--linux` runs these functions; none if it cannot. `others` may suggest more.
    std::vector<std::string> devices_to_run(const std::set<std::string>& functions,
                                            const std::set<std::string>& others);

    [[nodiscard]] const std::string& version() const { return supplier_.version; }

private:
    /// What has changed since a function's entry.
    struct Locks {
        std::vector<SourceUse> held = {};
        /// Those of a caller's.
        std::vector<SourceUse> released = {};

        void then(const Locks& later);
        /// Where two paths join. True if it changed.
        bool meet(const Locks& other);
    };

    struct Definition {
        const Unit* unit = nullptr;
        const SourceFunction* function = nullptr;
    };

    struct Flow {
        std::vector<std::pair<const SourceCall*, Locks>> calls;
        Locks at_exit;
    };

    struct Site {
        Locks locks;
        SourceUse use;
        /// In the function at which the search began.
        int line;
    };

    using Test = std::function<bool(const SourceCall&)>;

    [[nodiscard]] std::vector<Definition> definitions_of(const std::string& name) const;
    [[nodiscard]] Definition callee_of(const Definition& caller, const SourceCall& call) const;
    [[nodiscard]] bool is_called_by_name(const std::string& function) const;
    const Flow& flow_of(const Definition& definition);
    void apply(const Definition& caller, const SourceCall& call, bool has_succeeded, Locks& locks);
    std::vector<Site> sites_in(const Definition& definition, const Test& test, int depth,
                               std::set<std::pair<const SourceFunction*, int>>& barren);
    std::vector<Site> nearest_sites(const TraceFrame& frame, const Test& test, int deepest);
    std::vector<Site> calls_between(const TraceFrame& outer, const TraceFrame& inner,
                                    std::vector<std::string>& misfits);

    SourceSupplier supplier_;
    std::list<Unit> units_;
    std::map<const SourceFunction*, Flow> flows_;
};

}  // namespace verbsim::sim::reader
