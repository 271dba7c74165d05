// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// However a report is pasted, it reads the same; however it is damaged, none of it becomes code.
#include <gmock/gmock.h>

#include <chrono>
#include <functional>
#include <random>

#include "core/base/text.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/reader.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/reports.hpp"

namespace verbsim::test {
namespace {

using namespace sim::reader;
using Text = const std::string&;

struct Form {
    const char* name;
    std::function<std::string(Text)> apply;
    /// A diagram would not survive it, for a person either.
    bool spoils_columns = false;
};

std::string each_line(std::string_view text, const std::function<std::string(std::string)>& change) {
    std::string result;
    while (!text.empty()) {
        result += change(std::string(take_line(text))) + '\n';
    }
    return result;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (std::size_t found = 0; (found = text.find(from)) != std::string::npos;
         text.remove_prefix(found + from.size())) {
        result.append(text.substr(0, found)).append(to);
    }
    return result.append(text);
}

Form prefixed(const char* prefix) {
    return {prefix, [prefix](Text text) { return each_line(text, [&](Text line) { return prefix + line; }); }};
}

std::string wrapped(Text text, std::size_t width) {
    return each_line(text, [width](std::string line) {
        for (std::size_t start = 0; line.size() - start > width;) {
            std::size_t space = line.rfind(' ', start + width);
            space = space == std::string::npos || space <= start ? line.find(' ', start + 1) : space;
            if (space == std::string::npos) {
                break;
            }
            line[space] = '\n';
            start = space + 1;
        }
        return line;
    });
}

std::string folded(Text text) {
    constexpr std::size_t width = 80;
    return each_line(text, [](std::string line) {
        for (std::size_t cut = width; cut < line.size(); cut += width + 1) {
            line.insert(cut, "\n");
        }
        return line;
    });
}

std::string quoted_printable(Text text) {
    return "Content-Transfer-Encoding: quoted-printable\n\n" + each_line(text, [](Text line) {
               std::string result;
               std::size_t column = 0;
               for (const char& c : line) {
                   const bool plain = is_printable(c) && c != '=' && !(c == ' ' && &c == &line.back());
                   const std::string piece =
                       plain ? std::string(1, c) : fmt::format("={:02X}", static_cast<unsigned char>(c));
                   if ((column += piece.size()) > 75) {
                       result += "=\n";
                       column = piece.size();
                   }
                   result += piece;
               }
               return result;
           });
}

std::string base64(Text text) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string result = "Content-Transfer-Encoding: base64\n\n";
    for (std::size_t index = 0; index < text.size(); index += 3) {
        unsigned bits = 0;
        for (std::size_t byte = 0; byte < 3; ++byte) {
            bits = bits << 8 | static_cast<unsigned char>(at(text, index + byte));
        }
        for (std::size_t digit = 0; digit < 4; ++digit) {
            result += index + digit <= text.size() ? digits[bits >> (18 - 6 * digit) & 63] : '=';
        }
        result += index % 57 == 54 ? "\n" : "";
    }
    return result + "\n--boundary--\n";
}

std::string with_other_cpu(Text text) {
    return each_line(text, [](Text line) {
        return "[   12.000001][  T412] " + line + "\n[   12.000002][    C1]  toy_elsewhere+0x10/0x20";
    });
}

/// From the kernel outwards. A paste has at most one form from each layer.
const std::vector<std::vector<Form>> layers{
    {{"foreign lines",
      [](Text text) {
          return each_line(text, [](Text line) { return line + "\nusb 1-1: new device (number 4), at last"; });
      }}},
    {prefixed("[  123.456789] "),
     prefixed("[  123,456789] "),
     prefixed("<4>[12345.678901][ T1234] "),
     prefixed("[Fri Dec 25 07:12:36 2026] "),
     prefixed("[  +0.000012] "),
     prefixed("kern  :warn  : [    1.000000] "),
     prefixed("Dec  5 07:12:36 box kernel: "),
     prefixed("2026-12-25T07:12:36.123456+01:00 box kernel: [ 1.500000] "),
     prefixed("2026-12-25T07:12:36,123456+00:00 "),
     prefixed("4,512,1294730,-;"),
     {"another CPU", with_other_cpu}},
    {{"colour", [](Text text) { return each_line(text, [](Text line) { return "\x1b[0;33m" + line + "\x1b[0m"; }); }}},
    {{"wrapped", [](Text text) { return wrapped(text, 72); }, true},
     {"wrapped narrowly", [](Text text) { return wrapped(text, 45); }, true},
     {"joined", [](Text text) { return replaced(text, "\n", " "); }, true},
     {"joined and wrapped", [](Text text) { return wrapped(replaced(text, "\n", " "), 70); }, true},
     {"#012", [](Text text) { return replaced(text, "\n", "#012"); }},
     {"\\n", [](Text text) { return replaced(text, "\n", "\\n"); }}},
    {prefixed("> "),
     prefixed(">> "),
     prefixed("> > > "),
     prefixed("    "),
     prefixed("\t"),
     prefixed(" | "),
     {"fenced", [](Text text) { return "I see this:\n\n```text\n" + text + "\n```\nAny idea?\n"; }},
     {"HTML", [](Text text) { return replaced(replaced(replaced(text, "&", "&amp;"), ">", "&gt;"), "<", "&lt;"); }}},
    {{"quoted-printable", quoted_printable}, {"base64", base64}},
    {prefixed("> ")},
    {{"CRLF", [](Text text) { return replaced(text, "\n", "\r\n"); }}},
};

std::string summary_of(Text text) {
    try {
        const Explanation result = read_report(text);
        std::string summary = result.source;
        for (const auto* sentences : {&result.doubts, &result.steps, &result.assumptions, &result.missing}) {
            summary += sim::join(*sentences, "\n") + '\n';
        }
        return summary;
    } catch (const InputError& error) {
        return error.what();
    }
}

void expect_same_in_any_form(const SampleReport& sample, int rounds) {
    const std::string expected = summary_of(sample.text);
    // These have only line ends to tell their parts by.
    const bool needs_lines = contains(expected, "diagram that someone drew") || sample.name == "sleep-in-handler";
    std::mt19937 random(1);
    for (int round = 0; round < rounds; ++round) {
        std::string text = sample.text;
        std::string names;
        for (const auto& layer : layers) {
            const Form& form = layer[random() % layer.size()];
            const bool chosen = random() % (layer.size() == 1 ? 4 : 2) == 0;
            const bool foreign = form.name == std::string("another CPU") || form.name == std::string("foreign lines");
            // A foreign line comes between the kernel's lines, not inside one that was wrapped later.
            if (chosen && !(needs_lines && form.spoils_columns) && !(foreign && is_digit(sample.name[0]))) {
                text = form.apply(text);
                names += fmt::format("'{}' ", form.name);
            }
        }
        ASSERT_EQ(summary_of(text), expected) << sample.name << " as " << names;
    }
}

TEST(Paste, EverySampleReadsTheSameInAnyCombinationOfForms) {
    for (const SampleReport& sample : all_samples()) {
        expect_same_in_any_form(sample, 100);
    }
}

void expect_shared_same_in_any_form(const std::string& folder) {
    for (const auto& file : std::filesystem::directory_iterator(shared_root() / folder)) {
        const std::string text = contents_of(file.path());
        // A log's prefixes cannot be added after a mail's encoding or quoting.
        if (file.path().extension() == ".txt" && !contains(text, "=3D") && !contains(text, "=A0") &&
            !text.starts_with('>') && !text.starts_with('|')) {
            expect_same_in_any_form({.name = file.path().stem(), .text = text}, 40);
        }
    }
}

TEST(Paste, RealReportsReadTheSameInAnyCombinationOfForms) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    expect_shared_same_in_any_form("reports");
}

