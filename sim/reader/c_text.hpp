// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <set>
#include <string>
#include <string_view>

/// The only three ways in which a report's text gets into C. None can end its construct or mean anything to a compiler.
namespace verbsim::sim::reader {

/// A string literal, with its quotes.
std::string c_string(std::string_view text);

/// A block comment, wrapped, with a newline. A newline in `text` starts a paragraph.
std::string c_comment(std::string_view text);

/// Makes identifiers, each different. They are in lower case and end in exactly one underscore, as no keyword does,
/// nor any function or macro of the kernel.
class Identifiers {
public:
    std::string make(std::string_view wish);

private:
    std::set<std::string> taken_;
};

}  // namespace verbsim::sim::reader
