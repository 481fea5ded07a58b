// `native`: a user's job in C++, built against gridfold/job.hpp. The program itself says which columns it takes and
// gives.
#include <algorithm>

#include "agent/kinds/program_plan.hpp"
#include "agent/programs/admission.hpp"
#include "agent/programs/command_words.hpp"
#include "agent/programs/native_program.hpp"
#include "agent/programs/program_file.hpp"
#include "agent/programs/program_fold.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::array kNativeOptions{KindOption{"program", "COMMAND", "The job's executable, and any arguments"},
                                    kWhereOption, kFileOption, kEnvironmentOption, kSilenceOption};

using FieldList = std::vector<wire::ProgramFieldT>;

class NativeStage final : public Stage {
 public:
  explicit NativeStage(programs::ProgramJob job) : job_(std::move(job)) {
    for (const wire::ProgramFieldT& field : job_.plan.result) {
      fields_.push_back({field.name, static_cast<Type>(field.type)});
    }
  }

  [[nodiscard]] const Scan& scan() const override { return job_.scan; }
  [[nodiscard]] const std::vector<Field>& result_fields() const override { return fields_; }
  [[nodiscard]] PartialShape partial_shape() const override { return {programs::field_types(job_.plan.partial)}; }
  [[nodiscard]] Result<> check_can_map() const override {
    return programs::admit(job_.host, programs::native_program(job_.plan));
  }
  [[nodiscard]] std::unique_ptr<Fold> make_fold(MemoryBudget& budget) const override {
    return programs::make_native_fold(job_, budget);
  }

 private:
  programs::ProgramJob job_;
  std::vector<Field> fields_;
};

bool is_sound(const FieldList& fields) {
  return !fields.empty() && fields.size() <= kMaxColumns && std::ranges::all_of(fields, [](const auto& field) {
    return field.type <= raw(Type::text) && !field.name.empty();
  });
}

// Fills in the plan's own lists, and gives that of the input.
Result<FieldList> ask_for_columns(const PlanRequest& request, wire::ProgramPlanT& plan) {
  const auto misfit = [&] {
    return fail(Errc::bad_input,
                "the program {} does not name from 1 to {} columns each for its input, its key and values, and its "
                "result; it must be built with gridfold/job.hpp",
                plan.mapper[0], kMaxColumns);
  };
  FieldList input;
  const auto take = [&](const Batch& rows) -> Result<> {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      if (rows.columns[0].is_null(row) || rows.columns[1].is_null(row)) return misfit();
      const std::string_view list = rows.columns[0].text(row);
      FieldList& fields = list == "input" ? input : list == "result" ? plan.result : plan.partial;
      if (fields.size() == kMaxColumns || rows.columns[1].text(row).size() > kMaxNameBytes) return misfit();
      fields.push_back({.name = std::string(rows.columns[1].text(row)),
                        .type = static_cast<std::uint8_t>(rows.columns[2].integers[row])});
    }
    return {};
  };
  const auto nothing = [](const BatchSink&) { return Result<>(); };
  const programs::NativeStep step{"describe", nothing, {Type::text, Type::text, Type::integer}, take};
  GRIDFOLD_TRY(programs::run_native(*request.programs, plan, step, request.go_on));
  if (!is_sound(input) || !is_sound(plan.partial) || !is_sound(plan.result)) return misfit();
  return input;
}

// An input is an expression, unless it is a column's name, which may be a reserved word or have spaces.
std::string input_as_sql(const TableSchema& table, const std::string& input) {
  const auto is_among = [&](const std::vector<Field>& fields) {
    return std::ranges::count(fields, input, &Field::name) > 0;
  };
  if (!is_among(table.key) && !is_among(table.values)) return input;
  std::string name = "\"";
  for (const char letter : input) name.append(letter == '"' ? 2 : 1, letter);
  return name + '"';
}

Result<Planned> plan_native(const PlanRequest& request) {
  GRIDFOLD_ASSIGN(wire::ProgramPlanT plan, begin_program_plan(request));
  GRIDFOLD_ASSIGN(plan.mapper, programs::command_words(request.options.text("program")));
  if (plan.mapper.empty()) return fail(Errc::usage, "native needs --program COMMAND");
  GRIDFOLD_ASSIGN(const TableSchema* table, program_table(request, "gridfold run native TABLE --program 'peaks 3'"));
  programs::note_versions(*request.programs, plan);
  GRIDFOLD_ASSIGN(const FieldList input, ask_for_columns(request, plan));
  std::string columns;
  for (const wire::ProgramFieldT& field : input) {
    const auto type = static_cast<Type>(field.type);
    columns += fmt::format("{}CAST({} AS {})", columns.empty() ? "" : ", ", input_as_sql(*table, field.name),
                           type == Type::timestamp ? "TIMESTAMPTZ" : sql_name(type));
  }
  return end_program_plan(request, std::move(plan), *table, columns);
}

Result<std::unique_ptr<const Stage>> load_native(ByteView bytes, ProgramHost& host) {
  GRIDFOLD_ASSIGN(auto job, programs::ProgramJob::load(bytes, host));
  if (!is_sound(job.plan.partial) || !is_sound(job.plan.result)) {
    return fail(Errc::corrupt, "a C++ job's plan is damaged");
  }
  return std::make_unique<NativeStage>(std::move(job));
}

}  // namespace

const JobKind kNativeKind{.name = "native",
                          .plan = plan_native,
                          .summary = "Your own job in C++",
                          .options = kNativeOptions,
                          .load_with_programs = load_native};

}  // namespace gridfold
