// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/emit.hpp"

#include <fmt/core.h>

#include <set>

#include "sim/reader/c_text.hpp"
#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr const char* distinct_parameter =
    "\nstatic bool distinct;\nmodule_param(distinct, bool, 0444);\n"
    "MODULE_PARM_DESC(distinct, \"different objects, always taken in one order\");\n";

struct LockSpelling {
    /// The macro that defines one statically, its type, and the call that sets up one on the heap.
    std::string_view define;
    std::string_view type;
    std::string_view init;
    std::string_view header;
};

LockSpelling spelling_of(Type type) {
    switch (type) {
        case Type::rwsem:
            return {"static DECLARE_RWSEM", "struct rw_semaphore", "init_rwsem", "rwsem"};
        case Type::spinlock:
            return {"static DEFINE_SPINLOCK", "spinlock_t", "spin_lock_init", "spinlock"};
        case Type::raw_spinlock:
            return {"static DEFINE_RAW_SPINLOCK", "raw_spinlock_t", "raw_spin_lock_init", "spinlock"};
        case Type::rwlock:
            return {"static DEFINE_RWLOCK", "rwlock_t", "rwlock_init", "spinlock"};
        case Type::srcu:
            return {"DEFINE_STATIC_SRCU", "", "", "srcu"};
        case Type::rcu:
            return {"", "", "", "rcupdate"};
        case Type::work:
            return {"", "struct work_struct", "", "workqueue"};
        case Type::workqueue:
            return {"", "struct workqueue_struct", "", "workqueue"};
        case Type::timer:
            return {"", "struct timer_list", "", "timer"};
        default:
            return {"static DEFINE_MUTEX", "struct mutex", "mutex_init", "mutex"};
    }
}

/// The member in "&dev->cache.lock#2", or the queue in "(wq_completion)events".
std::string_view last_part(std::string_view name) {
    name = name.substr(0, name.find('#'));
    name = name.substr(0, name.rfind(")->rlock"));
    const std::size_t start = name.find_last_of(">.&");
    if (start == std::string_view::npos || contains(name, ".c:")) {
        return name.substr(name.starts_with("(wq_completion)") ? name.find(')') : 0);
    }
    return name.substr(start + 1);
}

template <class... Arguments>
void add(std::string& text, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text += '\t' + fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
}

/// A function's statements, and the local variables that they need.
struct Body {
    std::string locals;
    std::string statements;

    [[nodiscard]] std::string text() const {
        return "{\n" + locals + (locals.empty() ? "" : "\n") + statements + "}\n\n";
    }
};

class Emitter {
public:
    explicit Emitter(const Model& model) : model_(model) {}

    std::string run(const std::string& summary) && {
        for (const Lock& lock : model_.locks) {
            variables_.push_back(identifiers_.make(last_part(lock.name)));
        }
        for (std::size_t index = 0; index < model_.locks.size(); ++index) {
            declare(index);
        }
        for (const Path& path : model_.paths) {
            write_path(path);
        }
        write_threads();
        return module_text({summary, headers_,
                            declarations_ + (model_.has_distinct() ? distinct_parameter : "") + '\n' + functions_,
                            allocations_ + set_up_ + '\n' + start_, stop_ + clean_up_});
    }

private:
    [[nodiscard]] std::string pointer_to(std::size_t index) const {
        const Lock& lock = model_.locks[index];
        return (lock.on_heap || lock.type == Type::workqueue ? "" : "&") + variables_[index];
    }

