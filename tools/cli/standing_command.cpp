// gridfold standing: adds, lists and removes jobs that run for each period.
#include <fmt/ranges.h>

#include <memory>

#include "agent/api/messages.hpp"
#include "agent/api/standing_call.hpp"
#include "agent/api/text_grid.hpp"
#include "agent/ingest/names.hpp"
#include "agent/kinds/options.hpp"
#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/job_options.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

struct StandingOptions {
  std::string data;
  StandingCall call;
  std::vector<std::string> job;
  std::vector<std::string> kind_options;
  std::string key;
  std::string hosts;
  std::string format = "table";
};

std::string grid_of(const std::vector<std::string>& headings, const std::vector<std::string>& cells) {
  api::TextGrid grid;
  for (const std::string& heading : headings) {
    grid.add_column(heading, heading.starts_with("core") ? api::TextGrid::Align::right : api::TextGrid::Align::left);
  }
  for (const std::string& cell : cells) grid.add_cell(cell);
  std::string text;
  grid.drain(text);
  return text + '\n';
}

std::string standing_text(const StandingList& list) {
  if (list.jobs.empty()) return "There are no standing jobs.\n";
  std::vector<std::string> jobs;
  std::vector<std::string> turns;
  std::vector<std::string> hosts;
  for (const StandingList::Job& job : list.jobs) {
    const std::string to = job.into + (job.into.empty() || job.publish.empty() ? "" : ", ") + job.publish;
    jobs.insert(jobs.end(), {job.name, job.every, job.zone, to, fmt::format("{:.3g}", job.cores), job.host, job.state});
    for (const StandingList::Turn& turn : job.plan)
      turns.insert(turns.end(), {job.name, turn.node, turn.from, turn.until});
  }
  for (const StandingList::Host& host : list.hosts) {
    hosts.insert(hosts.end(), {host.name, host.up ? "up" : "down", fmt::format("{:g}", host.cores),
                               fmt::format("{:.3f}", host.core_hours)});
  }
  return grid_of({"job", "every", "zone", "to", "cores", "host", "state"}, jobs) +
         (turns.empty() ? "" : grid_of({"job", "on", "from", "until"}, turns)) +
         grid_of({"host", "state", "cores", "core-hours reserved"}, hosts) +
         fmt::format("Planned by {}, with {}.\n", list.method, counted(list.hand_overs, "hand-over"));
}

Result<StandingList> send_standing(StandingOptions& options, const char* action) {
  options.call.action = action;
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::read));
  return session.service->standing_jobs(options.call);
}

Result<> add_standing_job(StandingOptions& options) {
  JobRequest& job = options.call.job;
  const bool is_query = options.job.size() == 1;
  job.kind = is_query ? "sql" : options.job.front();
  job.arguments.assign(options.job.begin() + (is_query ? 0 : 1), options.job.end());
  for (const std::string& option : options.kind_options) {
    const std::size_t equals = option.find('=');
    job.options[option.substr(0, equals)].push_back(equals == std::string::npos ? "true" : option.substr(equals + 1));
  }
  if (const auto paths = job.options.find(std::string(kFileOptionName)); paths != job.options.end()) {
    GRIDFOLD_TRY(read_shipped_files(paths->second, job));
  }
  if (!options.hosts.empty()) {
    for (const std::string_view host : split_at(options.hosts, ',')) options.call.hosts.emplace_back(host);
  }
  if (!options.key.empty()) {
    for (const std::string_view column : split_at(options.key, ',')) options.call.key.push_back(normal_name(column));
  }
  GRIDFOLD_ASSIGN(const StandingList list, send_standing(options, "add"));
  for (const StandingList::Job& added : list.jobs) {
    if (added.name != options.call.name) continue;
    tell(fmt::format("{} runs every {} in {}, at first on {}, and reserves {:.3g} cores", added.name, added.every,
                     added.zone, added.host, added.cores));
    if (options.hosts.empty() && !added.hosts.empty()) {
      tell(fmt::format("No operator can host it, so these voters may, and see its results: {}",
                       fmt::join(added.hosts, ", ")));
    }
  }
  return {};
}

