#include "agent/node/standing/ledger.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "agent/ingest/names.hpp"
#include "agent/node/standing/period_rows.hpp"
#include "schema/text.hpp"

namespace gridfold::standing {
namespace {

// Reads the rows that count, of a job's ledger and its results.
class LedgerReader {
 public:
  LedgerReader(const Job& job, const RunJob& run) : job_(job), run_(run) {}

  Result<Ledger> read(const Outlook& outlook) {
    GRIDFOLD_TRY(read_claims());
    GRIDFOLD_TRY(read_bases("ts >= " + start_of(outlook.watched)));
    if (!job_.settings.into.empty()) GRIDFOLD_TRY(find_lost(outlook.watched));
    if (outlook.watched <= outlook.first) return std::move(ledger_);
    GRIDFOLD_TRY(read_bases(fmt::format("NOT complete AND {} ORDER BY ts DESC LIMIT {}",
                                        within(outlook.first, outlook.watched), kMaxOldIncomplete)));
    if (const auto [first, end] = ledger_.uncompared(outlook); first < end)
      GRIDFOLD_TRY(read_bases(within(first, end)));
    return std::move(ledger_);
  }

  [[nodiscard]] const std::vector<MissingNode>& missing() const { return scope_.missing(); }

 private:
  [[nodiscard]] std::string start_of(PeriodNumber period) const {
    return fmt::format("'{}'", timestamp_text(job_.cadence.start_of(period)));
  }
  [[nodiscard]] std::string within(PeriodNumber first, PeriodNumber end) const {
    return fmt::format("ts >= {} AND ts < {}", start_of(first), start_of(end));
  }

  Result<> read_claims() {
    GRIDFOLD_ASSIGN(std::vector<Claim> claims, scope_.claims_in(job_.ledger(), like_, run_));
    for (Claim& claim : claims) {
      claim.first = job_.cadence.period_at(claim.first);
      claim.end = job_.cadence.period_at(claim.end);
    }
    ledger_.claims = Claims(std::move(claims));
    return {};
  }

  Result<> read_bases(const std::string& condition) {
    const auto add = [this](const Batch& batch, std::size_t row) {
      const auto number = [&](std::size_t column) {
        return static_cast<std::uint64_t>(batch.columns[column].integers[row]);
      };
      const PeriodNumber period = job_.cadence.period_at(batch.columns[0].integers[row]);
      rows_[period] = number(1);
      Basis& basis = ledger_.bases[period] = {{number(2), number(3)}};
      const Column& missing = batch.columns[4];
      if (missing.is_null(row) || missing.text(row).empty()) return;
      for (const std::string_view name : split_at(missing.text(row), ',')) basis.missing.emplace(name);
    };
    return scope_.ask(
        fmt::format(
            "SELECT ts, result_rows::BIGINT, readings::BIGINT, digest::BIGINT, missing::VARCHAR FROM {} WHERE {}",
            quoted_name(job_.ledger()), condition),
        like_, run_, add);
  }

  // The two tables are copied, restored and deleted from apart.
  Result<> find_lost(PeriodNumber first) {
    if (rows_.empty()) return {};
    std::map<PeriodNumber, std::uint64_t> found;
    const auto add = [&](const Batch& batch, std::size_t row) {
      found[job_.cadence.period_at(batch.columns[0].integers[row])] +=
          static_cast<std::uint64_t>(batch.columns[1].integers[row]);
    };
    GRIDFOLD_TRY(scope_.ask(fmt::format("SELECT ts, count(*) FROM {} WHERE ts >= {} GROUP BY ts",
                                        quoted_name(job_.settings.into), start_of(first)),
                            like_, run_, add));
    for (const auto& [period, rows] : rows_) {
      if (found[period] < rows) ledger_.lost.insert(period);
    }
    return {};
  }

  const Job& job_;
  const RunJob& run_;
  const JobRequest like_{.partial = true};
  JobScope scope_;
  Ledger ledger_;
  std::map<PeriodNumber, std::uint64_t> rows_;  // Of each result, as the ledger says.
};

}  // namespace

TableSchema ledger_table(const Job& job) {
  return {.name = job.ledger(),
          .kind = TableKind::ledger,
          .key = {{std::string(kJobColumn), Type::text}},
          .zone = job.settings.zone,
          .values = {{"period_end", Type::timestamp},
                     {"complete", Type::boolean},
                     {"missing", Type::text},
                     {"result_rows", Type::integer},
                     {"readings", Type::integer},
                     {"digest", Type::integer},
                     {"serial", Type::integer},
                     {"recipe", Type::integer}}};
}

Result<> write_ledger(Store& store, const Job& job, const LedgerRow& row) {
  const TableSchema table = ledger_table(job);
  const NodeNames& missing = row.basis.missing;
  const auto as_signed = [](std::uint64_t number) { return static_cast<std::int64_t>(number); };
  const std::map<std::string_view, std::int64_t> numbers{{"period_end", job.window_of(row.period).end},
                                                         {"complete", missing.empty() ? 1 : 0},
                                                         {"result_rows", as_signed(row.rows)},
                                                         {"readings", as_signed(row.basis.input.readings)},
                                                         {"digest", as_signed(row.basis.input.hash)},
                                                         {"serial", row.serial},
                                                         {"recipe", job.settings.recipe}};
  Batch batch;
  for (const Field& field : table.values) {
    Column& column = batch.columns.emplace_back(Column{.type = field.type});
    field.type == Type::text ? append(column, fmt::format("{}", fmt::join(missing, ",")))
                             : append(column, numbers.at(field.name));
  }
  PeriodRows rows(store, job, row.period, table, table.values);
  GRIDFOLD_TRY(rows.add(batch));
  return rows.commit();
}

Result<Ledger> read_ledger(Store& store, const Job& job, const Outlook& outlook, const wire::RollT& roll,
                           const RunJob& run) {
  for (const TableSchema& table :
       {ledger_table(job), decode_schema(job.settings.into_schema).value_or(TableSchema())}) {
    if (!table.name.empty() && !store.table(table.name)) GRIDFOLD_TRY(Writer(store).commit(table, {}));
  }
  LedgerReader reader(job, run);
  GRIDFOLD_ASSIGN(Ledger ledger, reader.read(outlook));
  for (const MissingNode& node : reader.missing()) {
    const bool may_host = job.names_host(node.name) || std::ranges::count(roll.operators, node.name) > 0;
    if (node.keeper.empty() && may_host) ledger.unread.insert(node.name);
  }
  return ledger;
}

}  // namespace gridfold::standing
