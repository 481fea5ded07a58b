#include "agent/programs/native_program.hpp"

#include <gridfold/batch.hpp>

#include "agent/columns/calendar.hpp"
#include "agent/engine/batch_stream.hpp"
#include "agent/engine/columns.hpp"
#include "agent/programs/admission.hpp"
#include "schema/text.hpp"

namespace gridfold::programs {
namespace {

static_assert(static_cast<int>(job::Type::text) == static_cast<int>(Type::text), "types cross the pipe as numbers");

constexpr std::uint32_t kMaxFrameBytes = 1'000'000;  // Many times what job.hpp gathers; it bounds a single row.

std::vector<job::Type> job_types(std::span<const Type> types) {
  std::vector<job::Type> converted;
  for (const Type type : types) converted.push_back(static_cast<job::Type>(type));
  return converted;
}

std::string frame_of(const Batch& rows) {
  job::Batch batch(job_types(engine::types_of(rows)));
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    const Column& from = rows.columns[i];
    job::Column& to = batch.columns[i];
    for (std::size_t row = 0; row < from.size(); ++row) {
      const bool valid = !from.is_null(row);
      to.valid.push_back(valid);
      if (from.type == Type::text) {
        to.texts.emplace_back(valid ? from.text(row) : std::string_view());
      } else if (from.type == Type::real) {
        to.reals.push_back(valid ? from.reals[row] : 0);
      } else {
        to.integers.push_back(valid ? from.integers[row] : 0);
      }
    }
  }
  return job::frame::encode(batch);
}

bool is_timestamp(std::int64_t value) {
  static const std::int64_t first = *midnight_of(kFirstYear, 1, 1);
  static const std::int64_t end = *midnight_of(kLastYear, 12, 31) + kNanosPerDay;
  return value >= first && value < end;
}

Result<> append_checked(Column& to, const job::Column& from, std::size_t row) {
  if (from.is_null(row)) {
    append_null(to);
  } else if (to.type == Type::text) {
    append(to, from.texts[row]);
  } else if (to.type == Type::real) {
    append(to, from.reals[row]);
  } else if (to.type == Type::timestamp && !is_timestamp(from.integers[row])) {
    return fail(Errc::corrupt, "a timestamp outside the years {} to {}", kFirstYear, kLastYear);
  } else {
    append(to, to.type == Type::boolean ? std::int64_t{from.integers[row] != 0} : from.integers[row]);
  }
  return {};
}

Result<> give_rows(const job::Batch& from, std::span<const Type> types, const BatchSink& sink) {
  for (std::size_t begin = 0; begin < from.rows(); begin += engine::kBatchRows) {
    Batch rows = engine::empty_batch(types);
    const std::size_t end = std::min<std::size_t>(from.rows(), begin + engine::kBatchRows);
    for (std::size_t i = 0; i < types.size(); ++i) {
      for (std::size_t row = begin; row < end; ++row) GRIDFOLD_TRY(append_checked(rows.columns[i], from[i], row));
    }
    GRIDFOLD_TRY(sink(rows));
  }
  return {};
}

}  // namespace

Program native_program(const wire::ProgramPlanT& plan) { return {"program", plan.mapper, plan}; }

std::vector<Type> field_types(const std::vector<wire::ProgramFieldT>& fields) {
  std::vector<Type> types;
  for (const wire::ProgramFieldT& field : fields) types.push_back(static_cast<Type>(field.type));
  return types;
}

Result<> take_frames(std::string& bytes, std::span<const Type> types, const BatchSink& sink) {
  std::string_view rest = bytes;
  for (std::string_view body = rest; const auto size = job::frame::get_size(body); body = rest) {
    if (*size > kMaxFrameBytes) {
      return fail(Errc::corrupt, "something other than rows, or a row of more than {}", format_bytes(kMaxFrameBytes));
    }
    if (*size > body.size()) break;
    const std::optional<job::Batch> batch = job::frame::decode(body.substr(0, *size), job_types(types));
    if (!batch) return fail(Errc::corrupt, "something other than rows of the columns that it declared");
    GRIDFOLD_TRY(give_rows(*batch, types, sink));
    rest = body.substr(*size);
  }
  bytes.erase(0, bytes.size() - rest.size());
  return {};
}

Result<> run_native(ProgramHost& host, const wire::ProgramPlanT& plan, const NativeStep& step,
                    const Checkpoint& go_on) {
  const auto misfit = [&](std::string_view what) {
    return fail(Errc::corrupt,
                "in its {} step, the program {} wrote {}; it must be built with gridfold/job.hpp, and print only to "
                "standard error",
                step.name, plan.mapper[0], what);
  };
  std::string unread;
  const auto take = [&](std::string_view bytes) -> Result<> {
    Result<> taken = take_frames(unread.append(bytes), step.output_types, step.output);
    if (!taken && taken.error().code == Errc::corrupt) return misfit(taken.error().message);
    return taken;
  };
  Program program = native_program(plan);
  program.variables = {fmt::format("GRIDFOLD_STEP={}", step.name)};
  GRIDFOLD_ASSIGN(const auto run, start_program(host, program, take, go_on));
  GRIDFOLD_TRY(step.input([&](const Batch& rows) { return run->write(frame_of(rows)); }));
  GRIDFOLD_TRY(run->finish());
  if (!unread.empty()) return misfit("bytes that are no whole batch");
  return {};
}

}  // namespace gridfold::programs
