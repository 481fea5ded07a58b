#include "agent/programs/line_program.hpp"

#include "schema/text.hpp"

namespace gridfold::programs {
namespace {

constexpr std::size_t kWriteBytes = 128 << 10;

// Scripts read these by the names of Hadoop 2 and later, or by those of Hadoop 1.
void add_variable(Program& program, std::string_view name, std::string_view old_name, std::string_view value) {
  for (const std::string_view each : {name, old_name}) program.variables.push_back(fmt::format("{}={}", each, value));
}

}  // namespace

Program stream_program(const wire::ProgramPlanT& plan, const StreamTask& task) {
  Program program = task.role == StreamRole::mapper     ? Program{"mapper", plan.mapper, plan}
                    : task.role == StreamRole::combiner ? Program{"combiner", plan.combiner, plan}
                                                        : Program{"reducer", plan.reducer, plan};
  const bool reduces = task.role == StreamRole::reducer;
  add_variable(program, "mapreduce_task_ismap", "mapred_task_is_map", reduces ? "false" : "true");
  add_variable(program, "mapreduce_task_partition", "mapred_task_partition", std::to_string(task.reducer));
  add_variable(program, "mapreduce_job_reduces", "mapred_reduce_tasks", std::to_string(plan.reducers));
  if (!task.file.empty()) add_variable(program, "mapreduce_map_input_file", "map_input_file", task.file);
  return program;
}

Result<std::unique_ptr<LineProgram>> LineProgram::start(const ProgramJob& job, const StreamTask& task, TextSink output,
                                                        const Checkpoint& go_on) {
  const Program program = stream_program(job.plan, task);
  auto started = std::make_unique<LineProgram>();
  started->role_ = program.role;
  started->output_ = std::move(output);
  const auto split = [&self = *started](std::string_view bytes) {
    return self.lines_.add(bytes, [&self](std::string_view line) { return self.take(line); });
  };
  GRIDFOLD_ASSIGN(started->run_, start_program(job.host, program, split, go_on));
  return started;
}

Result<> LineProgram::take(std::string_view line) const {
  if (line.size() <= kMaxLineBytes) return output_(line);
  return fail(Errc::limit, "the {} wrote a line of more than {}", role_, format_bytes(kMaxLineBytes));
}

Result<> LineProgram::write(std::string_view line, std::uint32_t times) {
  for (; times > 0; --times) {
    unwritten_.append(line).push_back('\n');
    if (unwritten_.size() < kWriteBytes) continue;
    GRIDFOLD_TRY(run_->write(unwritten_));
    unwritten_.clear();
  }
  return {};
}

Result<> LineProgram::finish(Counters& counters) {
  GRIDFOLD_TRY(run_->write(unwritten_));
  GRIDFOLD_ASSIGN(const Counters counted, run_->finish());
  GRIDFOLD_TRY(lines_.finish([this](std::string_view line) { return take(line); }));
  return add_counters(counters, counted);
}

}  // namespace gridfold::programs
