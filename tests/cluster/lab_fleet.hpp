// A lab of real agents, driven through the gridfold program as a user would drive it.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "tests/support/support.hpp"

namespace gridfold::test {

class LabFleet {
 public:
  explicit LabFleet(int nodes);
  explicit LabFleet(std::string_view scenario);
  ~LabFleet();

  // Runs a script in a scratch folder, with `gridfold` on PATH. The lab is `lab`, and `node` the default data folder.
  [[nodiscard]] Finished run(std::string_view node, std::string_view script) const;

  // The standard output of a script that must succeed.
  std::string output(std::string_view node, std::string_view script) const;

  // As CSV. The report of the latest one is `report()`.
  std::string sql(std::string_view node, std::string_view query, std::string_view options = "") const;
  [[nodiscard]] nlohmann::json report() const;

  void import_csv(std::string_view node, std::string_view table, std::string_view contents,
                  std::string_view options = "") const;
  [[nodiscard]] nlohmann::json status(std::string_view node) const;

  // Ends the test case unless the status at `node` comes to satisfy `holds`.
  void await_status(std::string_view node, const std::function<bool(const nlohmann::json&)>& holds) const;

 private:
  Scratch scratch_;
};

}  // namespace gridfold::test
