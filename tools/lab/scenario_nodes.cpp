// Reads a scenario's nodes: single ones, and groups whose values are drawn from ranges and classes of link.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "agent/node/addresses.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"
#include "tools/lab/dice.hpp"
#include "tools/lab/scenario_data.hpp"
#include "tools/lab/scenario_parts.hpp"

namespace gridfold::lab {
namespace {

constexpr double kMaxSlowdown = 1'000;
constexpr double kShareTolerance = 0.011;  // Lets three classes be 0.33 each.

// A number, or a range from which each node draws its own.
class Spread {
 public:
  Spread(const TomlReader& table, std::string_view key, double least, double most) : key_(key) {
    if (!table.has_table(key)) {
      if (const auto value = table.number(key, least, most)) ends_ = {*value, *value};
      return;
    }
    const TomlReader range = table.table(key);
    const bool uniform = range.has("uniform");
    logarithmic_ = range.has("log_uniform");
    ends_ = range.numbers(logarithmic_ ? "log_uniform" : "uniform", least, most);
    if (uniform == logarithmic_ || ends_.size() != 2 || ends_[0] > ends_[1] || (logarithmic_ && ends_[0] == 0)) {
      table.refuse(key, "must be a number, { uniform = [LOW, HIGH] } or, above zero, { log_uniform = [LOW, HIGH] }");
      ends_.clear();
    }
  }

  [[nodiscard]] bool is_given() const { return !ends_.empty(); }
  [[nodiscard]] bool is_whole() const {
    return std::ranges::all_of(ends_, [](double end) { return end == std::floor(end); });
  }

  [[nodiscard]] std::optional<double> draw(Dice node) const {
    return is_given() ? std::optional(up_to(ends_[1], node)) : std::nullopt;
  }
  [[nodiscard]] std::uint32_t draw_whole(Dice node) const {
    return is_given() ? static_cast<std::uint32_t>(std::min(ends_[1], up_to(ends_[1] + 1, node))) : 0;
  }

 private:
  [[nodiscard]] double up_to(double high, Dice node) const {
    return logarithmic_ ? ends_[0] * std::pow(high / ends_[0], node[key_].unit()) : node[key_].between(ends_[0], high);
  }

  std::string_view key_;
  std::vector<double> ends_;
  bool logarithmic_ = false;
};

// Reads each trace once, however many nodes follow it.
class Traces {
 public:
  explicit Traces(const ScenarioSource& source) : source_(source) {}

  const LinkTrace* at(const TomlReader& table, std::string_view key) {
    const auto path = source_.simulates(table, key) ? table.text(key) : std::nullopt;
    if (!path) return nullptr;
    if (!read_.contains(*path)) read_.emplace(*path, read_trace(source_.folder / *path));
    const Result<LinkTrace>& trace = read_.at(*path);
    if (!trace) table.refuse(key, "is of no use: " + trace.error().message);
    return trace ? &*trace : nullptr;
  }

 private:
  const ScenarioSource& source_;
  std::map<std::string, Result<LinkTrace>> read_;
};

// The keys of an access link, which a class and a node may both have.
struct Access {
  Access(const TomlReader& table, Traces& traces)
      : both(table, "link_mb_s", kMinMbS, kMaxMbS),
        up(table, "up_mb_s", kMinMbS, kMaxMbS),
        down(table, "down_mb_s", kMinMbS, kMaxMbS),
        rtt(table, "rtt_ms", 0, kMaxRttMs),
        up_trace(traces.at(table, "up_trace")),
        down_trace(traces.at(table, "down_trace")) {}

  [[nodiscard]] bool has_rate() const {
    return both.is_given() || up.is_given() || down.is_given() || up_trace != nullptr || down_trace != nullptr;
  }

