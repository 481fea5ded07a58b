// gridfold run: runs a job of a named kind over a table.
#include <memory>
#include <optional>

#include "agent/kinds/kind.hpp"
#include "tools/cli/centres_picture.hpp"
#include "tools/cli/job_options.hpp"
#include "tools/cli/kind_options.hpp"
#include "tools/cli/output_file.hpp"

namespace gridfold::cli {
namespace {

struct RunState {
  JobOptions job;
  KindOptions kind_options;
  std::string svg_file;
};

std::string list_of_kinds() {
  std::string list = "The kind of job:";
  for (const JobKind* kind : kJobKinds) list += fmt::format("\n  {:<10} {}", kind->name, kind->summary);
  return list;
}

Result<> run_and_draw(const RunState& state) {
  if (GivenOptions(state.job.request.options).text("show", "centres") != "centres") {
    return fail(Errc::usage, "--svg draws the centres; leave --show out");
  }
  GRIDFOLD_TRY(check_output_file(state.svg_file, "the picture"));
  std::optional<CentresPicture> picture;
  GRIDFOLD_TRY(run_job(state.job, [&](ResultSink& writer) -> ResultSink& { return picture.emplace(writer); }));
  return write_output_file(state.svg_file, "the picture", picture.value().draw());
}

Result<> run_kind(RunState& state) {
  JobRequest& request = state.job.request;
  GRIDFOLD_ASSIGN(const JobKind* kind, find_kind(request.kind));
  if (state.job.format.empty()) state.job.format = kind->format;
  GRIDFOLD_TRY(state.kind_options.fill(request));
  return state.svg_file.empty() ? run_job(state.job) : run_and_draw(state);
}

}  // namespace

Command run_command() {
  const auto state = std::make_shared<RunState>();
  JobRequest& request = state->job.request;
  std::vector<Option> options =
      with_job_options({{"KIND", "", list_of_kinds(), &request.kind, true},
                        {"TABLE", "", "The table, then whatever else the kind takes", &request.arguments, true}},
                       state->job);
  state->job.format.clear();  // Unless it is given, it is the kind's.
  const Option picture{"--svg", "FILE", "kmeans, pam, clara: draw the centres in FILE", &state->svg_file};
  return {.name = "run",
          .summary = "Run a job, such as wordcount, over a table",
          .examples = {"gridfold run wordcount books --format csv",
                       "gridfold run stream books --mapper map.py --reducer reduce.py --file map.py --file reduce.py",
                       "gridfold run kmeans readings --clusters 6 --normalise --svg shapes.svg",
                       "gridfold run wordcount books --policy hadoop --report hadoop.json"},
          .options = concatenated({std::move(options), state->kind_options.declare(), under(kKindsHeading, picture)}),
          .run = [state] { return run_kind(*state); }};
}

}  // namespace gridfold::cli
