// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The values and layouts that a process shares with a driver, against those of a kernel tree.
#include <gtest/gtest.h>

#include <cctype>
#include <cstdlib>
#include <set>

#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

/// The same constant, as a module of ours and as the tree's UAPI headers spell it.
struct SharedConstant {
    std::string ours;
    std::string theirs;
};

std::set<std::string> names_in(const std::string& header, std::string_view prefix) {
    const std::string text = contents_of(source_root() / header);
    std::set<std::string> names;
    for (std::size_t start = text.find(prefix); start != std::string::npos; start = text.find(prefix, start + 1)) {
        names.insert(text.substr(start, text.find_first_of(" ,\n", start) - start));
    }
    return names;
}

std::vector<SharedConstant> shared_constants() {
    std::vector<SharedConstant> all;
    for (const char* header : {"core/abi/rdma/user_ioctl_verbs.h", "core/rdma/include/rdma/ib_user_verbs.h",
                               "core/abi/rdma/mr.h", "core/abi/rdma/device_attr.h"}) {
        for (const char* prefix : {"IB_UVERBS_", "IB_USER_VERBS_", "RDMA_DRIVER_"}) {
            for (const std::string& name : names_in(header, prefix)) {
                all.push_back({name, name});
            }
        }
    }
    // The kernel's own values that go to a process as they are, and that Linux 6.1's headers lack.
    for (const std::string name :
         {"WR_FLUSH", "WR_ATOMIC_WRITE", "WC_FLUSH", "WC_ATOMIC_WRITE", "ACCESS_FLUSH_GLOBAL",
          "ACCESS_FLUSH_PERSISTENT", "DEVICE_FLUSH_GLOBAL", "DEVICE_FLUSH_PERSISTENT", "DEVICE_ATOMIC_WRITE"}) {
        all.push_back({"IB_" + name, "IB_UVERBS_" + name});
    }
    for (const char* name : {"IB_FLUSH_GLOBAL", "IB_FLUSH_PERSISTENT", "IB_FLUSH_RANGE", "IB_FLUSH_MR"}) {
        all.push_back({name, name});
    }
    const std::pair<std::string, std::string_view> structures[] = {
        {"struct ib_uverbs_wc",
         "wr_id status opcode vendor_err byte_len ex qp_num src_qp wc_flags pkey_index slid sl dlid_path_bits "
         "port_num"},
        {"struct ib_uverbs_sge", "addr length lkey"},
        {"struct ib_uverbs_qp_cap", "max_send_wr max_recv_wr max_send_sge max_recv_sge max_inline_data"},
        {"struct ib_uverbs_gid_entry", "gid gid_index port_num gid_type netdev_ifindex"}};
    for (const auto& [type, members] : structures) {
        all.push_back({"sizeof(" + type + ")", "sizeof(" + type + ")"});
        for (const std::string_view member : sim::split(members, ' ')) {
            const std::string offset = "__builtin_offsetof(" + type + ", " + std::string(member) + ")";
            all.push_back({offset, offset});
        }
    }
    return all;
}

/// Has the compiler work out each constant, and reads them from its assembly.
std::vector<std::string> evaluate(const std::string& header, const std::vector<SharedConstant>& constants,
                                  std::string SharedConstant::*spelling, std::vector<std::string> command) {
    std::string source = "#include <" + header + ">\nlong long values[] = {\n";
    for (const SharedConstant& constant : constants) {
        source += constant.*spelling + ",\n";
    }
    command.insert(command.end(), {"-w", "-S", "-xc", "-o", "-", "-"});
    const Outcome outcome = run_program(command, {.input = source + "1};\n"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    std::vector<std::string> values;
    const std::size_t label = outcome.out.find("\nvalues:\n");
    const std::string_view data = label != std::string::npos ? std::string_view(outcome.out).substr(label + 9) : "";
    for (const std::string_view line : sim::split(data, '\n')) {
        if (!line.starts_with("\t.quad\t")) {
            break;
        }
        values.emplace_back(line);
    }
    return values;
}

TEST(UserHeaders, MatchTheKernels) {
    VERBSIM_SKIP_WITHOUT_LINUX();
    const std::vector<SharedConstant> constants = shared_constants();
    const std::filesystem::path include = source_root() / "core/include";
    const auto ours = evaluate("rdma/ib_verbs.h", constants, &SharedConstant::ours,
                               {"gcc", "-nostdinc", "-D__KERNEL__", "-DKBUILD_MODNAME=\"test\"", "-I", include, "-I",
                                source_root() / "core/rdma/include", "-include", include / "linux/kconfig.h"});
    // Only the tree's rdma folder: the rest of its UAPI headers need a build.
    TemporaryFolder folder;
    std::filesystem::create_directory_symlink(linux_tree() / "include/uapi/rdma", folder.path() / "rdma");
    const auto theirs =
        evaluate("rdma/ib_user_ioctl_verbs.h", constants, &SharedConstant::theirs, {"gcc", "-I", folder.path()});
    ASSERT_EQ(ours.size(), constants.size() + 1);
    ASSERT_EQ(theirs.size(), ours.size());
    for (std::size_t index = 0; index < constants.size(); ++index) {
        EXPECT_EQ(ours[index], theirs[index]) << constants[index].ours;
    }
}

}  // namespace
}  // namespace verbsim::test
