// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/new_driver/name.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "core/base/text.hpp"
#include "sim/commands/new_driver/rename.hpp"
#include "sim/setup/profile_file.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t longest_driver_name = 24;
constexpr std::size_t most_header_bytes = 1U << 20U;

struct Reserved {
    const char* reason;
    std::string_view words;
};

constexpr std::array reserved_names{
    Reserved{"it is a word of C or C++",
             "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t "
             "class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
             "decltype default delete do double dynamic_cast else enum explicit export extern false float for friend "
             "goto if inline int linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq "
             "private protected public register reinterpret_cast requires restrict return short signed sizeof static "
             "static_assert static_cast struct switch template this thread_local throw true try typedef typeid "
             "typename typeof union unix unsigned using virtual void volatile wchar_t while xor xor_eq"},
    Reserved{"kbuild gives it a meaning of its own",
             "always asflags ccflags cflags core cppflags drivers dtb extra hostprogs ldflags lib libs modules obj "
             "rustflags subdir targets userprogs vmlinux"},
    Reserved{"Linux has an RDMA driver or module of that name",
             "bnxt_re cxgb4 efa erdma hfi1 hns ib_cm ib_core ib_umad ib_uverbs ipoib irdma iw_cm iw_cxgb4 mana_ib mlx4 "
             "mlx4_ib mlx5 mlx5_ib mthca ocrdma qedr qib rdma_cm rdma_rxe rdma_ucm rdmavt rxe siw usnic vmw_pvrdma"},
    Reserved{"verbsim has a module of that name", "conform"},
};

bool is_word_letter(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
}

void add_words(std::set<std::string, std::less<>>& words, std::string_view text) {
    const auto* end = text.begin();
    while (end != text.end()) {
        const auto* start = std::find_if(end, text.end(), is_word_letter);
        end = std::find_if_not(start, text.end(), is_word_letter);
        words.emplace(start, end);
    }
}

/// What the name could be instead, as the end of a sentence.
std::string plainer_name(const std::string& name) {
    std::string plain;
    for (const unsigned char letter : name) {
        plain += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '_';
    }
    const bool usable = !plain.empty() && std::isalpha(static_cast<unsigned char>(plain.front())) != 0 &&
                        plain.size() <= longest_driver_name && name.find('/') == std::string::npos;
    return usable ? ", such as " + plain : "";
}

void check_spelling(const std::string& name) {
    const auto is_lower = [](unsigned char letter) { return letter >= 'a' && letter <= 'z'; };
    const auto is_allowed = [&](unsigned char letter) {
        return is_lower(letter) || std::isdigit(letter) != 0 || letter == '_';
    };
    if (name.empty() || name.size() > longest_driver_name || !is_lower(name.front()) ||
        !std::all_of(name.begin(), name.end(), is_allowed)) {
        throw InputError(
            "'{}' cannot name a driver: the name starts its identifiers, so give a lower-case letter and then up to {} "
            "such letters, digits or '_'{}",
            name, longest_driver_name - 1, plainer_name(name));
    }
}

/// An identifier that the renaming would make, and that is in use already; empty if there is none.
std::string clash_of(const std::string& name, const std::vector<std::string>& sources) {
    std::set<std::string, std::less<>> own;
    for (const std::string& source : sources) {
        add_words(own, source);
    }
    std::set<std::string, std::less<>> kernel;
    for (const char* folder : {"core/include", "core/rdma/include", "core/abi"}) {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(data_root() / folder)) {
            if (entry.path().extension() == ".h") {
                add_words(kernel, read_file(entry.path(), most_header_bytes));
            }
        }
    }
    for (const std::string& word : own) {
        // The name by itself is only ever in strings, comments and paths.
        if (std::string made = renamed(word, name);
            made != word && word != skeleton_name &&
            (kernel.contains(made) || (own.contains(made) && renamed(made, name) == made))) {
            return made;
        }
    }
    return {};
}

}  // namespace

void check_driver_name(const std::string& name, const std::vector<std::string>& sources) {
    check_spelling(name);
    const auto refusal = [&](std::string_view reason) {
        return InputError("'{}' cannot name a driver: {}", name, reason);
    };
    for (const Reserved& reserved : reserved_names) {
        if (const auto words = split(reserved.words, ' '); std::count(words.begin(), words.end(), name) != 0) {
            throw refusal(reserved.reason);
        }
    }
    if (const auto profiles = builtin_profile_names(); std::count(profiles.begin(), profiles.end(), name) != 0) {
        throw refusal("--device and conform would take it for the built-in device");
    }
    if (const std::string clash = clash_of(name, sources); !clash.empty()) {
        throw refusal(fmt::format("it would define {}, a name that the kernel has", clash));
    }
}

}  // namespace verbsim::sim
