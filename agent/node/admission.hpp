// The coordinator's rulings on invitations, and on the nodes that join with them.
#pragma once

#include "agent/node/registrar.hpp"

namespace gridfold {

[[nodiscard]] Result<Ruling> rule_on_invitation(const wire::RequestT& request, const Hearing& hearing);
[[nodiscard]] Result<Ruling> rule_on_enrolment(const wire::RequestT& request, const Hearing& hearing);

[[nodiscard]] std::vector<RecordKey> open_invitations_for(std::string_view name, const Record& record);

// Whether its key may connect: while it is open, and then until its node has first run, in case an answer was lost.
[[nodiscard]] bool may_connect(const Invitation& invitation, const Record& record, WallTime now);

}  // namespace gridfold
