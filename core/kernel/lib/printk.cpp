// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/lib/printk.hpp"

#include <array>

#include "core/abi/printk.h"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/lib/text_writer.hpp"
#include "core/kernel/task.hpp"

namespace verbsim::kernel {
namespace {

constexpr int default_level = 4;
constexpr std::size_t longest_message = 1024;

/// A line that has no newline yet, which the same task may continue.
struct OpenLine {
    unsigned guard = 0;
    int level = default_level;
    std::uint32_t task = 0;
    engine::Nanoseconds time = 0;
    std::size_t length = 0;
    std::array<char, longest_message> text{};

    void close() { machine().sink.on_log(level, time, {text.data(), std::exchange(length, 0)}); }
};

void log(OpenLine& line, std::string_view message) {
    int level = default_level;
    bool continues = false;
    for (; message.size() >= 2 && message[0] == '\001'; message.remove_prefix(2)) {
        if (message[1] == 'c') {
            continues = true;
        } else if (message[1] >= '0' && message[1] <= '7') {
            level = message[1] - '0';
        }
    }
    const std::uint32_t task = engine::in_task() ? engine::current().id : 0;
    const Guard guard(line.guard);
    if (line.length != 0 && (!continues || line.task != task)) {
        line.close();
    }
    if (line.length == 0) {
        line.level = level;
        line.task = task;
        line.time = engine::get().now();
    }
    for (const char character : message) {
        if (character == '\n' || line.length == line.text.size()) {
            line.close();
        }
        if (character != '\n') {
            line.text[line.length++] = character;
        }
    }
}

/// A run must go the same way whether or not it is logged. So the arguments are checked apart from the formatting,
/// and only the pattern decides when the arena part starts.
int print(const char* pattern, va_list arguments, Call call) {
    // verbsim's own callers may hold a Guard.
    if (machine().image_of(call.site) >= 0) {
        read_format_arguments(pattern, arguments, call);
    }
    OpenLine* shared =
        std::string_view(pattern).ends_with('\n') ? arena::part_if_started<OpenLine>() : &arena::part<OpenLine>();
    if (!machine().logging) {
        return 0;
    }
    std::array<char, longest_message> text{};
    const auto length = std::min(static_cast<std::size_t>(format(text, pattern, arguments)), text.size() - 1);
    OpenLine own;
    log(shared != nullptr ? *shared : own, {text.data(), length});
    if (own.length != 0) {
        own.close();
    }
    return static_cast<int>(length);
}

}  // namespace

void flush_log() {
    if (auto* line = arena::part_if_started<OpenLine>()) {
        const Guard guard(line->guard);
        if (line->length != 0) {
            line->close();
        }
    }
}

extern "C" int vprintk(const char* pattern, va_list arguments) {
    return print(pattern, arguments, caller());
}

extern "C" int printk(const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const int length = print(pattern, arguments, caller());
    va_end(arguments);
    return length;
}

static int dump_row(const void* bytes, size_t length, int row_size, int group_size, std::span<char> line, bool ascii) {
    const std::size_t row = row_size == 32 ? 32 : 16;
    const std::span data(static_cast<const std::uint8_t*>(bytes), std::min(length, row));
    auto group = static_cast<std::size_t>(group_size);
    if ((group != 2 && group != 4 && group != 8) || data.size() % group != 0) {
        group = 1;
    }
    TextWriter out(line);
    for (std::size_t index = 0; index < data.size(); ++index) {
        out.put(index != 0 && index % group == 0 ? " " : "");
        // Groups are little-endian numbers.
        out.number(data[index ^ (group - 1)], 16, 2);
    }
    if (ascii && !data.empty()) {
        const std::size_t missing = row - data.size();
        out.repeat(' ', static_cast<long>(missing * 2 + missing / group + 2));
        for (const std::uint8_t byte : data) {
            out.put(byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.');
        }
    }
    return out.finish();
}

extern "C" int hex_dump_to_buffer(const void* bytes, size_t length, int row_size, int group_size, char* line,
                                  size_t line_size, bool ascii) {
    const Call call = caller();
    check::module_access(bytes, std::min<size_t>(length, row_size == 32 ? 32 : 16), check::Access::read, call);
    const auto needed = static_cast<size_t>(dump_row(bytes, length, row_size, group_size, {}, ascii)) + 1;
    const bool fits = check::module_access(line, std::min(line_size, needed), check::Access::write, call);
    return dump_row(bytes, length, row_size, group_size, {line, fits ? line_size : 0}, ascii);
}

extern "C" void print_hex_dump(const char* level, const char* prefix, int prefix_type, int row_size, int group_size,
                               const void* bytes, size_t length, bool ascii) {
    const std::size_t row = row_size == 32 ? 32 : 16;
    if (!check::module_access(bytes, length, check::Access::read, caller())) {
        return;
    }
    for (std::size_t offset = 0; offset < length && machine().logging; offset += row) {
        const char* start = static_cast<const char*>(bytes) + offset;
        std::array<char, 132> line{};
        dump_row(start, length - offset, row_size, group_size, line, ascii);
        if (prefix_type == DUMP_PREFIX_ADDRESS) {
            printk("%s%s%p: %s\n", level, prefix, start, line.data());
        } else if (prefix_type == DUMP_PREFIX_OFFSET) {
            printk("%s%s%08zx: %s\n", level, prefix, offset, line.data());
        } else {
            printk("%s%s%s\n", level, prefix, line.data());
        }
    }
}

extern "C" void dump_stack() {
    const Call call = caller();
    const engine::Task& task = engine::current();
    printk("dump_stack() in task %u (%s) at %pS\n", task.id, task.name.data(),
           reinterpret_cast<void*>(call.site));  // NOLINT(performance-no-int-to-ptr)
}

extern "C" bool verbsim_first_time(bool* done) {
    return !std::atomic_ref(*done).exchange(true, std::memory_order_relaxed);
}

extern "C" int ___ratelimit(ratelimit_state* state, const char* function) {
    if (state->interval == 0) {
        return 1;
    }
    const unsigned long now = jiffies_now();
    const Guard guard(state->guard);
    if (state->begin == 0 || now - state->begin > static_cast<unsigned long>(state->interval)) {
        if (state->missed != 0) {
            printk("%s: %d callbacks suppressed\n", function, state->missed);
        }
        state->begin = now;
        state->printed = 0;
        state->missed = 0;
    }
    const bool allowed = state->printed < state->burst;
    ++(allowed ? state->printed : state->missed);
    return allowed ? 1 : 0;
}

extern "C" int __printk_ratelimit(const char* function) {
    struct SharedLimit {
        ratelimit_state state{.interval = 5 * ticks_per_second, .burst = 10};
    };
    return ___ratelimit(&arena::part<SharedLimit>().state, function);
}

VERBSIM_EXPORT(vprintk);
VERBSIM_EXPORT(printk);
VERBSIM_EXPORT(hex_dump_to_buffer);
VERBSIM_EXPORT(print_hex_dump);
VERBSIM_EXPORT(dump_stack);
VERBSIM_EXPORT(verbsim_first_time);
VERBSIM_EXPORT(___ratelimit);
VERBSIM_EXPORT(__printk_ratelimit);

}  // namespace verbsim::kernel
