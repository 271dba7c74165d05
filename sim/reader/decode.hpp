// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <string_view>

namespace verbsim::sim::reader {

/// Undoes what mail, loggers, terminals and web pages do to characters: UTF-16, base64, quoted-printable, CRLF, colour
/// codes, `#012`, `\n` and `&gt;`. The result is printable ASCII with tabs and newlines. It takes linear time.
std::string decode(std::string_view raw);

}  // namespace verbsim::sim::reader