    void declare(std::size_t index) {
        const Lock& lock = model_.locks[index];
        const std::string& variable = variables_[index];
        const LockSpelling spelling = spelling_of(lock.type);
        headers_.insert(spelling.header);
        if (lock.type == Type::rcu) {
            return;
        }
        if (lock.stand_in) {
            declarations_ +=
                c_comment("Stands in for " + lock.name + ": whoever takes it waits until its holder is done.");
        }
        if (lock.on_heap || lock.type == Type::workqueue) {
            declarations_ += fmt::format("static {} *{};\n", spelling.type, variable);
        } else if (spelling.define.empty()) {
            declarations_ += fmt::format("static {} {};\n", spelling.type, variable);
        } else {
            declarations_ += fmt::format("{}({});\n", spelling.define, variable);
        }
        if (lock.type == Type::workqueue) {
            allocate_queue(index);
            return;
        }
        if (!keys_.contains(lock.key)) {
            keys_[lock.key] = identifiers_.make(variables_[lock.key] + "key");
            declarations_ += fmt::format("static struct lock_class_key {};\n", keys_[lock.key]);
        }
        if (lock.subclass != 0 && model_.locks[lock.key].subclass == 0) {
            add(start_, "might_lock({}); /* a subclass that is seen first would take its name */",
                pointer_to(lock.key));
        }
        if (lock.on_heap) {
            headers_.insert("slab");
            add(allocations_, "{0} = kzalloc(sizeof(*{0}), GFP_KERNEL);\n\tif (!{0})\n\t\treturn -ENOMEM;\n\t{1}({0});",
                variable, spelling.init);
        }
        if (lock.ranks_as_sleeping) {
            add(set_up_, "/* As on PREEMPT_RT, where this lock sleeps. */");
            add(set_up_, "lockdep_init_map_wait({}.dep_map, {},\n\t\t\t      &{}, 0, LD_WAIT_SLEEP);",
                pointer_to(index), c_string(lock.name), keys_[lock.key]);
        } else if (!is_callback(lock.type)) {
            add(set_up_, "lockdep_set_class_and_name({}, &{},\n\t\t\t\t   {});", pointer_to(index), keys_[lock.key],
                c_string(lock.name));
        }
    }

    void allocate_queue(std::size_t index) {
        std::string_view name = model_.locks[index].name;
        name.remove_prefix(name.starts_with("(wq_completion)") ? name.find(')') + 1 : 0);
        add(allocations_, "{0} = alloc_workqueue(\"%s\", 0, 0, {1});\n\tif (!{0})", variables_[index], c_string(name));
        allocations_.pop_back();
        allocations_ += queues_.empty() ? "\n\t\treturn -ENOMEM;\n" : " {\n" + queues_ + "\t\treturn -ENOMEM;\n\t}\n";
        add(queues_, "\tdestroy_workqueue({});", variables_[index]);
        add(clean_up_, "destroy_workqueue({});", variables_[index]);
    }

    /// Adds the call that takes the lock, and returns the one that releases it.
    std::string take(Body& body, const Step& step, const std::string& object) {
        const Lock& lock = model_.locks[step.lock];
        const std::string_view mode = step.mode == Mode::read ? "read" : "write";
        const std::string nested =
            lock.subclass == 0 ? fmt::format("({})", object) : fmt::format("_nested({}, {})", object, lock.subclass);
        const auto pair = [&](const std::string& taking, const std::string& releasing) {
            add(body.statements, "{};", taking);
            return releasing.empty() ? "" : '\t' + releasing + ";\n";
        };
        const auto local = [&](std::string_view type, std::string name) {
            name += contains(body.locals, name) ? std::to_string(step.lock) : "";
            add(body.locals, "{} {};", type, name);
            return name;
        };
        switch (lock.type) {
            case Type::mutex:
                return pair("mutex_lock" + nested, fmt::format("mutex_unlock({})", object));
            case Type::rwsem:
                return pair(fmt::format("down_{}{}", mode, nested), fmt::format("up_{}({})", mode, object));
            case Type::rcu:
                return pair("rcu_read_lock()", "rcu_read_unlock()");
            case Type::work:
                return pair(fmt::format("{}({})", step.cancels ? "cancel_work_sync" : "flush_work", object), "");
            case Type::workqueue:
                return pair(fmt::format("flush_workqueue({})", object), "");
            case Type::timer:
                return pair(fmt::format("timer_delete_sync({})", object), "");
            case Type::srcu: {
                if (step.mode != Mode::read) {
                    return pair(fmt::format("synchronize_srcu({})", object), "");
                }
                const std::string index = local("int", "idx");
                return pair(fmt::format("{} = srcu_read_lock({})", index, object),
                            fmt::format("srcu_read_unlock({}, {})", object, index));
            }
            default:
                break;
        }
        const std::string_view family = lock.type == Type::rwlock     ? mode
                                        : lock.type == Type::spinlock ? "spin"
                                                                      : "raw_spin";
        if (step.masking == Masking::interrupts) {
            const std::string flags = local("unsigned long", "flags");
            return pair(fmt::format("{}_lock_irqsave({}, {})", family, object, flags),
                        fmt::format("{}_unlock_irqrestore({}, {})", family, object, flags));
        }
        const std::string_view suffix = step.masking == Masking::bottom_halves ? "_bh" : "";
        return pair(fmt::format("{}_lock{}({})", family, suffix, object),
                    fmt::format("{}_unlock{}({})", family, suffix, object));
    }