TEST(Paste, RealHangsReadTheSameInAnyCombinationOfForms) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    expect_shared_same_in_any_form("hangs");
}

TEST(Paste, LinesThatATerminalCutOrAMailProgramBrokeAtAnArrowAreMended) {
    for (const SampleReport& sample : sample_reports()) {
        if (sample.name.starts_with("cycle")) {
            const std::string expected = summary_of(sample.text);
            EXPECT_EQ(summary_of(folded(prefixed("[  123.456789] ").apply(sample.text))), expected) << sample.name;
            EXPECT_EQ(summary_of(replaced(sample.text, "(&port->", "(&port-\n>")), expected) << sample.name;
        }
    }
}

TEST(Paste, Utf16IsRead) {
    const std::string text = sample_reports().front().text;
    std::string wide = "\xff\xfe";
    for (const char c : text) {
        wide += {c, '\0'};
    }
    EXPECT_EQ(summary_of(wide), summary_of(text));
}

TEST(Damage, NoMutationCrashesTheReaderOrBecomesCode) {
    const std::vector<SampleReport> samples = all_samples();
    const std::vector<std::string> poisons{"*/ evil /*", "\"); evil(\"", "\\",    "?\?/", "\n#define evil\n", "%n", "(",
                                           ")",          "/1",           "-> #0", {'\0'}};
    std::mt19937 random(1);
    for (int round = 0; round < 5000; ++round) {
        std::string text = samples[random() % samples.size()].text;
        for (unsigned edits = 1 + random() % 4; edits > 0; --edits) {
            const std::string& other = samples[random() % samples.size()].text;
            const std::size_t place = random() % (text.size() + 1);
            if (random() % 2 == 0) {
                text.insert(std::min(text.find("){", place), text.size()), poisons[random() % poisons.size()]);
            } else {
                text.replace(place, random() % 200, other, random() % other.size(), random() % 200);
            }
        }
        ASSERT_EQ(check_reading(text), "") << text;
    }
}

TEST(Damage, TimeIsLinearWhateverIsRepeated) {
    const auto seconds_for = [](Text unit, std::size_t bytes) {
        std::string text;
        while (text.size() < bytes) {
            text += unit;
        }
        const std::clock_t start = std::clock();
        check_reading(text);
        return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    };
    for (const char* unit : {"(",
                             "[",
                             " ",
                             "a",
                             "a.",
                             "a-",
                             "){+.+.}",
                             "lock( ",
                             "kernel: ",
                             "a kernel:x ",
                             "> ",
                             "CPU0 CPU1\n",
                             "(a-\n",
                             "-> #1 ",
                             "=\n",
                             "[1.0]",
                             "\r",
                             "task ",
                             "task:",
                             "D 0 ",
                             "a()            b()\n",
                             "!WQ_MEM_RECLAIM ",
                             "schedule+0x1\nf+0x1\n"}) {
        // A quadratic reader would take 16 times as long.
        EXPECT_LT(seconds_for(unit, 400'000), 8 * seconds_for(unit, 100'000) + 0.05) << unit;
    }
}

}  // namespace
}  // namespace verbsim::test
