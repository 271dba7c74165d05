// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <array>
#include <string>

#include "core/abi/printk.h"
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/kernel/lib/format.hpp"

namespace verbsim::kernel {
namespace {

using Message = std::array<char, 512>;

std::string one_line(const Message& message) {
    std::string_view text = message.data();
    if (text.size() >= 2 && text.front() == '\001') {
        text.remove_prefix(2);
    }
    return std::string(text.substr(0, text.find_last_not_of('\n') + 1));
}

}  // namespace

extern "C" void verbsim_warn_on(bool* warned, const char* condition) {
    const Call call = caller(warned != nullptr ? "WARN_ON_ONCE" : "WARN_ON");
    if (warned == nullptr || verbsim_first_time(warned)) {
        check::report_warn(std::string(call.function) + "(" + condition + ") fired.", call);
    }
}

extern "C" void verbsim_warn(bool* warned, const char* pattern, ...) {
    const Call call = caller(warned != nullptr ? "WARN_ONCE" : "WARN");
    if (warned != nullptr && !verbsim_first_time(warned)) {
        return;
    }
    Message message{};
    va_list arguments;
    va_start(arguments, pattern);
    format(message, pattern, arguments, call);
    va_end(arguments);
    check::report_warn(std::string(call.function) + " fired: " + one_line(message), call);
}

// A fatal report never returns, so its summary is the only string alive at that call.
extern "C" void verbsim_bug(const char* condition) {
    if (condition == nullptr) {
        check::report_fatal(Kind::crash, "BUG() was reached.", caller("BUG"));
    }
    std::string summary = std::string("BUG_ON(") + condition + ") fired.";
    check::report_fatal(Kind::crash, std::move(summary), caller("BUG_ON"));
}

extern "C" void panic(const char* pattern, ...) {
    Message message{};
    va_list arguments;
    va_start(arguments, pattern);
    format(message, pattern, arguments, caller());
    va_end(arguments);
    std::string summary = "Kernel panic: " + one_line(message);
    check::report_fatal(Kind::crash, std::move(summary), caller());
}

VERBSIM_EXPORT(verbsim_warn_on);
VERBSIM_EXPORT(verbsim_warn);
VERBSIM_EXPORT(verbsim_bug);
VERBSIM_EXPORT(panic);

}  // namespace verbsim::kernel
