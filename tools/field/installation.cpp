#include "tools/field/installation.hpp"

#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <thread>

#include "agent/node/files.hpp"

namespace gridfold::field {
namespace {

constexpr Duration kReturnPatience = std::chrono::seconds(90);  // Outlasts several elections over a radio link.

struct Parcel {
  std::string contents;
  std::string digest;  // It tells builds apart, since a trial's share one version.
};

struct HostPlan {
  std::optional<PackageFile> package;  // None where the host has what it should.
  bool restarts = false;
  bool votes = false;
  bool had_coordinator = false;
};

Result<Parcel> read_parcel(const PackageFile& package) {
  GRIDFOLD_ASSIGN(std::string contents, read_small_file(package.path));
  std::string digest = fmt::format("{:016x}", XXH3_64bits(contents.data(), contents.size()));
  return Parcel{std::move(contents), std::move(digest)};
}

class Installation {
 public:
  explicit Installation(const DeployedHosts& hosts) : hosts_(hosts) {
    for (const DeployedHost* host : hosts.all()) plans_[host] = {};
  }

  void run() {
    hosts_.on_each(hosts_.all(), "surveying", [this](DeployedHost& host) { return plan(host); });
    std::vector<DeployedHost*> singly;
    std::vector<DeployedHost*> together;
    for (DeployedHost* host : hosts_.all()) {
      if (plans_.at(host).restarts && singly.empty() && !plans_.at(host).votes) singly.push_back(host);
    }
    for (DeployedHost* host : hosts_.all()) {
      if (singly.empty() || host != singly.front()) (plans_.at(host).votes ? singly : together).push_back(host);
    }
    for (DeployedHost* host : singly) {
      hosts_.request().on_progress("upgrading " + host->listed->host);
      hosts_.note(*host, prepare(*host));
    }
    hosts_.on_each(together, "installing", [this](DeployedHost& host) { return prepare(host); });
  }

 private:
  Result<> plan(DeployedHost& host) {
    GRIDFOLD_ASSIGN(const HostSurvey survey, hosts_.survey(host));
    host.survey = survey;
    GRIDFOLD_ASSIGN(const std::optional<PackageFile> package, package_for(survey, hosts_.request().packages));
    if (!package) {
      hosts_.say(host, fmt::format("keeps version {}, as no package for it here is as new", survey.version));
      return {};
    }
    GRIDFOLD_ASSIGN(const Parcel parcel, read_parcel(*package));
    if (parcel.digest == survey.digest && package->version == survey.version) {
      // Or each run with a bad package would stop one more host.
      if (survey.enrolled && survey.agent.empty() && !hosts_.status_at(host)) failed_upgrade_ = &host;
      return {};
    }
    HostPlan& plan = plans_.at(&host);
    plan = {.package = package, .restarts = survey.agent == "managed"};
    if (!plan.restarts || !survey.enrolled) return {};
    const FleetStatus status = hosts_.status_at(host).value_or(FleetStatus());
    const NodeStatus* self = node_named(status, status.self);
    plan.votes = self == nullptr || self->voter;
    plan.had_coordinator = status.coordinator.has_value();
    return {};
  }

  Result<> prepare(DeployedHost& host) {
    const HostPlan& plan = plans_.at(&host);
    const HostSurvey survey = host.survey.value_or(HostSurvey());
    if (plan.package) GRIDFOLD_TRY(plan.restarts ? upgrade(host, *plan.package) : install(host, *plan.package));
    if (!survey.systemd && survey.agent != "foreign") {
      hosts_.say(host, "has no systemd, so have its own init run `gridfold agent` at boot");
    }
    if (survey.enrolled) GRIDFOLD_TRY(hosts_.start(host, "is in a cluster already"));
    if (survey.agent != "foreign" || (!plan.package && !survey.stale)) return {};
    return fail(Errc::conflict, "its agent still runs the former release; restart it in the way that it was started");
  }

  Result<> upgrade(const DeployedHost& host, const PackageFile& package) {
    if (const DeployedHost* failed = failed_upgrade_) {
      return fail(Errc::cancelled, "was not upgraded, as {} did not come back; mend that, or take it off the list",
                  failed->listed->host);
    }
    Result<> outcome = install(host, package).and_then([&] { return await_return(host); });
    if (!outcome) failed_upgrade_ = &host;
    return outcome;
  }

  [[nodiscard]] Result<> install(const DeployedHost& host, const PackageFile& package) const {
    GRIDFOLD_ASSIGN(const Parcel parcel, read_parcel(package));
    const std::string name = package.path.filename();
    const std::string line =
        fmt::format("install_{} {} {}", package.is_deb ? "deb" : "tarball", parcel.contents.size(), parcel.digest);
    const Result<std::string> installed = hosts_.call(host, line, parcel.contents);
    if (!installed) return fail(installed.error().code, "cannot install {}: {}", name, installed.error().message);
    hosts_.say(host, "installed " + name);
    return {};
  }

  [[nodiscard]] Result<> await_return(const DeployedHost& host) const {
    const Instant deadline = std::chrono::steady_clock::now() + kReturnPatience;
    for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(kStatusGap)) {
      GRIDFOLD_ASSIGN(const FleetStatus status, hosts_.status_at(host));
      if (status.coordinator || !plans_.at(&host).had_coordinator) return {};
    }
    return fail(Errc::io, "has heard no coordinator since its upgrade");
  }

  const DeployedHosts& hosts_;
  std::map<const DeployedHost*, HostPlan> plans_;
  std::atomic<const DeployedHost*> failed_upgrade_ = nullptr;
};

}  // namespace

void install_on(const DeployedHosts& hosts) { Installation(hosts).run(); }

}  // namespace gridfold::field
