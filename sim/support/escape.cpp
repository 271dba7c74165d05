// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/support/escape.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace verbsim::sim {

std::string json_string(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string html_text(std::string_view text) {
    const bool is_ascii = std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
    std::string escaped;
    for (const char letter :
         is_ascii ? std::string(text) : nlohmann::json::parse(json_string(text)).get<std::string>()) {
        switch (letter) {
            case '&':
                escaped += "&amp;";
                break;
            case '<':
                escaped += "&lt;";
                break;
            case '>':
                escaped += "&gt;";
                break;
            case '"':
                escaped += "&quot;";
                break;
            default:
                escaped += static_cast<unsigned char>(letter) < ' ' && letter != '\t' && letter != '\n' ? ' ' : letter;
        }
    }
    return escaped;
}

}  // namespace verbsim::sim
