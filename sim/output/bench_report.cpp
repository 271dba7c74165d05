// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/bench_report.hpp"

#include <fmt/core.h>

#include "sim/output/bench_results.hpp"
#include "sim/output/text_report.hpp"

namespace verbsim::sim {
namespace {

/// About three digits, and a unit to suit.
std::string scaled(double value, std::initializer_list<const char*> units) {
    const auto* unit = units.begin();
    for (; value >= 999.5 && unit + 1 != units.end(); ++unit) {
        value /= 1000;
    }
    const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return fmt::format("{:.{}f}{}", value, decimals, *unit);
}

std::string duration_text(std::uint64_t nanoseconds) {
    return scaled(static_cast<double>(nanoseconds), {" ns", " us", " ms", " s "});
}

std::string count_text(std::uint64_t count) {
    return scaled(static_cast<double>(count), {"  ", " k", " M", " G"});
}

/// Half the distance from `low` to `high`, as a share of `middle`.
std::string spread_text(std::uint64_t low, std::uint64_t middle, std::uint64_t high) {
    return fmt::format("{}%", 50 * (high - low) / std::max<std::uint64_t>(middle, 1));
}

void write_traffic(Page& page, const std::vector<BenchResults::Row>& rows) {
    constexpr const char* columns = "{:<16}{:>6}{:>10}{:>5}{:>10}{:>12}{:>5}{:>12}";
    page.line(0, fmt::format(columns, "Traffic", "bytes", "latency", "+/-", "99%", "messages/s", "+/-", "bandwidth"),
              Ink::strong);
    for (const BenchResults::Row& row : rows) {
        const auto bandwidth = static_cast<double>(row.per_second * row.bytes);
        page.line(0, fmt::format(columns, row.benchmark, row.bytes, duration_text(row.median_ns),
                                 spread_text(row.p25_ns, row.median_ns, row.p75_ns), duration_text(row.p99_ns),
                                 count_text(row.per_second),
                                 spread_text(row.least_per_second, row.per_second, row.most_per_second),
                                 scaled(bandwidth, {"  B/s", " kB/s", " MB/s", " GB/s"})));
    }
    page.gap();
}

void write_control(Page& page, const std::vector<BenchResults::Row>& rows) {
    constexpr const char* columns = "{:<23}{:>9}{:>5}{:>10}";
    page.line(0, fmt::format(columns, "Control verb", "median", "+/-", "99%"), Ink::strong);
    for (const BenchResults::Row& row : rows) {
        page.line(0, fmt::format(columns, row.verb, duration_text(row.median_ns),
                                 spread_text(row.p25_ns, row.median_ns, row.p75_ns), duration_text(row.p99_ns)));
    }
    page.gap();
}

void write_locks(Page& page, const std::vector<kernel::LockTime>& locks) {
    constexpr std::size_t most_shown = 12;
    constexpr const char* columns = "{:>7}{:>8}{:>9}{:>9}{:>9}{:>9}  {}";
    page.line(0, fmt::format("{:>7}{:>8}{:>18}{:>18}", "", "had to", "wait", "hold"), Ink::strong);
    page.line(0, fmt::format(columns, "taken", "wait", "mean", "longest", "mean", "longest", "Lock class"),
              Ink::strong);
    for (std::size_t index = 0; index < std::min(locks.size(), most_shown); ++index) {
        const kernel::LockTime& lock = locks[index];
        const bool waited = lock.contentions != 0;
        page.line(0, fmt::format(columns, count_text(lock.acquisitions), count_text(lock.contentions),
                                 waited ? duration_text(lock.wait_ns / lock.contentions) : "-",
                                 waited ? duration_text(lock.longest_wait_ns) : "-",
                                 duration_text(lock.hold_ns / lock.acquisitions), duration_text(lock.longest_hold_ns),
                                 lock.name));
    }
    if (locks.size() > most_shown) {
        page.line(0, fmt::format("These were held longest in all; --json has the other {}.", locks.size() - most_shown),
                  Ink::faint);
    }
    page.gap();
}

}  // namespace

void write_bench_report(Page& page, const Verdict& verdict, Symbols& symbols, const std::string& program) {
    const BenchResults& results = *verdict.bench;
    page.paragraph(0, fmt::format("The software cost of {} on this host, with real threads and no checks. These "
                                  "figures say nothing about an adapter.",
                                  results.driver));
    page.gap();
    if (!results.traffic.empty()) {
        write_traffic(page, results.traffic);
    }
    if (!results.control.empty()) {
        write_control(page, results.control);
    }
    if (!results.locks.empty()) {
        write_locks(page, results.locks);
    }
    for (const BenchResults::Skip& skip : results.skipped) {
        page.paragraph(0, fmt::format("Skipped {}: {}.", skip.benchmark, skip.reason), Ink::faint, 2);
    }
    page.gap();
    if (results.was_busy) {
        page.paragraph(
            0,
            fmt::format("Other programs used {:.1f} processors meanwhile, which is too busy to trust these figures.",
                        results.other_processors),
            Ink::caution);
    }
    if (verdict.interrupted) {
        page.paragraph(0, "Interrupted: the other benchmarks were not run.", Ink::caution);
    }
    write_incomplete(page, verdict);
    if (!verdict.findings.empty()) {
        page.paragraph(
            0,
            fmt::format("{} failed, so nothing further was run. `{} conform {}` runs with the checks on.",
                        results.failed.empty() ? "Loading" : results.failed, program, shell_quoted(results.driver)),
            Ink::strong);
        write_findings(page, verdict, symbols, program);
    }
}

}  // namespace verbsim::sim
