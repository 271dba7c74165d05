// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/setup/profile_file.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "core/base/text.hpp"
#include "sim/setup/profile_keys.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

using drivers::Profile;
using sim::load_profile;
using sim::profile_text;
using testing::HasSubstr;

Profile profile_of(const std::string& text) {
    TemporaryFolder folder;
    return load_profile(folder.write("mine.toml", text));
}

std::string refusal(const std::function<void()>& load) {
    try {
        load();
    } catch (const InputError& error) {
        return error.what();
    }
    return "accepted";
}

std::string error_in(const std::string& text) {
    return refusal([&] { profile_of(text); });
}

TEST(Profile, TheBuiltInOnesLoadAndAllDiffer) {
    std::vector<std::string> names;
    std::set<std::string> texts;
    for (const Profile& profile : sim::builtin_profiles()) {
        names.push_back(profile.name);
        EXPECT_TRUE(texts.insert(profile_text(profile)).second) << profile.name;
        EXPECT_EQ(profile_text(profile_of(profile_text(profile))), profile_text(profile));
    }
    EXPECT_EQ(sim::join(names, " "), "roce iwarp hns-like mlx4-like rxe-like siw-like strict ud-only");
    EXPECT_EQ(profile_text(load_profile("roce")), profile_text({}));
    EXPECT_EQ(load_profile("hns-like").quirks.cur_state, drivers::CurState::compare);
    EXPECT_EQ(load_profile("mlx4-like").quirks.bad_opcode, drivers::BadOpcode::complete_in_error);
    EXPECT_EQ(load_profile("mlx4-like").quirks.send_byte_len, drivers::Undefined::untouched);
    EXPECT_EQ(load_profile("rxe-like").quirks.send_byte_len, drivers::Undefined::fill);
    EXPECT_EQ(load_profile("strict").quirks.send_byte_len, drivers::Undefined::poison);
    EXPECT_EQ(load_profile("siw-like").transport, drivers::Transport::iwarp);
}

TEST(Profile, EveryFieldHasOneKeyAndEveryKeyIsInTheManual) {
    const std::string manual = contents_of(source_root() / "docs/devices.md");
    drivers::Traits traits;
    std::set<const void*> places;
    std::size_t bytes = 0;
    for (const sim::ProfileKey& key : sim::profile_keys(traits)) {
        EXPECT_THAT(manual, HasSubstr(fmt::format("`{}`", key.name)));
        const auto* number = std::get_if<sim::ProfileKey::Number>(&key.place);
        const auto* choice = std::get_if<sim::ProfileKey::Choice>(&key.place);
        const void* place = number != nullptr   ? static_cast<void*>(number->value)
                            : choice != nullptr ? static_cast<void*>(choice->value)
                                                : std::get<bool*>(key.place);
        EXPECT_TRUE(places.insert(place).second) << key.name;
        bytes += key.table.empty() ? 0 : number != nullptr ? sizeof(std::uint32_t) : 1;
    }
    EXPECT_EQ(bytes, sizeof(traits.capabilities) + sizeof(traits.limits) + sizeof(traits.quirks));
}

TEST(Profile, TheLimitsOfRxeAndSiwAreTheRecordedOnes) {
    VERBSIM_SKIP_WITHOUT_SHARED();
    for (const std::string driver : {"rxe", "siw"}) {
        const std::string recorded = contents_of(shared_root() / "reference" / ("devinfo-" + driver + ".txt"));
        Profile profile = load_profile(driver + "-like");
        int compared = 0;
        for (const sim::ProfileKey& key : sim::profile_keys(profile)) {
            const std::size_t label = recorded.find(fmt::format("\t{}:", key.name));
            if (key.table == "limits" && label != std::string::npos) {
                ++compared;
                EXPECT_EQ(*std::get<sim::ProfileKey::Number>(key.place).value,
                          std::stoul(recorded.substr(label + key.name.size() + 2), nullptr, 0))
                    << driver << " " << key.name;
            }
        }
        EXPECT_EQ(compared, 22);
    }
}

TEST(Profile, OneStartsFromAnotherBesideIt) {
    TemporaryFolder folder;
    folder.write("lab/small.toml", "version = 1\nbase = 'rxe-like'\nknown_failures = ['a']\nlimits.max_qp = 4\n");
    const Profile profile =
        load_profile(folder.write("lab/tiny.toml", "version = 1\nbase = 'small.toml'\n[limits]\nmax_cq = 2\n"));
    EXPECT_EQ(profile.name, "tiny");
    EXPECT_EQ(profile.limits.max_cq, 2);
    EXPECT_EQ(profile.limits.max_qp, 4);
    EXPECT_TRUE(profile.quirks.no_sqe_state);
    EXPECT_EQ(profile.known_failures, std::vector<std::string>{"a"});
    EXPECT_TRUE(profile_of("version = 1\nbase = 'rxe-like'\nknown_failures = []").known_failures.empty());
}