    void act(Body& body, const Path& path) {
        const std::size_t target = path.target.lock;
        std::string& out = body.statements;
        switch (path.act) {
            case Act::take: {
                const std::optional<std::size_t> twin = model_.locks[target].twin;
                if (twin) {
                    add(body.locals, "{} *lock = distinct ? {} : {};", spelling_of(model_.locks[target].type).type,
                        pointer_to(*twin), pointer_to(target));
                }
                const std::string release = take(body, path.target, twin ? "lock" : pointer_to(target));
                out += release;
                break;
            }
            case Act::release: {
                Body unused;
                std::string release = take(unused, path.target, pointer_to(target));
                if (model_.locks[target].type == Type::srcu) {
                    add(body.locals, "int idx = 0;");
                }
                out += release;
                break;
            }
            case Act::sleep:
                return add(out, "might_sleep();");
            case Act::allocate:
                headers_.insert("slab");
                return add(out, "kfree(kmalloc(64, GFP_KERNEL));");
            case Act::synchronize_rcu:
                return add(out, "synchronize_rcu();");
            case Act::dereference:
            case Act::dereference_protected:
                headers_.insert({"mutex", "rcupdate"});
                declarations_ += "static int __rcu *shared;\nstatic int *seen;\n";
                if (path.act == Act::dereference) {
                    return add(out, "WRITE_ONCE(seen, rcu_dereference(shared));");
                }
                declarations_ +=
                    "/* Stands for the lock that the code expects to be held. */\nstatic DEFINE_MUTEX(update_lock);\n";
                return add(
                    out,
                    "WRITE_ONCE(seen, rcu_dereference_protected(shared,\n\t\t\t\t\tlockdep_is_held(&update_lock)));");
            case Act::free:
                return add(out, "kfree({});", pointer_to(target));
            case Act::assert_held:
                return add(out, "lockdep_assert_held({});", pointer_to(target));
            default:
                break;
        }
    }

    void pause(Body& body, std::string_view why, int milliseconds) {
        headers_.insert("delay");
        add(body.statements, "msleep({}); /* {} */", milliseconds, why);
    }

    void write_path(const Path& path) {
        functions_ += c_comment(path.story);
        const bool two_functions = !path.outer.empty() && !path.inner.empty() && path.outer != path.inner;
        const std::string& wish = path.outer.empty() ? path.inner : path.outer;
        const std::string name = identifiers_.make(!wish.empty()                     ? wish
                                                   : path.context == Context::thread ? "task"
                                                                                     : "handler");
        Body body;
        if (path.pause == Pause::before) {
            pause(body, "come between the readers", 50);
        }
        if (path.raises) {
            body.statements += raise_;
        }
        std::string releases;
        if (path.atomic) {
            add(body.statements, "{}_disable();", path.interrupts_off ? "local_irq" : "preempt");
            add(releases, "{}_enable();", path.interrupts_off ? "local_irq" : "preempt");
        }
        for (const Step& step : path.holds) {
            releases.insert(0, take(body, step, pointer_to(step.lock)));
        }
        if (path.pause == Pause::between) {
            pause(body, "let the other paths get as far", 100);
        }
        if (two_functions) {
            Body inner;
            act(inner, path);
            const std::string inner_name = identifiers_.make(path.inner);
            functions_ += fmt::format("static void {}(void)\n{}", inner_name, inner.text());
            add(body.statements, "{}();", inner_name);
        } else {
            act(body, path);
        }
        body.statements += path.act == Act::keep_locks || path.act == Act::free ? "" : releases;
        functions_ += fmt::format("static void {}({})\n{}", name, launch(path, name), body.text());
    }

    /// Arranges for the function to run, and returns its parameter.
    std::string_view launch(const Path& path, const std::string& function) {
        if (path.context == Context::thread) {
            add(threads_, "{2}start({0}, \"{1}\");", function, function.substr(0, function.size() - 1),
                path.unless_distinct ? "if (!distinct)\n\t\t" : "");
            return "void";
        }
        if (path.carrier) {
            return launch_callback(*path.carrier, function);
        }
        const bool soft = path.context == Context::softirq;
        headers_.insert(soft ? "interrupt" : "irq_work");
        declarations_ += soft ? "static struct tasklet_struct softirq;\n" : "static struct irq_work hardirq;\n";
        add(set_up_, "{}, {});", soft ? "tasklet_setup(&softirq" : "init_irq_work(&hardirq", function);
        add(raise_, "{}; /* it may arrive at any time from here on */",
            soft ? "tasklet_schedule(&softirq)" : "irq_work_queue(&hardirq)");
        add(clean_up_, "{};", soft ? "tasklet_kill(&softirq)" : "irq_work_sync(&hardirq)");
        start_ += model_.paths.size() == 1 ? raise_ : "";
        return soft ? "struct tasklet_struct *tasklet" : "struct irq_work *work";
    }

