// Conditions on time beside a register or a time weight. They choose which steps count, and must not take readings
// out of the series: the hours that they leave out would be bridged, and the step into their range would be lost.
#pragma once

#include "agent/sql/select.hpp"

namespace gridfold::sql {

struct SeriesNeeds {
  Term time;
  Ids series;
  Ids values;
  Ids neighbours_of;           // Those whose nearest readings outside the range are needed.
  bool needs_context = false;  // A register needs some more, to tell a glitch by.
};

struct TimeConditions {
  Ids all;
  Ids bounds;  // Those of them that only bound the time.
};

// Takes the conditions that read the time out of `rows`, to be applied after the windows, and leaves wider bounds in
// their place. An inner join on time becomes an outer one and such a condition. It may run a subquery.
[[nodiscard]] Result<TimeConditions> defer_time_conditions(Relation& rows, const SeriesNeeds& needs,
                                                           QueryContext& context);

}  // namespace gridfold::sql
