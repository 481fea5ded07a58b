#include "agent/programs/program_job.hpp"

#include <algorithm>
#include <set>

#include "agent/engine/projection.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold::programs {
namespace {

constexpr std::uint32_t kProgramAttempts = 3;  // Outlasts a stray kill, and wastes little on a fault in the program.

bool has_zero_byte(const std::string& text) { return text.find('\0') != std::string::npos; }

bool is_plain_file_name(const std::string& name) {
  return !name.empty() && name.size() <= kMaxNameBytes && name != "." && name != ".." &&
         name.find('/') == std::string::npos && !has_zero_byte(name);
}

}  // namespace

Result<ProgramJob> ProgramJob::load(ByteView bytes, ProgramHost& host) {
  GRIDFOLD_ASSIGN(auto plan, unpack<wire::ProgramPlanT>(bytes, "a program's plan"));
  GRIDFOLD_TRY(check_shipment(plan));
  GRIDFOLD_ASSIGN(engine::Plan input, engine::decode_plan(plan.input));
  if (plan.mapper.empty() || !is_row_by_row(input)) return fail(Errc::corrupt, "a program's plan is damaged");
  GRIDFOLD_ASSIGN(Zone zone, Zone::named(input.zone));
  std::vector<Type> types;
  for (const auto type : input.steps[0].output_types()) types.push_back(engine::column_type(type));
  Scan scan{input.table, input.columns, engine::scan_ranges(input)};
  return ProgramJob{host, std::move(plan), std::move(input), std::move(types), std::move(zone), std::move(scan)};
}

Result<> ProgramJob::read(const Split& split, const BatchSink& sink) const {
  GRIDFOLD_ASSIGN(const auto source, engine::SplitSource::open(split, input.columns));
  std::vector<engine::ExpressionId> outputs = std::get<engine::Selection>(input.steps[0].operation).outputs;
  outputs.resize(input_types.size());
  engine::BlockProjector projector(input.steps[0], std::move(outputs), zone);
  for (std::uint32_t first = 0; first < source.rows(); first += kBlockRows) {
    GRIDFOLD_ASSIGN(const Batch rows, projector.project(source, first));
    if (rows.rows() > 0) GRIDFOLD_TRY(sink(rows));
  }
  return {};
}

bool is_row_by_row(const engine::Plan& query) {
  const auto* selection = std::get_if<engine::Selection>(&query.steps.front().operation);
  return query.steps.size() == 1 && selection != nullptr && selection->shown > 0 && selection->offset == 0 &&
         selection->limit == engine::kNoLimit && query.lookups.empty() && !query.reference;
}

Result<> check_shipped_bytes(std::uint64_t bytes) {
  if (bytes <= kMaxShippedBytes) return {};
  return fail(Errc::usage, "a job ships at most {}; put larger files in each node's programs folder",
              format_bytes(kMaxShippedBytes));
}

Result<> check_shipment(const wire::ProgramPlanT& plan) {
  if (plan.files.size() > kMaxShippedFiles) return fail(Errc::usage, "a job ships at most {} files", kMaxShippedFiles);
  std::set<std::string_view> names;
  std::uint64_t bytes = 0;
  for (const wire::ShippedFileT& file : plan.files) {
    bytes += file.contents.size();
    if (is_plain_file_name(file.name) && names.insert(file.name).second) continue;
    return fail(Errc::usage,
                "a shipped file needs a name of its own, of up to {} bytes and with no folder; {} is not one",
                kMaxNameBytes, file.name);
  }
  for (const std::string& variable : plan.environment) {
    const std::size_t equals = variable.find('=');
    if (equals == 0 || equals == std::string::npos) return fail(Errc::usage, "--cmdenv {} is not NAME=VALUE", variable);
  }
  for (const auto* words : {&plan.mapper, &plan.combiner, &plan.reducer, &plan.environment}) {
    if (std::ranges::any_of(*words, has_zero_byte)) return fail(Errc::usage, "a command cannot hold a zero byte");
  }
  return check_shipped_bytes(bytes);
}

Result<std::uint32_t> with_attempts(const std::function<Result<>()>& attempt) {
  for (std::uint32_t failed = 0;; ++failed) {
    const Result<> outcome = attempt();
    if (outcome) return failed;
    if (outcome.error().code != Errc::bad_input || failed + 1 == kProgramAttempts) return Failure(outcome.error());
  }
}

}  // namespace gridfold::programs