  // Leaves alone what it has no key for.
  void apply(ScenarioNode& node, Dice dice) const {
    const auto set = [&](std::optional<double>& mb_s, std::shared_ptr<const Trace>& shape, const Spread& own,
                         const LinkTrace* trace) {
      if (trace != nullptr) std::tie(mb_s, shape) = std::tie(trace->mean_mb_s, trace->shape);
      if (own.is_given() || both.is_given()) mb_s = (own.is_given() ? own : both).draw(dice);
    };
    set(node.up_mb_s, node.up_trace, up, up_trace);
    set(node.down_mb_s, node.down_trace, down, down_trace);
    node.rtt_ms = rtt.draw(dice).value_or(node.rtt_ms);
  }

  Spread both, up, down, rtt;
  const LinkTrace* up_trace;
  const LinkTrace* down_trace;
};

class LinkClasses {
 public:
  LinkClasses(const TomlReader& top, Traces& traces) {
    const std::vector<TomlReader> tables = top.tables("link_class");
    for (const TomlReader& table : tables) {
      const std::string name = table.text("name").value_or("");
      if (name.empty()) table.refuse("name", "is missing; each [[link_class]] needs one");
      if (std::ranges::count(names_, name) > 0)
        table.refuse("name", fmt::format("is {} for an earlier class too", name));
      names_.push_back(name);
      classes_.emplace_back(table, traces);
      shares_so_far_.push_back(total_share() + table.number("share", 0, 1).value_or(0));
    }
    if (total_share() > 0 && std::abs(total_share() - 1) > kShareTolerance) {
      tables.back().refuse("share", fmt::format("must add up to 1 over the classes, not {:.3g}", total_share()));
    }
  }

  // The class that `table` names, if any.
  [[nodiscard]] const Access* named_in(const TomlReader& table) const {
    const auto name = table.text("class");
    if (!name) return nullptr;
    const auto found = std::ranges::find(names_, *name);
    if (found != names_.end()) return &classes_[static_cast<std::size_t>(found - names_.begin())];
    table.refuse("class", names_.empty() ? "must be the name of a [[link_class]]"
                                         : fmt::format("is {}; {}", *name, suggest(*name, names_, "classes")));
    return nullptr;
  }

  // Null where no class has a share.
  [[nodiscard]] const Access* draw(Dice node) const {
    const auto found = std::ranges::upper_bound(shares_so_far_, node["class"].between(0, total_share()));
    return found == shares_so_far_.end() ? nullptr
                                         : &classes_[static_cast<std::size_t>(found - shares_so_far_.begin())];
  }

 private:
  [[nodiscard]] double total_share() const { return shares_so_far_.empty() ? 0 : shares_so_far_.back(); }

  std::vector<std::string> names_;
  std::vector<Access> classes_;
  std::vector<double> shares_so_far_;
};

// The keys of a node's part in the job.
struct Work {
  Work(const TomlReader& table, const ScenarioSource& source)
      : speed(table, "speed_mb_s", kMinMbS, kMaxMbS),
        tasks(table, "tasks", 0, kMaxTasks),
        task(table.has("task_mb") ? table : source.top, "task_mb", kMinTaskMb, kMaxTaskMb),
        partial(table.has("partial_mb") ? table : source.top, "partial_mb", 0, kMaxTaskMb),
        slow_by(table, "slow_by", 1, kMaxSlowdown),
        slow_at_s(table, "slow_at_s", 0, kMaxSeconds),
        slow_at_share(table, "slow_at_share", 0, 1) {
    if (!tasks.is_whole()) table.refuse("tasks", "must be a whole number");
    if (source.reading.use == Use::sim && !speed.is_given()) {
      table.refuse("speed_mb_s", "is missing; it says how many MB of input one slot works through in a second");
    }
    const int moments = int{slow_at_s.is_given()} + int{slow_at_share.is_given()};
    if (moments != int{source.simulates(table, "slow_by")}) {
      table.refuse("slow_by", "goes with exactly one of slow_at_s and slow_at_share");
    }
  }

  [[nodiscard]] NodeWork draw(Dice node) const {
    const NodeWork plain;
    return {.speed_mb_s = speed.draw(node).value_or(plain.speed_mb_s),
            .tasks = tasks.draw_whole(node),
            .task_mb = task.draw(node).value_or(plain.task_mb),
            .partial_mb = partial.draw(node).value_or(plain.partial_mb),
            .slow_by = slow_by.draw(node).value_or(plain.slow_by),
            .slow_at_s = slow_at_s.draw(node),
            .slow_at_share = slow_at_share.draw(node)};
  }