TEST(Profile, BasesMayNotLoopOrNestWithoutEnd) {
    TemporaryFolder folder;
    folder.write("b", "version = 1\n\nbase = 'a'");
    EXPECT_THAT(refusal([&] { load_profile(folder.write("a", "version = 1\nbase = './b'")); }),
                HasSubstr("b:3: with the base 'a', a profile would start from itself"));
    folder.write("0", "version = 1");
    for (int level = 1; level <= 9; ++level) {
        const auto file = folder.write(std::to_string(level), fmt::format("version = 1\nbase = '{}'", level - 1));
        EXPECT_THAT(refusal([&] { load_profile(file); }), HasSubstr(level <= 8 ? "accepted" : "nest deeper than 8"));
    }
}

TEST(Profile, AMarkAndWindowsLineEndsChangeNothing) {
    EXPECT_EQ(profile_of("\xef\xbb\xbfversion = 1\r\n[limits] # c\r\nmax_qp = 9\r\n").limits.max_qp, 9);
    EXPECT_THAT(error_in("\xef\xbb\xbfversion = 1\r\n\r\nx = 9\r\n"), HasSubstr("mine.toml:3: "));
}

TEST(Profile, AnErrorNamesItsLineAndCause) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"[limits]\nmax_qps = 1", "3: there is no key 'max_qps' in [limits]; did you mean max_qp?"},
        {"[quirk]", "2: there is no key 'quirk' above the first table; did you mean quirks?"},
        {"[quirks]\nud = true", "3: there is no key 'ud' in [quirks]; it belongs in [capabilities]"},
        {"[limits]\nbase = 'roce'", "3: there is no key 'base' in [limits]; it belongs above the first table"},
        {"zebra = 1\naardvark = 1", "2: there is no key 'zebra'"},
        {"limits = 3", "2: limits takes a table, written [limits], not 3"},
        {"capabilities.ud = 'no'", "2: ud takes true or false, not \"no\""},
        {"limits.max_qp = 0", "2: max_qp takes a whole number from 1 to 16777215, not 0"},
        {"limits.max_qp = 1.0", "2: max_qp takes a whole number"},
        {"limits.max_msg_sz = 0x100000000", "2: max_msg_sz takes a whole number"},
        {"limits.max_mtu = 1500", "2: max_mtu takes a power of two from 256 to 4096, not 1500"},
        {"quirks.cur_state = 'belive'", "2: cur_state takes one of \"believe\", \"compare\", not \"belive\"; did you"},
        {"known_failures = [\n'a',\n7]", "4: an entry of known_failures takes text in quotes, not 7"},
        {"base = 'rxe'", "2: the base 'rxe' is neither a file nor a built-in profile"},
        {"base = \"a\\u0000b\"", "2: base takes one line of plain text"},
        {"transport = 'iwarp'", "2: an iWARP device has no uc or ud"},
        {"port_mapping = true", "2: only an iWARP device has port_mapping"},
        {"base = 'ud-only'\ncapabilities.ud = false", "3: a device needs at least one of rc, uc and ud"},
        {"limits.gid_tbl_len = 1", "2: a RoCE device needs a gid_tbl_len of at least 2"},
        {"version = 1", "2: this is not valid TOML"},
        {"summary = 'open", "2: this is not valid TOML"},
        {"a = " + std::string(20'000, '['), "2: this is not valid TOML"},
        {sim::join(std::vector<std::string>(20'000, "a"), ".") + " = 1", "1: it may nest too deeply"},
    };
    for (const auto& [text, message] : cases) {
        EXPECT_THAT(error_in("version = 1\n" + text), HasSubstr("mine.toml:" + message));
    }
    EXPECT_THAT(error_in(""), HasSubstr(":1: a profile needs `version = 1`"));
    EXPECT_THAT(error_in("version = '1'"), HasSubstr(":1: version takes the number 1, not \"1\""));
    EXPECT_THAT(error_in("novelty = 1\nversion = 2"), HasSubstr(":2: this profile is of version 2, which is later"));
    EXPECT_THAT(error_in({"\xff\xfev\0e\0r\0s\0i\0o\0n\0=\0"
                          "2\0",
                          20}),
                HasSubstr("is of version 2"));
    EXPECT_THAT(error_in(std::string(70'000, '\n')), HasSubstr("too large"));
    EXPECT_THAT(refusal([] { load_profile("mlx4"); }), HasSubstr("did you mean mlx4-like?"));
}

}  // namespace
}  // namespace verbsim::test
