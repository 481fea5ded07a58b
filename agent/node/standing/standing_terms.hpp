// What every node demands of a stage that a member asks for as the host of a standing job.
#pragma once

#include "coordinator/trust/trust.hpp"
#include "schema/jobs_generated.h"

namespace gridfold::standing {

// As Mandates::Means::check_standing: the job is in the record and names the owner, the brief's period is a whole one
// of the job's, and its watch is the job's own. The caller has checked the mandate's signature.
[[nodiscard]] Result<WallTime> check_terms(const wire::BriefT& brief, const Trust& trust);

}  // namespace gridfold::standing
