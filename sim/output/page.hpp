// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace verbsim::sim {

/// A report fits a commit message.
inline constexpr std::size_t page_columns = 72;

enum class Ink : std::uint8_t { plain, strong, alarm, caution, good, faint };

/// Text for people. Whatever is put on it, no control character but its own newlines and colours comes out.
class Page {
public:
    explicit Page(bool colour) : colour_(colour) {}

    /// One line, however long.
    void line(std::size_t indent, std::string_view text, Ink ink = Ink::plain);
    /// One line, which starts further left if that keeps it on the page.
    void fitted_line(std::size_t indent, std::string_view text, Ink ink = Ink::plain);
    /// Wrapped between its words with backslashes, so that a shell still takes it.
    void command(std::size_t indent, const std::vector<std::string>& words, Ink ink = Ink::plain);
    /// Wrapped between words; the lines after the first are indented by `hang` more.
    void paragraph(std::size_t indent, std::string_view text, Ink ink = Ink::plain, std::size_t hang = 0);
    /// A blank line, unless there is one already.
    void gap();

    [[nodiscard]] std::string text() const { return text_.substr(0, text_.size() - (text_.ends_with("\n\n") ? 1 : 0)); }

private:
    bool colour_;
    std::string text_;
};

/// Whether to colour what goes to this file descriptor: only on a terminal, and not with NO_COLOR set.
bool wants_colour(int descriptor);

/// The word as a shell would need it.
std::string shell_quoted(std::string_view word);

}  // namespace verbsim::sim