    std::string_view launch_callback(std::size_t carrier, const std::string& function) {
        const Lock& lock = model_.locks[carrier];
        std::string item = variables_[carrier];
        if (lock.type == Type::workqueue) {
            item = identifiers_.make("work");
            declarations_ += fmt::format("static struct work_struct {};\n", item);
        }
        add(set_up_, "{}(&{}, {}{});", lock.type == Type::timer ? "timer_setup" : "INIT_WORK", item, function,
            lock.type == Type::timer ? ", 0" : "");
        if (lock.type != Type::workqueue) {
            add(set_up_, "lockdep_init_map(&{}.lockdep_map, {},\n\t\t\t &{}, 0);", item, c_string(lock.name),
                keys_[lock.key]);
        }
        if (lock.type == Type::timer) {
            headers_.insert("delay");
            add(start_, "/* Once on its own, so that lockdep sees it however the race goes. */");
            add(start_, "mod_timer(&{0}, jiffies + 1);\n\tmsleep(100);\n\tmod_timer(&{0}, jiffies + 1);", item);
            add(clean_up_, "timer_delete_sync(&{});", item);
            return "struct timer_list *timer";
        }
        if (const auto queue = lock.type == Type::workqueue ? carrier : lock.queue) {
            add(start_, "queue_work({}, &{});", variables_[*queue], item);
        } else {
            add(start_, "queue_work(system_long_wq, &{});", item);
        }
        add(works_, "flush_work(&{});", item);
        return "struct work_struct *work";
    }

    void write_threads() {
        if (!threads_.empty()) {
            headers_.insert({"completion", "kthread"});
            functions_ +=
                "static DECLARE_COMPLETION(finished);\nstatic int threads;\n\n"
                "static int run(void *path)\n{\n\t((void (*)(void))path)();\n\tkthread_complete_and_exit(&finished, "
                "0);\n}\n\n"
                "static void start(void (*path)(void), const char *name)\n{\n"
                "\tif (!IS_ERR(kthread_run(run, path, \"%s\", name)))\n\t\tthreads++;\n}\n\n";
            stop_ = "\twhile (threads--)\n\t\twait_for_completion(&finished);\n";
        }
        start_ += threads_;
        stop_ += works_;
    }

    const Model& model_;
    Identifiers identifiers_;
    std::vector<std::string> variables_;
    std::map<std::size_t, std::string> keys_;
    std::set<std::string_view> headers_;
    std::string declarations_;
    std::string functions_;
    /// The parts of the init function, and of the exit function.
    std::string allocations_;
    std::string set_up_;
    std::string start_;
    std::string threads_;
    std::string stop_;
    std::string works_;
    std::string clean_up_;
    /// Statements: those that destroy the workqueues made so far, and the one that raises the interrupt.
    std::string queues_;
    std::string raise_;
};

}  // namespace

std::string module_text(ModuleParts parts) {
    std::string text = "// SPDX-License-Identifier: GPL-2.0\n";
    text += c_comment(parts.summary +
                      "\nWritten by `verbsim repro`. Names from the report end in an underscore. Try a fix on it, "
                      "then run `verbsim explore` on this file. On a real kernel it can hang for good, so load it "
                      "only in a virtual machine.");
    parts.headers.insert("module");
    for (const std::string_view header : parts.headers) {
        text += fmt::format("#include <linux/{}.h>\n", header);
    }
    return text + '\n' + parts.definitions + "static int __init repro_init(void)\n" +
           Body{"", parts.init + "\treturn 0;\n"}.text() + "static void __exit repro_exit(void)\n" +
           Body{"", parts.exit}.text() +
           "module_init(repro_init);\nmodule_exit(repro_exit);\n"
           "MODULE_DESCRIPTION(\"Reproduces a locking report\");\nMODULE_LICENSE(\"GPL\");\n";
}

std::string emit(const Model& model, const std::string& summary) {
    return Emitter(model).run(summary);
}

}  // namespace verbsim::sim::reader
