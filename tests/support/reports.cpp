// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tests/support/reports.hpp"

#include "core/base/text.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/reader.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using namespace sim::reader;

constexpr std::string_view own_words =
    "include linux h module completion delay interrupt irq_work kthread mutex rcupdate rwsem slab spinlock srcu timer "
    "workqueue static struct void int bool const char unsigned long return if while sizeof NULL __init __exit __rcu "
    "rw_semaphore spinlock_t raw_spinlock_t rwlock_t work_struct workqueue_struct timer_list tasklet_struct "
    "lock_class_key DEFINE_MUTEX DECLARE_RWSEM DEFINE_SPINLOCK DEFINE_RAW_SPINLOCK DEFINE_RWLOCK DEFINE_STATIC_SRCU "
    "DECLARE_COMPLETION INIT_WORK IS_ERR ENOMEM GFP_KERNEL LD_WAIT_SLEEP WRITE_ONCE MODULE_PARM_DESC MODULE_LICENSE "
    "MODULE_DESCRIPTION module_param module_init module_exit repro_init repro_exit distinct lock work tasklet softirq "
    "hardirq finished threads run start path name shared seen update_lock dep_map jiffies system_long_wq msleep kfree "
    "kmalloc kzalloc might_sleep might_lock kthread_run kthread_complete_and_exit wait_for_completion alloc_workqueue "
    "destroy_workqueue queue_work flush_work flush_workqueue cancel_work_sync timer_setup timer_delete_sync mod_timer "
    "DECLARE_WORK WQ_MEM_RECLAIM awaited flushing reclaim sched mm memalloc_noreclaim_save memalloc_noreclaim_restore "
    "init_completion "
    "init_irq_work init_rwsem rwlock_init";
constexpr std::string_view own_families =
    "mutex_ down_ up_ spin_ raw_spin_ read_ write_ rcu_ srcu_ synchronize_ lockdep_ tasklet_ irq_work_ preempt_ "
    "local_irq_ flags idx";

std::string check_code(std::string_view code) {
    for (std::size_t position = code.find('\n'); position < code.size();) {
        const std::string_view rest = code.substr(position);
        std::size_t length = 1;
        if (rest.starts_with("/*")) {
            length = rest.find("*/") + 2;
        } else if (rest.front() == '"') {
            while (at(rest, length) != '"') {
                if (!is_printable(at(rest, length))) {
                    return "a string does not end";
                }
                length += rest[length] == '\\' ? 2 : 1;
            }
            ++length;
        } else if (is_word(rest.front())) {
            length = skip(rest, 0, is_word);
            const std::string_view word = rest.substr(0, length);
            const bool from_report = word.ends_with('_') && !word.ends_with("__") && word == lowered(word);
            if (!from_report && skip(word, 0, is_digit) != length && !starts_with_any(word, own_families) &&
                !any_word(own_words, [word](std::string_view own) { return own == word; })) {
                return "the module has the word " + std::string(word);
            }
        } else if (!contains(" \t\n(){};,&*=!?:.<>/+-", rest.substr(0, 1)) && !rest.starts_with("#include <linux/")) {
            return "the module has the character " + std::string(rest.substr(0, 1));
        }
        position += length;
    }
    return "";
}

}  // namespace

std::vector<SampleReport> sample_reports(const std::string& folder) {
    std::vector<SampleReport> samples;
    for (const std::string& file : source_files("tests/sim/reader/" + folder)) {
        const std::string contents = contents_of(source_root() / file);
        std::string_view text = contents;
        take_line(text);
        const std::string_view head = take_line(text);
        const std::size_t first = head.find('|');
        const std::size_t second = head.rfind('|');
        samples.push_back({std::filesystem::path(file).stem(), std::string(trimmed(head.substr(0, first))),
                           std::string(trimmed(head.substr(first + 1, second - first - 1))),
                           std::string(trimmed(head.substr(second + 1))), std::string(text)});
    }
    return samples;
}

std::vector<SampleReport> all_samples() {
    std::vector<SampleReport> samples = sample_reports();
    for (SampleReport& dump : sample_reports("dumps")) {
        samples.push_back(std::move(dump));
    }
    return samples;
}

std::string check_reading(std::string_view input) {
    try {
        return check_code(read_report(input).source);
    } catch (const InputError&) {
        return "";
    }
}

}  // namespace verbsim::test