Result<> list_standing_jobs(StandingOptions& options) {
  const bool json = options.format == "json";
  if (!json && options.format != "table") return fail(Errc::usage, "the formats of standing list are table and json");
  GRIDFOLD_ASSIGN(const StandingList list, send_standing(options, "list"));
  return write_output(json ? api::to_json(list) : standing_text(list));
}

Result<> remove_standing_job(StandingOptions& options) {
  GRIDFOLD_TRY(send_standing(options, "remove"));
  tell(options.call.name + " is removed; its tables stay until you drop them");
  return {};
}

std::vector<Option> standing_add_options(StandingOptions& options) {
  StandingCall& call = options.call;
  return {
      {"NAME", "", "The standing job's name", &call.name, true},
      {"JOB", "", "A query in quotes, or a kind of job and its table; it sees one period's readings", &options.job,
       true},
      data_option(options.data),
      {"--every", "PERIOD", "Such as 30s, 15m, 1h, 1d, 1w or 1mo", &call.every, true},
      {"--tz", "ZONE", "The zone of days and months; by default the table's", &call.job.zone},
      {"--from", "TIME", "Begin with the period of TIME, which may be past; by default now, or where its ledger begins",
       &call.from},
      {"--until", "TIME", "Run no period that begins at TIME or later", &call.until},
      {"--into", "TABLE", "Keep the results as TABLE, with two copies", &call.into},
      {"--key", "COL,...", "What tells a period's rows apart; by default the ids and texts", &options.key},
      {"--publish", "TOPIC", "Publish each result over MQTT, at least once", &call.publish},
      {"--broker", "HOST:PORT", "The broker, as every host reaches it", &call.broker},
      {"--username", "NAME", "For the broker", &call.username},
      {"--password-file", "FILE", "NAME.password, in each host's data folder", &call.password_file},
      {"--ca-file", "FILE", "Use TLS, and trust the authority in this file on each host", &call.ca_file},
      {"--delay", "SPAN", "Wait so long after a period; by default 30s, or half a shorter one", &call.delay},
      {"--overlap", "SPAN", "Also let the job see so much before and after its period", &call.overlap},
      {"--late", "SPAN", "Redo a period for late rows for so long; by default 7d", &call.late},
      {"--hosts", "NODE,...", "Who may run it and see its results; by default the operators", &options.hosts},
      {"--cores", "N", "Reserve so much on its host; by default what a trial measures", &call.cores},
      {"--method", "METHOD", "Plan all reservations by prepartition[:k=N], round-robin, lpt or reactive", &call.method},
      {"--option", "NAME=VALUE", "An option of the kind of job; may be repeated", &options.kind_options},
      {"--queue", "NAME", "The queue of its runs", &call.job.queue},
      {"--priority", "N", "From 1 to 9, the highest; by default 5", &call.job.priority},
      {"--timeout", "SPAN", "How long a needed node may be silent; by default 30s", &call.job.timeout}};
}

}  // namespace

Command standing_command() {
  const auto options = std::make_shared<StandingOptions>();
  return {.name = "standing",
          .summary = "Run a query or job for each period, and keep or publish its results",
          .examples = {"gridfold standing list", "gridfold standing remove daily"},
          .subcommands = {
              {.name = "add",
               .summary = "Add a standing job",
               .examples = {"gridfold standing add daily --every 1d --into feeder_days 'SELECT feeder, sum(kwh) AS kwh "
                            "FROM readings GROUP BY feeder'"},
               .options = standing_add_options(*options),
               .run = [options] { return add_standing_job(*options); }},
              {.name = "list",
               .summary = "Show the standing jobs, their plan, and what each host has reserved",
               .examples = {"gridfold standing list"},
               .options = {data_option(options->data),
                           {"--format", "FORMAT", "table (the default) or json", &options->format}},
               .run = [options] { return list_standing_jobs(*options); }},
              {.name = "remove",
               .summary = "Stop a standing job, and leave its tables",
               .examples = {"gridfold standing remove daily"},
               .options = {{"NAME", "", "The standing job", &options->call.name, true}, data_option(options->data)},
               .run = [options] { return remove_standing_job(*options); }}}};
}

}  // namespace gridfold::cli
