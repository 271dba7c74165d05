// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "core/base/arena.hpp"

namespace verbsim::arena {

using String = std::basic_string<char, std::char_traits<char>, Allocator<char>>;

template <class Key, class Value>
using Map = std::map<Key, Value, std::less<>, Allocator<std::pair<const Key, Value>>>;

/// For look-up only: with pointers as keys, the order of iteration differs between processes.
template <class Key, class Value, class Hash = std::hash<Key>>
using HashMap = std::unordered_map<Key, Value, Hash, std::equal_to<>, Allocator<std::pair<const Key, Value>>>;

}  // namespace verbsim::arena
