// A field trial as one page of HTML, which needs no other file and runs no script.
#pragma once

#include <string>

#include "tools/field/trial_record.hpp"

namespace gridfold::field {

[[nodiscard]] std::string trial_report(const TrialRecord& trial);

}  // namespace gridfold::field
