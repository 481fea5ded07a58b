#include "agent/node/standing/ledger.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "agent/ingest/names.hpp"
#include "agent/node/standing/period_rows.hpp"

namespace gridfold::standing {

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
  const std::array numbers{job.window_of(row.period).end,
                           as_signed(missing.empty() ? 1 : 0),
                           as_signed(row.rows),
                           as_signed(row.basis.input.readings),
                           as_signed(row.basis.input.hash),
                           row.serial,
                           job.settings.recipe};
  Batch batch;
  std::size_t next = 0;
  for (const Field& field : table.values) {
    Column& column = batch.columns.emplace_back(Column{.type = field.type});
    field.type == Type::text ? append(column, fmt::format("{}", fmt::join(missing, ",")))
                             : append(column, numbers.at(next++));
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
  const JobRequest like{.partial = true};
  JobScope scope;
  GRIDFOLD_ASSIGN(std::vector<Claim> claims, scope.claims_in(job.ledger(), like, run));
  for (Claim& claim : claims) {
    claim.first = job.cadence.period_at(claim.first);
    claim.end = job.cadence.period_at(claim.end);
  }
  Ledger ledger{Claims(std::move(claims))};
  const auto add = [&](const Batch& batch, std::size_t row) {
    const std::vector<Column>& got = batch.columns;
    Basis& basis = ledger.bases[job.cadence.period_at(got[0].integers[row])];
    basis.input = {static_cast<std::uint64_t>(got[1].integers[row]), static_cast<std::uint64_t>(got[2].integers[row])};
    if (got[3].is_null(row) || got[3].text(row).empty()) return;
    for (const std::string_view name : split_at(got[3].text(row), ',')) basis.missing.emplace(name);
  };
  GRIDFOLD_TRY(scope.ask(
      fmt::format(
          "SELECT ts, readings::BIGINT, digest::BIGINT, missing::VARCHAR FROM {} WHERE NOT complete OR ts >= '{}'",
          quoted_name(job.ledger()), timestamp_text(job.cadence.start_of(outlook.watched))),
      like, run, add));
  for (const MissingNode& node : scope.missing()) {
    const bool may_host = job.names_host(node.name) || std::ranges::count(roll.operators, node.name) > 0;
    if (node.keeper.empty() && may_host) ledger.unread.insert(node.name);
  }
  return ledger;
}

}  // namespace gridfold::standing
