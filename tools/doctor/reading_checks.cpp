#include "tools/doctor/reading_checks.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "agent/columns/calendar.hpp"
#include "agent/columns/table.hpp"
#include "schema/text.hpp"

namespace gridfold::doctor {
namespace {

// Earlier stamps come from a clock that was never set, which starts in 1970 or, with GPS, in 1980.
constexpr std::int64_t kEarliestPlausible = 631'152'000 * kNanosPerSecond;  // 1990
constexpr std::int64_t kHour = 3600 * kNanosPerSecond;

// A series is silent once it has missed so many of its usual intervals, and at least an hour.
constexpr std::int64_t kMissedIntervals = 10;
constexpr std::size_t kSeriesNamed = 3;

// A node's series that have the same trouble.
struct SeriesTally {
  std::uint64_t count = 0;
  std::vector<std::string> examples;

  void add(std::string_view series, std::int64_t last) {
    if (++count <= kSeriesNamed) examples.push_back(fmt::format("{} since {}", series, timestamp_text(last)));
  }
};

class RowVisitor final : public ResultSink {
 public:
  using Visit = std::function<void(const std::vector<Column>& columns, std::size_t row)>;
  explicit RowVisitor(Visit visit) : visit_(std::move(visit)) {}

  Result<> begin(const ResultHeader& /*header*/) override { return {}; }
  Result<> rows(const Batch& batch) override {
    for (std::size_t row = 0; row < batch.rows(); ++row) visit_(batch.columns, row);
    return {};
  }

 private:
  Visit visit_;
};

// Names of tables and columns hold no double quote, so quoting them is enough.
class TableCheck {
 public:
  TableCheck(Service& service, JobRequest job, std::string table, std::int64_t now, Findings& found)
      : service_(service), job_(std::move(job)), table_(std::move(table)), now_(now), found_(found) {}

  Result<> run() {
    GRIDFOLD_ASSIGN(std::vector<std::string> key, key_columns());
    if (std::erase(key, kTimeColumn) == 0) return {};  // A text table.
    const std::string earliest = timestamp_text(kEarliestPlausible);
    const std::string latest = timestamp_text(now_ + kHour);
    GRIDFOLD_TRY(find_implausible(fmt::format("ts < '{}'", earliest), "long ago"));
    GRIDFOLD_TRY(find_implausible(fmt::format("ts > '{}'", latest), "in the future"));
    return find_silent(key, fmt::format("ts BETWEEN '{}' AND '{}'", earliest, latest));
  }

 private:
  Result<> ask(std::string query, RowVisitor::Visit visit) {
    job_.arguments = {std::move(query)};
    RowVisitor visitor(std::move(visit));
    GRIDFOLD_TRY(service_.run(job_, visitor, [] { return false; }));
    return {};
  }

  Result<std::vector<std::string>> key_columns() {
    std::vector<std::string> key;
    GRIDFOLD_TRY(ask(fmt::format(R"(DESCRIBE "{}")", table_), [&](const auto& columns, std::size_t row) {
      if (!columns[2].is_null(row)) key.emplace_back(columns[0].text(row));
    }));
    return key;
  }

  Result<> find_implausible(std::string_view condition, std::string_view when) {
    return ask(
        fmt::format(R"(SELECT node, count(*), min(ts), max(ts) FROM "{}" WHERE {} GROUP BY node ORDER BY node)", table_,
                    condition),
        [&](const auto& columns, std::size_t row) {
          const std::int64_t first = columns[2].integers[row];
          const std::int64_t last = columns[3].integers[row];
          found_.push_back({Severity::problem, "timestamps", std::string(columns[0].text(row)),
                            fmt::format("table {} has {} stamped {}, at {}{}; check the clock of its source", table_,
                                        counted(static_cast<std::uint64_t>(columns[1].integers[row]), "reading"), when,
                                        timestamp_text(first), first == last ? "" : " to " + timestamp_text(last))});
        });
  }

  // Series come newest first, so the first is the table's latest reading. One that moved counts where it was last.
  Result<> find_silent(std::span<const std::string> key, std::string_view condition) {
    std::string columns_of_key;
    std::string series;
    for (const std::string& column : key) {
      columns_of_key += fmt::format(R"({}"{}")", series.empty() ? "" : ", ", column);
      series += fmt::format(R"({}CAST("{}" AS VARCHAR))", series.empty() ? "" : " || '/' || ", column);
    }
    const std::string query = fmt::format(
        R"(SELECT max(ts), min(ts), count(*), arg_max(node, ts), {} FROM "{}" WHERE {} GROUP BY {} ORDER BY 1 DESC)",
        series, table_, condition, columns_of_key);

    std::optional<std::int64_t> newest;
    bool is_live = false;
    std::map<std::string, SeriesTally> silent;
    GRIDFOLD_TRY(ask(query, [&](const auto& columns, std::size_t row) {
      const std::int64_t last = columns[0].integers[row];
      const std::int64_t gaps = columns[2].integers[row] - 1;
      const std::int64_t interval = gaps > 0 ? (last - columns[1].integers[row]) / gaps : kNanosPerDay;
      const auto is_silent_at = [&](std::int64_t time) {
        return time - last > kHour && (time - last) / kMissedIntervals > interval;
      };
      if (!newest) {
        newest = last;
        is_live = !is_silent_at(now_);
      }
      if (is_silent_at(*newest)) silent[std::string(columns[3].text(row))].add(columns[4].text(row), last);
    }));

    // In an archive, a series that ends early is history.
    const Severity severity = is_live ? Severity::problem : Severity::advice;
    if (newest && !is_live) {
      found_.push_back(
          {severity, "silence", "", fmt::format("table {} has no reading after {}", table_, timestamp_text(*newest))});
    }
    for (auto& [node, tally] : silent) {
      if (tally.count > kSeriesNamed) tally.examples.push_back(format_count(tally.count - kSeriesNamed) + " more");
      found_.push_back({severity, "silence", node,
                        fmt::format("series of table {} have fallen silent: {}", table_, format_list(tally.examples))});
    }
    return {};
  }

  Service& service_;
  JobRequest job_;
  std::string table_;
  std::int64_t now_;
  Findings& found_;
};

}  // namespace

Findings check_readings(Service& service, const FleetStatus& status, JobRequest job, std::int64_t now) {
  job.kind = "sql";
  job.partial = true;
  job.local = !status.coordinator;
  std::set<std::string> tables;
  for (const NodeStatus& node : status.nodes) {
    const bool is_self = node.name == status.self;
    if (is_self && node.role == "member") job.local = true;
    if (!node.vitals || !node.up) continue;
    for (const Holding& held : node.vitals->holdings) tables.insert(held.table);
  }

  Findings found;
  if (job.local && status.nodes.size() > 1) {
    found.push_back({Severity::advice, "queries", status.self,
                     "only its own readings were checked; the rest need an operator and a coordinator"});
  }
  for (const std::string& table : tables) {
    const Result<> checked = TableCheck(service, job, table, now, found).run();
    if (checked || checked.error().code == Errc::unknown_name) continue;  // It is elsewhere, or has been dropped.
    found.push_back(
        {Severity::problem, "queries", "", fmt::format("table {} cannot be read: {}", table, checked.error().message)});
  }
  return found;
}

}  // namespace gridfold::doctor
