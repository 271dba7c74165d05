// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <functional>
#include <string_view>

#include "sim/reader/splat.hpp"

namespace verbsim::sim::reader {

/// The pieces that reports are made of. Most are a fixed phrase.
enum class Piece : std::uint8_t {
    title,
    /// The title of a report that is not about locking; `text` says what it is.
    other_title,
    acquiring,
    acquiring_in_context,
    takes,
    locking,
    releasing,
    freeing,
    changed_state,
    already_holding,
    new_dependency,
    chain_heading,
    /// "-> #3"
    chain_entry,
    inconsistent,
    registered,
    connects,
    became,
    took_unsafe,
    taken_by_safe,
    dependencies,
    acquired_at,
    picture,
    interrupt_picture,
    picture_interrupt,
    picture_row,
    holding_heading,
    /// "#3:"
    holding_entry,
    preemption_site,
    backtrace,
    call_trace,
    end_of_trace,
    /// It ends the section before it, and the frames after it mean nothing.
    aside,
    rcu_message,
    interrupts_off,
    context,
    asserted,
    state,
    /// The number after "PID:", in `text`.
    pid,
    lock,
    /// A function after "at:".
    site,
    frame,
    /// One with a question mark: the kernel found it on the stack, where it may be left over.
    stale_frame,
};

struct Token {
    Piece piece;
    std::size_t offset = 0;
    /// A function, a task, a lock's name or a phrase.
    std::string text = {};
    /// The number that goes with the piece; for a function, whether it has an offset; for a row, whether it is sync().
    int number = 0;
    Kind kind = {};
    State state = {};
    Mention lock = {};
};

/// All that the frame at a token's offset says.
TraceFrame frame_at(std::string_view text, std::size_t offset);

/// Picks the pieces out of a normalised log, in order and in linear time. A space in a phrase matches any white
/// space, and all other text is passed over, so wrapped, joined and foreign lines make no difference.
void scan(std::string_view text, const std::function<void(Token&&)>& take);

}  // namespace verbsim::sim::reader
