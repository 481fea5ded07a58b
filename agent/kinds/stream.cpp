// `stream`: a user's mapper, combiner and reducer, by the protocol of Hadoop Streaming.
#include "agent/kinds/program_plan.hpp"
#include "agent/programs/command_words.hpp"
#include "agent/programs/line_program.hpp"
#include "agent/programs/program_file.hpp"
#include "agent/programs/program_fold.hpp"
#include "agent/programs/stream_mapper.hpp"

namespace gridfold {
namespace {

using programs::StreamRole;

constexpr std::array kStreamOptions{
    KindOption{"mapper", "COMMAND", "Turns the table's lines into KEY<tab>VALUE lines"},
    KindOption{"combiner", "COMMAND", "Shrinks the mapper's lines before they travel"},
    KindOption{"reducer", "COMMAND", "Gets the lines sorted by key, and writes the result"},
    KindOption{"reducers", "N", "Part the keys among N reducers; 0 keeps the mapper's lines in order"},
    KindOption{"columns", "LIST", "What each line holds, as after SELECT; by default the text, or all columns"},
    KindOption{"mix-files", "", "Start no new mapper for each file of a text table"},
    kWhereOption,
    kFileOption,
    kEnvironmentOption,
    kSilenceOption};

// Starting a sandbox and an interpreter costs some 20 ms, which is a few hundredths of a task this large. As lines,
// readings take many times their stored size, so their number is bounded too.
constexpr TaskGrain kStreamGrain{.least_bytes = 2 * kMegabyte, .most_rows = 300'000};

Result<> admit_role(ProgramHost& host, const wire::ProgramPlanT& plan, StreamRole role) {
  const programs::Program program = programs::stream_program(plan, {role});
  return program.words.empty() ? Result<>() : programs::admit(host, program);
}

class StreamStage final : public Stage {
 public:
  explicit StreamStage(programs::ProgramJob job) : job_(std::move(job)) {}

  [[nodiscard]] const Scan& scan() const override { return job_.scan; }
  [[nodiscard]] const std::vector<Field>& result_fields() const override { return fields_; }
  [[nodiscard]] PartialShape partial_shape() const override {
    return {{programs::kShuffleTypes.begin(), programs::kShuffleTypes.end()}, 1};
  }
  [[nodiscard]] TaskGrain grain() const override { return kStreamGrain; }
  [[nodiscard]] Result<> check_can_map() const override {
    GRIDFOLD_TRY(admit_role(job_.host, job_.plan, StreamRole::mapper));
    return admit_role(job_.host, job_.plan, StreamRole::combiner);
  }
  [[nodiscard]] std::unique_ptr<Fold> make_fold(MemoryBudget& budget) const override {
    return programs::make_stream_fold(job_, budget);
  }

 private:
  programs::ProgramJob job_;
  std::vector<Field> fields_{{"key", Type::text}, {"value", Type::text}};
};

Result<> read_commands(const GivenOptions& options, wire::ProgramPlanT& plan) {
  const bool no_reducer = options.text("reducer") == "NONE";  // Hadoop's word.
  GRIDFOLD_ASSIGN(plan.mapper, programs::command_words(options.text("mapper")));
  GRIDFOLD_ASSIGN(plan.combiner, programs::command_words(options.text("combiner")));
  GRIDFOLD_ASSIGN(plan.reducer, programs::command_words(no_reducer ? "" : options.text("reducer")));
  GRIDFOLD_ASSIGN(const std::uint64_t reducers, options.whole("reducers", 1, 0, programs::kMaxReducers));
  plan.reducers = no_reducer ? 0 : static_cast<std::uint32_t>(reducers);
  if (plan.mapper.empty()) return fail(Errc::usage, "stream needs --mapper COMMAND");
  if (plan.reducers == 0 && !(plan.combiner.empty() && plan.reducer.empty())) {
    return fail(Errc::usage, "a job with no reducers takes neither --reducer nor --combiner");
  }
  return {};
}

Result<Planned> plan_stream(const PlanRequest& request) {
  GRIDFOLD_ASSIGN(wire::ProgramPlanT plan, begin_program_plan(request));
  GRIDFOLD_TRY(read_commands(request.options, plan));
  GRIDFOLD_ASSIGN(const TableSchema* table, program_table(request, "gridfold run stream TABLE --mapper 'map.py -v'"));
  programs::note_versions(*request.programs, plan);
  GRIDFOLD_TRY(admit_role(*request.programs, plan, StreamRole::reducer));
  plan.of_text = table->kind == TableKind::text;
  plan.verbatim = plan.of_text && request.options.all("columns").empty();
  plan.mix_files = request.options.flag("mix-files");
  std::string columns = request.options.text("columns", plan.of_text ? kLineColumn : "*");
  if (plan.of_text) columns = fmt::format("{}, {}, {}", kFileColumn, kLineNumberColumn, columns);
  return end_program_plan(request, std::move(plan), *table, columns);
}

Result<std::unique_ptr<const Stage>> load_stream(ByteView bytes, ProgramHost& host) {
  GRIDFOLD_ASSIGN(auto job, programs::ProgramJob::load(bytes, host));
  const wire::ProgramPlanT& plan = job.plan;
  const std::vector<Type>& types = job.input_types;
  const bool has_origin =
      types.size() > programs::kTextOriginColumns && types[0] == Type::text && types[1] == Type::integer;
  if ((plan.of_text && !has_origin) || (plan.verbatim && types.back() != Type::text) ||
      plan.reducers > programs::kMaxReducers || (plan.reducers == 0 && !plan.reducer.empty())) {
    return fail(Errc::corrupt, "a streaming job's plan is damaged");
  }
  return std::make_unique<StreamStage>(std::move(job));
}

}  // namespace

const JobKind kStreamKind{.name = "stream",
                          .plan = plan_stream,
                          .summary = "Your own mapper and reducer, as in Hadoop Streaming; prints --format text",
                          .options = kStreamOptions,
                          .format = "text",
                          .load_with_programs = load_stream};

}  // namespace gridfold
