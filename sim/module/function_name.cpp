// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/function_name.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace verbsim::sim {
namespace {

std::string without_brackets(std::string_view text) {
    std::string outside;
    int depth = 0;
    for (const char letter : text) {
        if (letter == '(' || letter == '<' || letter == '[' || letter == '{') {
            ++depth;
        } else if (letter == ')' || letter == '>' || letter == ']' || letter == '}') {
            depth = std::max(depth - 1, 0);
        } else if (depth == 0) {
            outside += letter;
        }
    }
    return outside;
}

void erase_all(std::string& text, std::string_view part) {
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at)) {
        text.erase(at, part.size());
    }
}

}  // namespace

std::string bare_name(std::string_view symbol) {
    std::string name(symbol.substr(0, symbol.find('.', 1)));
    if (name.starts_with("_Z")) {
        const std::unique_ptr<char, void (*)(void*)> readable(
            abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
        if (readable != nullptr) {
            name = readable.get();
        }
    }
    erase_all(name, "(anonymous namespace)::");
    name = without_brackets(name);
    for (const std::string_view qualifier : {" const", " &&", " &"}) {
        erase_all(name, qualifier);
    }
    // A lambda's own scope was "{lambda()#1}", and is now empty.
    if (const std::size_t lambda = name.find("::::"); lambda != std::string::npos) {
        name.resize(lambda);
    }
    return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace verbsim::sim
