#include "schema/wire.hpp"

#include "schema/api_generated.h"
#include "schema/plan_generated.h"
#include "schema/table_generated.h"
#include "tests/support/support.hpp"

namespace gridfold {

TEST_CASE("a buffer is read only when it is whole") {
  wire::TableSchemaT schema;
  schema.name = "readings";
  const Bytes bytes = pack(schema);
  CHECK(test::must(unpack<wire::TableSchemaT>(bytes, "it")).name == "readings");
  for (std::size_t size = 0; size + 4 < bytes.size(); ++size) {
    CHECK(test::must_fail(unpack<wire::TableSchemaT>(ByteView(bytes).first(size), "it")).code == Errc::corrupt);
  }
}

TEST_CASE("a buffer that would unpack to more than its size is refused") {
  const auto with_copies = [](std::size_t copies) {
    flatbuffers::FlatBufferBuilder builder;
    const std::vector fields(copies, wire::CreateFieldDirect(builder, std::string(1000, 'x').c_str()));
    builder.Finish(wire::CreateTableSchemaDirect(builder, "t", wire::TableKind::readings, &fields));
    return unpack<wire::TableSchemaT>({builder.GetBufferPointer(), builder.GetSize()}, "it");
  };
  CHECK(test::must(with_copies(1)).key.size() == 1);
  CHECK(test::must_fail(with_copies(100)).code == Errc::corrupt);
}

TEST_CASE("a union that lacks the member it names is refused") {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(wire::CreatePlanStep(builder, {}, {}, wire::StepOperation::Selection));
  CHECK_FALSE(unpack<wire::PlanStepT>({builder.GetBufferPointer(), builder.GetSize()}, "it").has_value());
}

TEST_CASE("a vector of doubles is read only where it is aligned") {
  const Bytes aligned = pack(wire::ResultColumnT{.reals = {1.5}});
  CHECK(unpack<wire::ResultColumnT>(aligned, "it").has_value());
  Bytes shifted(4);
  shifted.insert(shifted.end(), aligned.begin(), aligned.end());
  CHECK_FALSE(unpack<wire::ResultColumnT>(ByteView(shifted).subspan(4), "it").has_value());
}

}  // namespace gridfold