  Spread speed, tasks, task, partial, slow_by, slow_at_s, slow_at_share;
};

// What all the nodes of one table have in common.
ScenarioNode read_settings(const TomlReader& table, Use use) {
  const std::int64_t fewest_threads = use == Use::lab ? 0 : 1;  // A simulated node has no cores for 0 to count.
  ScenarioNode node{
      .threads = static_cast<std::uint32_t>(table.integer("threads", fewest_threads, kMaxThreads).value_or(1)),
      .site = table.text("site").value_or(""),
      .dial_out_only = table.flag("dial_out_only").value_or(false),
      .command = table.texts("command")};
  if (const auto problem = name_problem(node.site); problem && !node.site.empty()) table.refuse("site", *problem);
  if (node.dial_out_only && use != Use::lab) {
    table.refuse("dial_out_only", "= true is for the lab, since the simulator has no relays; leave it out");
  }
  return node;
}

class NodeReader {
 public:
  NodeReader(const ScenarioSource& source, std::vector<ScenarioNode>& nodes)
      : source_(source), nodes_(nodes), traces_(source), classes_(source.top, traces_) {}

  void add_group(const TomlReader& table) {
    const auto count = table.integer("count", 1, kMaxNodes);
    const auto name = table.text("name");
    const ScenarioNode settings = read_settings(table, source_.reading.use);
    const Spread cpu_share(table, "cpu_share", kMinCpuShare, kMaxThreads);
    const Access access(table, traces_);
    const Access* named_class = classes_.named_in(table);
    const Work work(table, source_);
    for (std::int64_t number = 1; number <= count.value_or(1); ++number) {
      if (nodes_.size() == kMaxNodes) return table.refuse("count", fmt::format("makes over {} nodes", kMaxNodes));
      const Dice dice = Dice(source_.reading.seed)[nodes_.size()];
      ScenarioNode node = settings;
      node.name = !name ? default_name(nodes_.size()) : *name + (count ? std::to_string(number) : "");
      node.cpu_share = cpu_share.draw(dice);
      node.work = work.draw(dice);
      const Access* link_class = named_class != nullptr || access.has_rate() ? named_class : classes_.draw(dice);
      if (link_class != nullptr) link_class->apply(node, dice);
      access.apply(node, dice);
      add(table, std::move(node));
    }
  }

 private:
  void add(const TomlReader& table, ScenarioNode node) {
    if (const auto problem = name_problem(node.name)) table.refuse("name", *problem);
    if (node.name.starts_with('.')) table.refuse("name", "must not start with '.', since it names a folder");
    if (!names_.insert(node.name).second) table.refuse("name", fmt::format("is {} for an earlier node too", node.name));
    tasks_ += node.work.tasks;
    if (tasks_ > kMaxTasks) table.refuse("tasks", fmt::format("makes over {} in all", format_count(kMaxTasks)));
    nodes_.push_back(std::move(node));
  }

  const ScenarioSource& source_;
  std::vector<ScenarioNode>& nodes_;
  Traces traces_;
  LinkClasses classes_;
  std::set<std::string> names_;
  std::uint64_t tasks_ = 0;
};

}  // namespace

std::vector<TomlReader> read_nodes(const ScenarioSource& source, Scenario& scenario) {
  std::ignore = Spread(source.top, "task_mb", kMinTaskMb, kMaxTaskMb);  // Checked even if every node has its own.
  std::ignore = Spread(source.top, "partial_mb", 0, kMaxTaskMb);
  NodeReader reader(source, scenario.nodes);
  std::vector<TomlReader> node_tables;
  for (const TomlReader& table : source.top.tables("node")) {
    reader.add_group(table);
    node_tables.resize(scenario.nodes.size(), table);
  }
  return node_tables;
}

}  // namespace gridfold::lab
