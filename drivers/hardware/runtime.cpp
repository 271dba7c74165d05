// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/hardware/runtime.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "core/base/arena.hpp"
#include "core/check/report.hpp"

namespace verbsim::drivers {
namespace {

using namespace std::string_view_literals;

/// Before each block: its size, or 0 once it is deleted. The arena uses the first word of what it gets back.
struct BlockHeader {
    void* reserved;
    std::size_t bytes;
};

void* model_new(std::size_t bytes) {
    const std::size_t total = std::min(bytes, SIZE_MAX - sizeof(BlockHeader)) + sizeof(BlockHeader);
    return new (arena::allocate(total)) BlockHeader{nullptr, total} + 1;
}

void model_delete(void* memory) {
    if (memory == nullptr) {
        return;
    }
    BlockHeader* header = static_cast<BlockHeader*>(memory) - 1;
    if (machine().arena.offset_of(header) >= machine().arena.used() || header->bytes == 0) {
        check::report_fatal(Kind::crash, "The model deletes what it has deleted already, or never got from new.",
                            caller("delete"));
    }
    arena::release(header, std::exchange(header->bytes, 0));
}

[[noreturn]] void model_throws() {
    check::report_fatal(Kind::crash, "The model aborts, or the C++ library would throw an exception at it.",
                        caller("abort"));
}

[[noreturn]] void model_fails_assertion(const char* condition, Call call) {
    check::report_fatal(Kind::crash, fmt::format("An assertion fails in the model: {}.", condition), call);
}

[[noreturn]] void model_fails_own_assertion(const char* condition) {
    model_fails_assertion(condition, caller("assert"));
}

[[noreturn]] void model_fails_library_assertion(const char* /*file*/, int /*line*/, const char* /*function*/,
                                                const char* condition) {
    model_fails_assertion(condition, caller("assert"));
}

/// A model's statics vanish with the machine.
int ignore_destructor() {
    return 0;
}

constexpr std::array stateless_functions{"bcmp"sv,
                                         "memchr"sv,
                                         "memcmp"sv,
                                         "memcpy"sv,
                                         "memmove"sv,
                                         "memset"sv,
                                         "strchr"sv,
                                         "strcmp"sv,
                                         "strcpy"sv,
                                         "strlen"sv,
                                         "strncmp"sv,
                                         "strncpy"sv,
                                         "strnlen"sv,
                                         "snprintf"sv,
                                         "vsnprintf"sv,
                                         "ceil"sv,
                                         "exp"sv,
                                         "floor"sv,
                                         "log"sv,
                                         "log2"sv,
                                         "pow"sv,
                                         "round"sv,
                                         "sqrt"sv,
                                         "__dynamic_cast"sv,
                                         "__libc_single_threaded"sv};

constexpr std::array stateless_families{
    // Namespace verbsim::hardware: functions, const members, virtual tables and type information.
    "_ZN7verbsim8hardware"sv, "_ZNK7verbsim8hardware"sv, "_ZTVN7verbsim8hardware"sv, "_ZTIN7verbsim8hardware"sv,
    // The insides of maps, lists, hash tables, strings and shared pointers, and the library's type information.
    "_ZSt18_Rb_tree_"sv, "_ZSt28_Rb_tree_"sv, "_ZSt29_Rb_tree_"sv, "_ZNSt8__detail15_List_node_base"sv,
    "_ZNKSt8__detail20_Prime_rehash_policy"sv, "_ZSt11_Hash_bytes"sv, "_ZNSaIcEC"sv, "_ZNSaIcED"sv,
    "_ZNSt19_Sp_make_shared_tag"sv, "_ZTVN10__cxxabiv1"sv};

template <class Function>
void* address_of_function(Function* function) {
    return reinterpret_cast<void*>(function);
}

}  // namespace

void* find_model_import(std::string_view name) {
    if (name == "_Znwm" || name == "_Znam" || name == "_ZnwmRKSt9nothrow_t") {
        return address_of_function(model_new);
    }
    if (name == "_ZdlPv" || name == "_ZdlPvm" || name == "_ZdaPv" || name == "_ZdaPvm") {
        return address_of_function(model_delete);
    }
    if (name == "abort" || name == "__cxa_pure_virtual" || name == "__cxa_throw_bad_array_new_length" ||
        name == "_ZSt9terminatev" || (name.starts_with("_ZSt") && name.find("__throw_") != std::string_view::npos)) {
        return address_of_function(model_throws);
    }
    if (name == "__assert_fail") {
        return address_of_function(model_fails_own_assertion);
    }
    if (name.starts_with("_ZSt21__glibcxx_assert_fail")) {
        return address_of_function(model_fails_library_assertion);
    }
    if (name == "atexit") {
        return address_of_function(ignore_destructor);
    }
    const bool is_allowed =
        name == "_ZSt7nothrow" ||
        std::find(stateless_functions.begin(), stateless_functions.end(), name) != stateless_functions.end() ||
        std::any_of(stateless_families.begin(), stateless_families.end(),
                    [name](std::string_view prefix) { return name.starts_with(prefix); });
    return is_allowed ? dlsym(RTLD_DEFAULT, std::string(name).c_str()) : nullptr;
}

}  // namespace verbsim::drivers
