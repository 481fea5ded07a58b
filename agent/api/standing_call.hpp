// What users ask and are told of standing jobs. docs/standing.md says what each setting means.
#pragma once

#include "agent/api/service.hpp"

namespace gridfold {

struct StandingCall {
  std::string action = "list";  // Or "add" or "remove".
  std::string name;

  JobRequest job;
  std::string every;
  std::string from;
  std::string until;
  Duration delay{};  // Zero for the default, as with `late`.
  Duration overlap{};
  Duration late{};

  std::string into;
  std::vector<std::string> key;
  std::string publish;
  std::string broker;
  std::string username;
  std::string password_file;
  std::string ca_file;

  std::vector<std::string> hosts;
  std::string cores;  // Empty to have it measured.
  std::string method;
};

struct StandingList {
  struct Turn {
    std::string node;
    std::string from;
    std::string until;  // Empty for no end.
  };
  struct Job {
    std::string name;
    std::string job;
    std::string every;
    std::string zone;
    std::string into;
    std::string publish;
    double cores = 0;
    std::string host;
    std::string state;
    std::vector<std::string> hosts;  // That it names.
    std::vector<Turn> plan;
  };
  struct Host {
    std::string name;
    bool up = false;
    double cores = 0;
    double core_hours = 0;  // Its capacity-makespan.
  };

  std::string method;
  std::uint64_t hand_overs = 0;
  std::vector<Job> jobs;
  std::vector<Host> hosts;
};

}  // namespace gridfold
