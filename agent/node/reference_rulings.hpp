// Reference tables in the cluster record, and the coordinator's rulings on them.
#pragma once

#include "agent/columns/reference_table.hpp"
#include "agent/node/registrar.hpp"

namespace gridfold {

// Before a reference table's name among the record's definitions. No other table's name has a colon.
inline constexpr std::string_view kReferencePrefix = "reference:";

// Those that `known` has are not read again. One that is damaged is left out.
[[nodiscard]] ReferenceTables recorded_references(const Record& record, const ReferenceTables& known);

// A packed wire::ReferenceList. It only names the versions that are in `named_only`.
[[nodiscard]] Bytes pack_references(const ReferenceTables& tables, std::span<const std::uint64_t> named_only);
[[nodiscard]] Result<ReferenceTables> unpack_references(ByteView list, const ReferenceTables& known);

// Whether there is room for `tables`, of which `changed` is new.
[[nodiscard]] Result<> check_reference_room(const ReferenceTables& tables, std::string_view changed);

// The request's definition is a list of the table; one of none drops it.
[[nodiscard]] Result<Ruling> put_reference(const wire::RequestT& request, const Record& record);

}  // namespace gridfold
